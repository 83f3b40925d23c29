integer :: m, n, step
integer :: a(0:, 0:)
integer, intent(in) :: b(0:, 0:)
real(8) :: x(0:last + 0*n, 0:last)
real, intent(in) :: y(0:last, 0:*)
integer, pointer :: p(:, :), q(:, :)
type(holder) :: h
integer(8), intent(out) :: result
integer, optional :: bias, extra(0:, 0:)
