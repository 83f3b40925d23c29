! Reduction intrinsics: the diagnostics that a solver prints in each step.
module diagnostics
  implicit none
contains
  subroutine measure(figures, new, old)
    real(8), intent(out) :: figures(3)
    real(8), intent(in) :: new(:, :), old(:, :)
    real(8) :: energy, change
    integer :: moving

    !$acc kernels
    energy = sum(new**2)
    change = maxval(abs(new - old))
    moving = count(new > old)
    !$acc end kernels
    figures = [energy, change, dble(moving)]
  end subroutine
end module

subroutine kernel(n, out, a, b) bind(c)
  use diagnostics
  integer(8), value :: n
  real(8) :: out(3), a(n, n), b(n, n)
  call measure(out, a, b)
end subroutine
