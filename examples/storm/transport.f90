! What moves a field: the wind across the box, and turbulence up and down.
module transport
  use grid
  implicit none
  private
  public :: advect, mix
contains
  !> Upwind differences, for a wind from the south-west that grows with height.
  subroutine advect(own, field, moved)
    type(slab), intent(in) :: own
    real(dp), intent(in) :: field(0:, :, 0:)
    real(dp), intent(inout) :: moved(0:, :, 0:)
    real(dp) :: u, v
    integer :: i, j, k

    !$acc parallel loop gang vector collapse(3) private(u, v)
    do j = 1, own%ny
      do k = 1, nz
        do i = 1, own%nx
          u = 0.2_dp + 0.02_dp*k
          v = 0.5_dp
          moved(i, k, j) = field(i, k, j) - dt*(u*(field(i, k, j) - field(i - 1, k, j)) + &
                                                v*(field(i, k, j) - field(i, k, j - 1)))
        end do
      end do
    end do
  end subroutine

  !> Implicit diffusion, which is stronger where the air is unstable: a tridiagonal solve in each column.
  subroutine mix(own, heat, moved, field)
    type(slab), intent(in) :: own
    real(dp), intent(in) :: heat(0:, :, 0:), moved(0:, :, 0:)
    real(dp), intent(inout) :: field(0:, :, 0:)
    real(dp) :: upper(0:nz), solved(0:nz), below, above, pivot
    integer :: i, j, k

    !$acc parallel loop gang vector collapse(2) private(upper, solved, below, above, pivot)
    do j = 1, own%ny
      do i = 1, own%nx
        above = 0
        upper(0) = 0
        solved(0) = 0
        do k = 1, nz
          below = above
          above = 0
          if (k < nz) above = dt*(0.05_dp + 4*max(heat(i, k, j) - heat(i, k + 1, j), 0.0_dp))
          pivot = 1/(1 + above + below*(1 - upper(k - 1)))
          upper(k) = above*pivot
          solved(k) = (moved(i, k, j) + below*solved(k - 1))*pivot
        end do
        field(i, nz, j) = solved(nz)
        do k = nz - 1, 1, -1
          field(i, k, j) = solved(k) + upper(k)*field(i, k + 1, j)
        end do
      end do
    end do
  end subroutine
end module
