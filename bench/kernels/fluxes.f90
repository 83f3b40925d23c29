! Finite volumes: fourth-order fluxes of four variables, through small private arrays.
module euler
  implicit none
  integer, parameter :: variables = 4
contains
  subroutine reconstruct(nx, nz, flux, state)
    integer, intent(in) :: nx, nz
    real(8), intent(inout) :: flux(nx, nz, variables)
    real(8), intent(in) :: state(nx, nz, variables)
    real(8) :: stencil(4), edge(variables), third(variables), rho, u
    integer :: i, k, l, s

    !$acc parallel loop gang vector collapse(2) private(stencil, edge, third, rho, u, l, s)
    do k = 1, nz
      do i = 2, nx - 2
        do l = 1, variables
          do s = 1, 4
            stencil(s) = state(i - 2 + s, k, l)
          end do
          edge(l) = (7*(stencil(2) + stencil(3)) - stencil(1) - stencil(4))*(1d0/12)
          third(l) = stencil(4) - stencil(1) + 3*(stencil(2) - stencil(3))
        end do
        rho = 1 + edge(1)
        u = (1 + edge(2))/rho
        flux(i, k, 1) = rho*u - 0.01d0*third(1)
        flux(i, k, 2) = rho*u*u + 1.4d0*(1 + edge(4)) - 0.01d0*third(2)
        flux(i, k, 3) = u*(1 + edge(3)) - 0.01d0*third(3)
        flux(i, k, 4) = u*(1 + edge(4)) - 0.01d0*third(4)
      end do
    end do
  end subroutine
end module

subroutine kernel(n, out, a) bind(c)
  use euler
  integer(8), value :: n
  real(8) :: out(*), a(*)
  call reconstruct(int(n), int(n), out, a)
end subroutine
