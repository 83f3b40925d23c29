! What the programs that check themselves share. None of them passes if the device has the host's memory.

#define CHECK(condition) if (.not. (condition)) print '(a, i0)', 'line ', __LINE__

module checks
  use openacc
  implicit none
  integer, parameter :: n = 100
contains
  ! Whether those from `first` to `last` are `inside`, and the others `outside`.
  logical function holds(a, first, last, inside, outside)
    integer, intent(in) :: a(:), first, last, inside, outside
    holds = all(a(first:last) == inside) .and. all(a(:first - 1) == outside) .and. all(a(last + 1:) == outside)
  end function

  subroutine add_on_device(a, value)
    integer :: a(:), value, i
    !$acc parallel loop present(a)
    do i = 1, size(a)
      a(i) = a(i) + value
    end do
  end subroutine

  integer function sum_on_device(a) result(total)
    integer :: a(n), i
    total = 0
    !$acc parallel loop present(a) reduction(+:total)
    do i = 1, n
      total = total + a(i)
    end do
  end function
end module
