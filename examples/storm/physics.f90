! Water that condenses, falls as rain and evaporates on its way.
module physics
  use grid
  implicit none
  private
  public :: precipitate

  real(dp), parameter :: latent_heat = 0.8_dp
contains
  pure real(dp) function saturation(heat, level)
    !$acc routine seq
    real(dp), intent(in) :: heat
    integer, intent(in) :: level
    real(dp) :: t

    t = heat - 0.02_dp*level + 1
    saturation = 0.1_dp + t*(0.2_dp + t*(0.15_dp + t*0.05_dp))
  end function

  subroutine precipitate(own, heat, water, rainfall)
    type(slab), intent(in) :: own
    real(dp), intent(inout) :: heat(0:, :, 0:), water(0:, :, 0:), rainfall(:, :)
    real(dp) :: flux, excess, change
    integer :: i, j, k

    !$acc parallel loop gang vector collapse(2) private(flux, excess, change)
    do j = 1, own%ny
      do i = 1, own%nx
        flux = 0
        do k = nz, 1, -1
          excess = water(i, k, j) - saturation(heat(i, k, j), k)
          if (excess > 0) then
            change = dt*excess*(0.1_dp + flux/(1 + flux))
          else
            change = max(dt*excess*flux, -flux)
          end if
          flux = flux + change
          water(i, k, j) = water(i, k, j) - change
          heat(i, k, j) = heat(i, k, j) + latent_heat*change
        end do
        rainfall(i, j) = rainfall(i, j) + flux
      end do
    end do
  end subroutine
end module
