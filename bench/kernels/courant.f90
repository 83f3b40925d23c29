! The longest stable time step: a minimum over the cells of a mesh that a derived type holds.
module hydro
  implicit none
  type mesh
    integer :: nx, ny
    real(8), pointer :: density(:, :), pressure(:, :), speed(:, :)
  end type
contains
  subroutine limit(dt, cells)
    real(8), intent(out) :: dt
    type(mesh), intent(in) :: cells
    real(8) :: sound
    integer :: i, j

    dt = huge(dt)
    !$acc parallel loop gang reduction(min: dt)
    do j = 1, cells%ny
      !$acc loop vector reduction(min: dt) private(sound)
      do i = 1, cells%nx
        sound = sqrt(1.4d0*cells%pressure(i, j)/(1 + cells%density(i, j)))
        dt = min(dt, 0.7d0/(sound + abs(cells%speed(i, j))))
      end do
    end do
  end subroutine
end module

subroutine kernel(n, out, a, b, c) bind(c)
  use hydro
  integer(8), value :: n
  real(8) :: out
  real(8), target :: a(n, n), b(n, n), c(n, n)
  call limit(out, mesh(int(n), int(n), a, b, c))
end subroutine
