! Habits of code that was written for other compilers give the answer of the plain program.
! RUN: same-as-flang %s
! RUN: pragmata explain %s 2>%t | FileCheck %s
! RUN: FileCheck %s --check-prefix=WARNING --implicit-check-not=warning: <%t
module sums
  implicit none
  integer :: total = 0
contains
  subroutine add(a)
    integer :: a(:), i
    ! CHECK: [[@LINE+2]]:5: applied
    ! CHECK: a reduction of 'total' by 'add' is inferred
    !$acc parallel loop
    do i = 1, size(a)
      total = total + a(i)
    end do
  end subroutine

  subroutine accumulate(s, x)
    integer :: s, x
    s = s + x
  end subroutine

  subroutine orphan(a, s)
    integer :: a(:), s, i
    !$acc loop gang
    do i = 1, size(a)
      s = s + a(i)
    end do
  end subroutine
end module

program inferred
  use sums
  implicit none
  integer, parameter :: n = 20000
  type state
    integer :: count
  end type
  type(state) :: st
  integer :: a(n), b(n), grid(10, 1000), i, j, s, t, low, bits, row
  integer(8) :: wide
  real :: peak
  complex(8) :: z
  logical :: every, odd, found

  a = [(mod(i * 7, 1001), i = 1, n)]
  call add(a)
  peak = 0; low = 5000; bits = 0; wide = 1; z = 1; every = .true.; odd = .false.; found = .false.; s = 9
  ! CHECK: [[@LINE+11]]:3: applied
  ! CHECK-DAG: a reduction of 'peak' by 'max' is inferred
  ! CHECK-DAG: a reduction of 'low' by 'min' is inferred
  ! CHECK-DAG: a reduction of 'bits' by 'xor' is inferred
  ! CHECK-DAG: a reduction of 'wide' by 'mul' is inferred
  ! CHECK-DAG: a reduction of 'z' by 'add' is inferred
  ! CHECK-DAG: a reduction of 'every' by 'land' is inferred
  ! CHECK-DAG: a reduction of 'odd' by 'neqv' is inferred
  ! CHECK-DAG: a reduction of 's' by 'add' is inferred
  ! CHECK-DAG: a reduction of 'found' by 'or' is inferred
  ! CHECK-DAG: the gangs share
  !$acc parallel loop
  do i = 1, n
    peak = max(peak, real(a(i)), 0.5)
    if (a(i) + 3 < low) low = a(i) + 3
    bits = ieor(a(i), bits)
    if (i < 20) wide = wide * 2
    z = z - cmplx(a(i), 1, 8)
    every = every .and. a(i) < 900
    odd = odd .neqv. a(i) == 7
    if (a(i) == 14) found = .true.
    s = (a(i) + s) - 1
    s = merge(s + 1, s, i > 5)
  end do
  print *, total, peak, low, bits, wide, z, every, odd, found, s

  ! CHECK: a reduction of 's' by 'add' is inferred
  !$acc parallel loop copy(s)
  do i = 1, n
    call accumulate(s, a(i))
  end do
  ! CHECK: a reduction of 's' by 'add' is inferred
  !$acc kernels loop independent
  do j = 1, 200
    ! CHECK: a reduction of 's' by 'add' is inferred
    !$acc loop independent vector
    do i = 1, 100
      s = s + a(i * j)
    end do
  end do
  !$acc serial loop
  do i = 1, n
    s = s + 1
  end do
  !$acc parallel num_gangs(4)
  call orphan(a, s)
  !$acc end parallel
  !$acc parallel loop gang
  do j = 1, 200
    t = j
    ! CHECK: a reduction of 't' by 'add' is inferred
    !$acc loop vector
    do i = 1, 100
      t = t + a(i * j)
    end do
    b(j) = t
  end do
  print *, s, sum(b(:200))

  ! The gangs wait for these results.
  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: a reduction of 's' by 'add' is inferred
  !$acc parallel
  s = 0
  !$acc loop
  do i = 1, n
    s = s + a(i)
  end do
  !$acc loop
  do i = 1, n
    b(i) = s - a(i)
  end do
  !$acc end parallel
  print *, s, b(1), b(n)
  !$acc parallel
  do j = 1, 3
    t = 0
    ! CHECK: a reduction of 't' by 'add' is inferred
    !$acc loop
    do i = 1, n
      t = t + j * a(i)
    end do
    b(j) = t
  end do
  !$acc end parallel
  print *, b(:3)

  ! These are no reductions of a variable.
  ! WARNING-DAG: [[@LINE+2]]:{{.*}} [independent-race]
  ! CHECK: 's' passes a value from one iteration to the next
  !$acc parallel loop copy(s)
  do i = 1, n
    s = mod(2 * s + a(i), 1009)
  end do
  t = 0
  ! WARNING-DAG: [[@LINE+2]]:{{.*}} [independent-race]
  ! CHECK: 't' passes a value from one iteration to the next
  !$acc parallel loop
  do i = 1, n
    t = t + a(i)
    b(i) = t
  end do
  st%count = 0
  ! A component is one.
  ! CHECK: a reduction of 'st' by 'add' is inferred
  !$acc parallel loop
  do i = 1, n
    st%count = st%count + a(i)
  end do
  ! CHECK: [[@LINE+1]]:3: applied
  !$acc parallel loop
  do i = 1, n
    if (i == 1) b(1) = b(1) + 1
  end do
  print *, s, b(1), b(n), st%count

  s = -1; t = 0
  ! WARNING-DAG: [[@LINE+1]]:{{.*}} warning: 's' is reduced by 'add', but is not only updated by it
  !$acc parallel loop reduction(+: s)
  do i = 1, n
    s = s + a(i)
    b(i) = s
  end do
  print *, s, b(n)

  grid = 0
  !$acc kernels
  !$acc loop independent
  do row = 1, 1000
    ! WARNING-DAG: [[@LINE+1]]:{{.*}} warning: the private 'row' is read before it is written
    !$acc loop independent private(i, row)
    do i = 1, 10
      grid(i, row) = row
    end do
  end do
  !$acc end kernels
  t = 7
  !$acc parallel loop private(t)
  do i = 1, n
    if (a(i) < 0) t = 0
    b(i) = t
  end do
  print *, sum(grid), sum(b)
  ! WARNING-DAG: [[@LINE+2]]:{{.*}} [independent-race]
  ! WARNING-DAG: [[@LINE+1]]:{{.*}} warning: the private 't' is read before it is written
  !$acc parallel loop private(t)
  do i = 1, n
    b(i) = t
    t = a(i)
  end do
  ! WARNING-DAG: [[@LINE+1]]:{{.*}} warning: the private 'grid' is read before it is written
  !$acc parallel loop private(grid)
  do i = 1, 1000
    b(i) = b(i) + grid(1, i)
  end do
  print *, sum(b)
end program
