! An array of derived type: the stream function that all vortex blobs induce at each of them.
module blobs
  implicit none
  type, bind(c) :: blob
    real :: x, y, strength, core
  end type
contains
  subroutine induce(stream, all)
    real, intent(out) :: stream(:)
    type(blob), intent(in) :: all(:)
    real :: total
    integer :: i, j

    !$acc parallel loop gang vector private(total)
    do i = 1, size(all)
      total = 0
      !$acc loop seq
      do j = 1, size(all)
        total = total + all(j)%strength/((all(i)%x - all(j)%x)**2 + (all(i)%y - all(j)%y)**2 + 0.1 + all(j)%core)
      end do
      stream(i) = total
    end do
  end subroutine
end module

subroutine kernel(n, out, a) bind(c)
  use blobs
  integer(8), value :: n
  real :: out(n)
  type(blob) :: a(n)
  call induce(out, a)
end subroutine
