! Variables and procedures that other scopes and files know too.
! RUN: split-file %s %t && same-as-flang %t/state.f90 %t/main.f90

#--- state.f90
module state
  real :: level = 0
  !$acc declare create(level)
end module

subroutine increase(a, n)
  !$acc routine gang
  real :: a(n)
  !$acc loop gang
  do i = 1, n
    a(i) = a(i) + 1
  end do
end subroutine
#--- main.f90
module table
  integer :: row, cells(1000)
contains
  subroutine fill
    cells(row) = row
  end subroutine
end module

program elsewhere
  use state
  use table
  external increase
  !$acc routine(increase) gang
  real :: a(100)
  common /pair/ first, second

  a = 0
  !$acc parallel num_gangs(4)
  call increase(a, 100)
  !$acc end parallel
  !$acc serial copy(/pair/)
  level = 4
  second = 5
  !$acc end serial
  print *, sum(a), level, second

  !$acc kernels
  do row = 1, 1000
    call fill
  end do
  !$acc end kernels
  !$acc parallel loop
  do k = 1, 1000
    call double
  end do
  print *, sum(cells)
contains
  subroutine double
    cells(k) = 2 * cells(k)
  end subroutine
end program
