! Implicit vertical diffusion: Thomas's algorithm in each column, with a private work array.
module mixing
  implicit none
  integer, parameter :: nlev = 60
contains
  subroutine solve(x, diffusivity, rhs)
    real(8), intent(out) :: x(:, :)
    real(8), intent(in) :: diffusivity(:, :), rhs(:, :)
    real(8) :: upper(nlev), pivot
    integer :: col, k

    !$acc parallel loop gang vector private(upper, pivot)
    do col = 1, size(x, 1)
      pivot = 1/(1 + diffusivity(col, 1))
      upper(1) = -diffusivity(col, 1)*pivot
      x(col, 1) = rhs(col, 1)*pivot
      !$acc loop seq
      do k = 2, nlev
        pivot = 1/(1 + diffusivity(col, k) + diffusivity(col, k - 1)*(1 + upper(k - 1)))
        upper(k) = -diffusivity(col, k)*pivot
        x(col, k) = (rhs(col, k) + diffusivity(col, k - 1)*x(col, k - 1))*pivot
      end do
      !$acc loop seq
      do k = nlev - 1, 1, -1
        x(col, k) = x(col, k) - upper(k)*x(col, k + 1)
      end do
    end do
  end subroutine
end module

subroutine kernel(n, out, a, b) bind(c)
  use mixing
  integer(8), value :: n
  real(8) :: out(n, nlev), a(n, nlev), b(n, nlev)
  call solve(out, a, b)
end subroutine
