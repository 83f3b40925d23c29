! A collapsed 7-point stencil with a variable coefficient, on assumed-shape arrays.
module conduction
  implicit none
contains
  subroutine diffuse(new, old, kappa)
    real(8), intent(inout) :: new(:, :, :)
    real(8), intent(in) :: old(:, :, :), kappa(:, :, :)
    integer :: i, j, k

    !$acc parallel loop gang vector collapse(3)
    do k = 2, size(old, 3) - 1
      do j = 2, size(old, 2) - 1
        do i = 2, size(old, 1) - 1
          new(i, j, k) = (1 - 0.6d0*kappa(i, j, k))*old(i, j, k) + 0.1d0*kappa(i, j, k)* &
                         (old(i - 1, j, k) + old(i + 1, j, k) + old(i, j - 1, k) + &
                          old(i, j + 1, k) + old(i, j, k - 1) + old(i, j, k + 1))
        end do
      end do
    end do
  end subroutine
end module

subroutine kernel(n, out, a, b) bind(c)
  use conduction
  integer(8), value :: n
  real(8) :: out(n, n, n), a(n, n, n), b(n, n, n)
  call diffuse(out, a, b)
end subroutine
