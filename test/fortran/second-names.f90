! A variable keeps its sharing under a second name, and in a second role.
! RUN: same-as-flang %s
! RUN: pragmata explain %s | FileCheck %s
module first_layout
  integer :: a(200001), total
  common /long/ a
  common /short/ total
end module

program second_names
  use first_layout
  implicit none
  type state
    integer :: total, scratch
  end type
  type(state) :: s
  integer :: pad, b(200000), c(200000), d(200000), head, tail(200000), both(200001), sum_too
  integer :: h(3), i, k, x
  common /long/ pad, b
  common /apart/ c, d
  common /short/ sum_too
  common /joined/ head, tail
  equivalence (head, both)

  a = 1; both = 1; d = 2
  ! CHECK: line [[@LINE+2]]: runs in order
  !$acc kernels
  do i = 1, 200000
    b(i) = a(i) + 1
  end do
  ! CHECK-SAME: line [[@LINE+1]]: runs in order
  do i = 1, 200000
    tail(i) = both(i) + 1
  end do
  ! CHECK-SAME: line [[@LINE+1]]: it is independent
  do i = 1, 200000
    c(i) = d(i) + 1
  end do
  !$acc end kernels
  print *, b(200000), tail(200000), c(200000)

  total = 0
  !$acc serial copy(total)
  do i = 1, 100
    sum_too = sum_too + 1
    c(i) = total
  end do
  !$acc end serial
  print *, total, c(100)

  s%total = 0; h = 0; x = 0
  associate (t => s%total, e => h(2), y => x, scratch => s%scratch)
    !$acc serial copy(s, x)
    do i = 1, 100
      t = t + 1
      e = e + 2
      y = y + 3
    end do
    !$acc end serial
    !$acc parallel loop
    do i = 1, 200000
      t = t + d(i)
    end do
    ! CHECK: a reduction of 'x' by 'add' is inferred
    !$acc parallel loop
    do i = 1, 200000
      y = y + d(i)
    end do
    !$acc parallel loop
    do i = 1, 200000
      scratch = i
      c(i) = 2 * scratch
    end do
  end associate
  print *, s%total, h, x, c(1), c(200000)

  !$acc parallel loop
  do k = 1, 100
    c(k) = mod(k * 37, 101)
  end do
  k = 0
  !$acc kernels copy(k)
  do i = 1, 100
    if (c(i) == 100) k = i
  end do
  !$acc end kernels
  print *, k
  !$acc kernels
  do k = 1, 100
    d(k) = k
  end do
  do i = 1, 100
    k = c(i)
  end do
  !$acc end kernels
  print *, k
  !$acc serial copy(k)
  do i = 1, 100
    k = i + 1
  end do
  !$acc end serial
  print *, k
end program
