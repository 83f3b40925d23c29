! Array syntax: the continuity equation of shallow water, with a land mask.
module shallow_water
  implicit none
contains
  subroutine advance(new, h, u, v)
    real(8), intent(inout) :: new(:, :)
    real(8), intent(in) :: h(:, :), u(:, :), v(:, :)
    real(8), parameter :: dt = 0.1d0, shallowest = 0.05d0
    integer :: m, n

    m = size(h, 1)
    n = size(h, 2)
    !$acc kernels
    new(2:m - 1, 2:n - 1) = 1 + h(2:m - 1, 2:n - 1) &
                            - dt*(h(3:m, 2:n - 1)*u(3:m, 2:n - 1) - h(1:m - 2, 2:n - 1)*u(1:m - 2, 2:n - 1)) &
                            - dt*(h(2:m - 1, 3:n)*v(2:m - 1, 3:n) - h(2:m - 1, 1:n - 2)*v(2:m - 1, 1:n - 2))
    where (h < shallowest) new = shallowest
    !$acc end kernels
  end subroutine
end module

subroutine kernel(n, out, a, b, c) bind(c)
  use shallow_water
  integer(8), value :: n
  real(8) :: out(n, n), a(n, n), b(n, n), c(n, n)
  call advance(out, a, b, c)
end subroutine
