! An element that one nest leaves alone is read again after another nest has written it.
! RUN: same-as-flang %s
! A maximum is still found where a debugger is to see the variables of an inlined function.
! RUN: cd $(dirname %t) && pragmata-fc -O0 -g --report %s -o %t 2>&1 | grep "a reduction of 'most' by 'max' is inferred"
module nests
contains
  pure integer function mixed(one, other)
    integer, intent(in) :: one, other
    mixed = ieor(one, other/2)
  end function

  subroutine twice(a, x, y, n)
    integer :: a(:)
    real :: x(n), y(n)
    !$acc kernels
    first = a(1)
    do i = 1, n
      x(i) = first
    end do
    do i = 1, n
      a(i) = a(i) + 5
    end do
    do i = 1, n
      if (x(i) > 0) y(i) = a(1)
    end do
    !$acc end kernels
  end subroutine
end module

use nests
integer :: a(100) = 1
real :: x(100), y(100) = 0
call twice(a, x, y, 100)
most = 0
!$acc parallel loop
do i = 1, 100
  if (mixed(i, 3*i) > most) most = mixed(i, 3*i)
end do
print *, sum(x), sum(y), most
end
