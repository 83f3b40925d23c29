! Column physics: rain falls through each column, grows by accretion and evaporates on its way.
module microphysics
  implicit none
contains
  subroutine fall(ncol, nlev, tendency, vapour, cloud, density)
    integer, intent(in) :: ncol, nlev
    real(8), intent(out) :: tendency(ncol, nlev)
    real(8), intent(in) :: vapour(ncol, nlev), cloud(ncol, nlev), density(ncol, nlev)
    real(8), parameter :: threshold = 0.4d0, saturation = 0.6d0, dt = 0.5d0
    real(8) :: flux, speed, gain, loss
    integer :: col, lev

    !$acc parallel loop gang vector private(flux, speed, gain, loss)
    do col = 1, ncol
      flux = 0
      !$acc loop seq
      do lev = 1, nlev
        speed = 1 + flux/(1 + density(col, lev))
        gain = max(cloud(col, lev) - threshold, 0d0) + 0.2d0*cloud(col, lev)*flux/speed
        loss = 0
        if (vapour(col, lev) < saturation) loss = min(flux, dt*(saturation - vapour(col, lev))*flux)
        flux = flux + dt*gain - loss
        tendency(col, lev) = 1 + flux + loss
      end do
    end do
  end subroutine
end module

subroutine kernel(n, out, a, b, c) bind(c)
  use microphysics
  integer(8), value :: n
  real(8) :: out(*), a(*), b(*), c(*)
  call fall(int(n), 60, out, a, b, c)
end subroutine
