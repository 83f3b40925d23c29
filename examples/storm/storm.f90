! A warm, moist bubble drifts with the wind and rains out. MPI divides the box into slabs, and OpenACC
! shares each slab among the cores of its rank. The arguments are the cells along an edge, and the steps.
program storm
  use grid
  use halo
  use mpi
  use physics
  use transport
  implicit none
  type(slab) :: own
  real(dp), allocatable :: heat(:, :, :), water(:, :, :), moved(:, :, :), mixed(:, :, :), rainfall(:, :)
  real(dp) :: sums(2), wettest
  integer :: step, provided, error

  call mpi_init_thread(mpi_thread_funneled, provided, error)
  own = divide(argument(1, 64))
  allocate (heat(0:own%nx + 1, nz, 0:own%ny + 1), rainfall(own%nx, own%ny), source=0.0_dp)
  allocate (water, moved, mixed, source=heat)
  call start_bubble()

  do step = 1, argument(2, 100)
    call exchange(own, heat)
    call exchange(own, water)
    call advect(own, water, moved)
    call mix(own, heat, moved, water)
    call advect(own, heat, moved)
    call mix(own, heat, moved, mixed)
    call swap(heat, mixed)
    call precipitate(own, heat, water, rainfall)
  end do

  !$acc kernels
  sums(1) = sum(water(1:own%nx, :, 1:own%ny))
  sums(2) = sum(rainfall)
  wettest = maxval(rainfall)
  !$acc end kernels
  call mpi_allreduce(mpi_in_place, sums, 2, mpi_double_precision, mpi_sum, mpi_comm_world, error)
  call mpi_allreduce(mpi_in_place, wettest, 1, mpi_double_precision, mpi_max, mpi_comm_world, error)
  if (own%rank == 0) then
    print '(a, f8.5)', 'water in the air:   ', sums(1)/(own%nx*own%all_rows)
    print '(a, f8.5)', 'water on the ground:', sums(2)/(own%nx*own%all_rows)
    print '(a, f8.5)', 'the heaviest rain:  ', wettest
  end if
  call mpi_finalize(error)
contains
  subroutine start_bubble()
    real(dp) :: distance
    integer :: i, j, k

    !$acc parallel loop gang vector collapse(3) private(distance)
    do j = 1, own%ny
      do k = 1, nz
        do i = 1, own%nx
          distance = (real(i, dp)/own%nx - 0.5_dp)**2 + (real(k, dp)/nz - 0.3_dp)**2 + &
                     (real(own%first_row + j - 1, dp)/own%all_rows - 0.5_dp)**2
          heat(i, k, j) = 0.002_dp*k + 0.3_dp/(1 + 40*distance)
          water(i, k, j) = 0.1_dp + 0.8_dp/(1 + 40*distance)
        end do
      end do
    end do
  end subroutine

  subroutine swap(one, other)
    real(dp), allocatable, intent(inout) :: one(:, :, :), other(:, :, :)
    real(dp), allocatable :: held(:, :, :)

    call move_alloc(one, held)
    call move_alloc(other, one)
    call move_alloc(held, other)
  end subroutine

  integer function argument(position, default)
    integer, intent(in) :: position, default
    character(20) :: text

    call get_command_argument(position, text)
    argument = default
    if (text /= '') read (text, *) argument
  end function
end program
