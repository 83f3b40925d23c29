! Nests with code between their loops, or jumps within them.
! RUN: same-as-flang %s
! RUN: pragmata explain %s | FileCheck %s
program nests
  implicit none
  integer :: a(20, 10), weights(10), i, j, s
  a = 0

  ! CHECK: [[@LINE+2]]:3: adjusted
  ! CHECK: the gangs share{{.*}} it applies to 1 loop
  !$acc parallel loop collapse(force: 2)
  do j = 1, 10
    s = 3 * j
    do i = 1, 20
      a(i, j) = a(i, j) + s
    end do
    a(1, j) = a(1, j) + 1
  end do
  print *, sum(a)

  ! CHECK: [[@LINE+2]]:3: adjusted
  ! CHECK: the gangs share{{.*}} it applies to 1 loop
  !$acc parallel loop collapse(2)
  do j = 1, 10
    do i = 1, 20
      a(i, j) = a(i, j) + i
    end do
    a(1, j) = a(1, j) + 1
  end do
  print *, sum(a)

  ! CHECK: [[@LINE+1]]:3: applied
  !$acc parallel loop collapse(2)
  columns: do j = 1, 10
    do i = 1, 20
      do s = 1, 3; a(i, j) = a(i, j) + s; end do
      a(i, j) = a(i, j) + i
    enddo
    ! Nothing but a comment.
  end do columns
  print *, sum(a)

  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: the gangs share{{.*}} covers 2 loops
  !$acc parallel loop tile(4, 4)
  do j = 1, 10
    do i = 1, 20
      if (a(i, j) < 0) stop 1
      select case (i)
      case (1:4)
        cycle
      case default
        a(i, j) = a(i, j) + j
      end select
    end do
  end do
  print *, sum(a)

  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: runs in order
  !$acc parallel loop seq
  do while (a(1, 2) < 500)
    a(1, 2) = a(1, 2) + 7
  end do
  ! CHECK: [[@LINE+1]]:3: applied
  !$acc kernels
  a = a + 1
  !$acc end kernels
  print *, sum(a)

  ! Under `force`, each iteration repeats the loads between the loops, unless the nest changes what they read.
  weights = [(j, j = 1, 10)]
  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: covers 2 loops
  !$acc parallel loop collapse(force: 2) num_gangs(7)
  do j = 1, 10
    s = 2*weights(j)
    do i = 1, 20
      if (i == s) cycle
      a(i, j) = a(i, j) + s
    end do
  end do
  ! CHECK: [[@LINE+1]]:3: adjusted
  !$acc parallel loop collapse(force: 2) num_gangs(7)
  do j = 1, 10
    s = a(1, j)
    do i = 1, 20
      a(i, j) = a(i, j) + s
    end do
  end do
  print *, sum(a)
end program
