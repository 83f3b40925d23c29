! `collapse` and `tile` lose no statement, however the directive and the nest are spelt.
! RUN: same-as-flang %s
! RUN: pragmata explain %s | FileCheck %s
#define JOINED !$acc parallel loop collapse(1 + 1)
program joined
  implicit none
  integer, parameter :: depth = 2
  integer :: a(9, 9), b(9), c(4, 3, 2), lengths(9), i, j, k
  a = 0; b = 0; c = 0
  lengths = [(i, i = 9, 1, -1)]

  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: covers 2 loops
  !$acc parallel loop collapse(2)
  do j = 1, 5
    !dir$ ivdep
    do i = 1, 6
      a(i, j) = a(i, j) + 1
    end do
  end do
  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: covers 3 loops
  !$ACC PARALLEL LOOP &
  !$ACC & TILE(2, 2, &
  !$ACC 2)
  do k = 1, 2
    !DIR$ UNROLL 2
    !dir$ vector always
    do j = 1, 3
      !dir$ novector
      do i = 1, 4; c(i, j, k) = i + j * k; end do
    end do
  end do
  ! CHECK: [[@LINE+1]]:3: applied
  !$acc parallel loop collapse(depth)
  do 20 j = 1, 9
    do 10 i = 1, 9
      a(i, j) = a(i, j) + j
10  continue
20 continue
  print *, sum(a), sum(c)

  ! CHECK: [[@LINE+2]]:3: adjusted
  ! CHECK: it applies to 1 loop
  !$acc parallel loop collapse(depth)
  do j = 1, 4
    do i = 1, 5
      a(i, j) = 1
    end do
    b(j) = 7
  end do
  ! CHECK: [[@LINE+2]]:3: adjusted
  ! CHECK: it applies to 1 loop
  JOINED
  do j = 1, 4; do i = 1, 5; a(i, j) = a(i, j) + 2; end do; b(j) = b(j) + 1; end do
  ! CHECK: [[@LINE+2]]:3: adjusted
  ! CHECK: it applies to 1 loop
  !$acc kernels loop independent tile(max(2, 1), 2)
  do 40 j = 1, 4
    do 30 i = 1, 5
30    a(i, j) = a(i, j) + 3
40  b(j) = b(j) * 2
  ! CHECK: [[@LINE+2]]:3: adjusted
  ! CHECK: it applies to 1 loop
  !$acc parallel loop collapse(2)
  do j = 1, 4
    do i = 1, 5
      a(i, j) = a(i, j) + 1
    end do
    do i = 6, 9
      a(i, j) = a(i, j) + 5
    end do
  end do
  ! CHECK: [[@LINE+1]]:3: adjusted
  !$acc parallel loop collapse(2)
  do j = 1, 4
    b(j) = b(j) + 1
    do i = 1, 5
      a(i, j) = a(i, j) + b(j)
    end do
  end do
  print *, sum(a), sum(b)

  a = 0; j = 2
  ! CHECK: [[@LINE+2]]:3: adjusted
  ! CHECK: it applies to 1 loop
  !$acc parallel loop tile(2, 2)
  do j = 1, 9
    do i = 1, j
      a(i, j) = 1
    end do
  end do
  print *, sum(a)
  j = 1
  ! CHECK: [[@LINE+1]]:3: adjusted
  !$acc parallel loop tile(*, *)
  do j = 1, 9
    do i = lengths(j), 9
      a(i, j) = a(i, j) + 1
    end do
  end do
  ! CHECK: [[@LINE+1]]:3: adjusted
  !$acc parallel loop tile(2, 2)
  do j = 1, 9
    do i = 1, 9, twice(j + 0)
      a(i, j) = a(i, j) + 1
    end do
  end do
  ! CHECK: [[@LINE+1]]:3: adjusted
  !$acc parallel loop tile(2, 2)
  do j = 1, 9
    do i = 1, sum(lengths(j:)) / 5
      a(i, j) = a(i, j) + 1
    end do
  end do
  print *, sum(a)

  i = 3
  ! CHECK: [[@LINE+1]]:3: applied
  !$acc parallel loop tile(2, 2)
  do j = 1, i
    do i = 1, lengths(2)
      a(i, j) = a(i, j) + 1
    end do
  end do
  ! CHECK: [[@LINE+1]]:3: adjusted
  !$acc parallel loop collapse(force: 2)
  do k = 1, 2
    b(k) = b(k) + 1
    !dir$ ivdep
    do j = 1, 3
      do i = 1, 4
        c(i, j, k) = c(i, j, k) + b(k)
      end do
      c(1, j, k) = 2 * c(1, j, k)
    end do
  end do
  print *, sum(a), sum(b), sum(c)
contains
  pure integer function twice(n)
    integer, intent(in) :: n
    twice = 2 * n
  end function
end program
