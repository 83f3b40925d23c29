! What lies outside the section in a clause stays shared.
! RUN: same-as-flang %s
! RUN: pragmata explain %s 2>&1 | FileCheck %s --implicit-check-not=warning:
module parts
  implicit none
contains
  subroutine triple(x)
    integer :: x
    x = 3 * x
  end subroutine

  subroutine fill(x, n)
    integer :: n, x(n)
    x = n
  end subroutine

  subroutine dummies(a, b, n, m)
    integer, intent(in) :: n, m
    integer :: a(2:, :), b(n), work(n), i
    ! CHECK: [[@LINE+2]]:5: applied
    ! CHECK: the gangs share
    !$acc parallel loop reduction(max: a(2:3, m))
    do i = 4, ubound(a, 1)
      a(2:3, m) = max(a(2:3, m), i)
      a(i, m) = a(i, m) - i
      a(i, 1) = a(i, m) * 2
    end do
    ! CHECK: [[@LINE+2]]:5: applied
    ! CHECK: the gangs share
    !$acc parallel loop private(work(1:n))
    do i = 1, n
      call fill(work, n)
      b(i) = work(i)
    end do
  end subroutine
end module

program sections
  use parts
  implicit none
  integer :: h(0:1000), grid(50, 6), b(40), i, k
  integer, allocatable :: bins(:)
  real :: x(-2:1000)

  h = 1
  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: the gangs share
  !$acc parallel loop reduction(+: h(0:0))
  do i = 1, 1000
    h(0) = h(0) + i
    h(i) = h(i) * 3
  end do
  print *, h(0), sum(h(1:))

  x = 0.1
  !$acc parallel loop gang reduction(+: x(-2:0))
  do i = 1, 1000
    !$acc loop vector reduction(+: x(-2:0))
    do k = -2, -1
      x(k) = x(k) + 0
    end do
    x(i) = x(i) + 1e-3 * i
    x(i) = x(i) + 1e3
  end do
  print *, x(0), x(7), x(999)

  allocate (bins(1010), source=2)
  k = 10
  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: the gangs share
  !$acc parallel loop reduction(+: bins(1:k))
  do i = 1, 1000
    bins(mod(i, k) + 1) = bins(mod(i, k) + 1) + 1
    bins(k + i) = i
  end do
  print *, bins(:k), sum(bins)

  !$acc parallel loop private(bins(1:2))
  do i = 1, 1000
    bins(1:2) = [i, 1]
    bins(k + i) = bins(k + i) + sum(bins(1:2))
  end do
  print *, sum(bins(3:))

  ! CHECK: [[@LINE+1]]:3: applied
  !$acc parallel loop reduction(+: h(0))
  do i = 1, 1000
    h(0) = h(0) + 1
    call triple(h(i))
  end do
  print *, h(0), sum(h(1:))

  grid = 1
  call dummies(grid(::2, :), b, 40, 3)
  print *, grid(:5, 3), sum(grid), sum(b)
end program
