! Programs build with the distribution's Open MPI, whose modules are gfortran's.
! RUN: export OMPI_FC=pragmata-fc OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMP_WAIT_POLICY=passive; cp %S/../../examples/storm/*[e0] . && make FFLAGS='-O2 --strict' && mpif90 -O2 %s -o ranks && for ranks in 1 2; do OMP_NUM_THREADS=2 mpirun --oversubscribe --bind-to none -n $ranks ./storm 24 30 | FileCheck %s --check-prefix=STORM; done && OMP_NUM_THREADS=2 mpirun --oversubscribe --bind-to none -n 2 ./ranks | FileCheck %s
! STORM: water in the air: 9.33608
! STORM: water on the ground: 0.05218
! CHECK: 2 threads each
! CHECK: 600000 1
subroutine add_up(own, total)
  implicit none
  include 'mpif.h'
  integer :: own, total, error
  call mpi_allreduce(own, total, 1, mpi_integer, mpi_sum, mpi_comm_world, error)
end subroutine

program ranks
  use mpi
  use omp_lib
  implicit none
  integer, parameter :: n = 200000
  integer :: rank, other, owners(n), requests(2), own, total, error, i
  real(8) :: start

  call mpi_init(error)
  call mpi_comm_rank(comm=mpi_comm_world, rank=rank, ierror=error)
  start = mpi_wtime()
  own = 0
  !$acc parallel loop num_gangs(2) reduction(+: own)
  do i = 1, n
    owners(i) = omp_get_thread_num()
    own = own + rank + 1
  end do
  call add_up(own, total)
  call mpi_irecv(other, 1, mpi_integer, 1 - rank, 0, mpi_comm_world, requests(1), error)
  call mpi_isend(rank, 1, mpi_integer, 1 - rank, 0, mpi_comm_world, requests(2), error)
  call mpi_waitall(2, requests, mpi_statuses_ignore, error)
  if (rank == 0 .and. mpi_wtime() >= start) then
    print '(i0, a)', maxval(owners) + 1, ' threads each'
    print '(i0, 1x, i0)', total, other
  end if
  call mpi_finalize(error)
end program
