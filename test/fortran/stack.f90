! What an iteration puts on the stack is gone by the next.
! RUN: ulimit -s 8192 && on-any-threads %s | FileCheck %s
module words
  implicit none
contains
  subroutine count_in(c, found, width)
    character(*) :: c(:)
    integer :: found(:), width, scratch(width), i
    scratch = 1
    !$acc loop gang
    do i = 1, size(c)
      found(i) = found(i) + merge(scratch(mod(i, width) + 1), 0, trim(c(i)) // 'x' == 'abcx')
    end do
  end subroutine

  function padded(n)
    integer, intent(in) :: n
    character(n) :: padded
    padded = 'abc'
  end function
end module

program stack
  use words
  implicit none
  integer, parameter :: many = 2000000
  character(8), allocatable :: c(:)
  integer :: found(4), i, j, n
  allocate (c(many)); c(:) = 'abc'

  n = 0
  !$acc parallel loop reduction(+: n)
  do i = 1, many
    if (trim(c(i)) // 'x' == 'abcx') n = n + 1
  end do
  print *, n
  ! CHECK: 2000000

  !$acc kernels
  do j = 1, 2
    do i = 1, many
      c(i) = trim(c(i)) // padded(mod(i, 2))
    end do
  end do
  !$acc end kernels
  print *, count(c == 'abcaa')
  ! CHECK: 1000000

  c(:) = 'abc'; n = 0
  !$acc parallel loop reduction(+: n)
  do i = 1, many
    block
      integer :: own(mod(i, 7) + 8)
      own = i
      if (mod(own(3), 2) == 0) cycle
      n = n + size(own) / 8
    end block
  end do
  !$acc serial copy(n)
  i = 0
  do while (i < many)
    i = i + 1
    if (trim(c(i)) // 'x' /= 'abcx') exit
    n = n + 1
  end do
  !$acc end serial
  print *, n
  ! CHECK: 3000000

  found = 0
  !$acc parallel num_gangs(2)
  do j = 1, 20000
    call count_in(c(:4), found, 1000)
  end do
  !$acc end parallel
  print *, found
  ! CHECK: 20000 20000 20000 20000
end program
