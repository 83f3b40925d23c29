! Saturation adjustment: Newton's method in each cell until it converges, with a routine for the pressure.
module thermodynamics
  implicit none
contains
  pure real(8) function saturation(t)
    !$acc routine seq
    real(8), intent(in) :: t
    saturation = 0.1d0 + t*(0.2d0 + t*(0.15d0 + t*(0.06d0 + t*0.012d0)))
  end function

  subroutine adjust(temperature, energy, water)
    real(8), intent(out) :: temperature(:, :)
    real(8), intent(in) :: energy(:, :), water(:, :)
    real(8), parameter :: latent = 2.5d0, delta = 1d-3
    real(8) :: t, step
    integer :: i, k, iteration

    !$acc parallel loop gang vector collapse(2) private(t, step, iteration)
    do k = 1, size(energy, 2)
      do i = 1, size(energy, 1)
        t = 1 + energy(i, k)
        if (water(i, k) > saturation(t)/2) then
          do iteration = 1, 20
            step = (t - 1 - energy(i, k) - latent*(water(i, k) - saturation(t)/2))/ &
                   (1 + latent*(saturation(t + delta) - saturation(t))/(2*delta))
            t = t - step
            if (abs(step) < 1d-12) exit
          end do
        end if
        temperature(i, k) = t
      end do
    end do
  end subroutine
end module

subroutine kernel(n, out, a, b) bind(c)
  use thermodynamics
  integer(8), value :: n
  real(8) :: out(n, 60), a(n, 60), b(n, 60)
  call adjust(out, a, b)
end subroutine
