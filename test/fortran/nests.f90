! Nests that flang does not hand over as one loop with several counters.
! RUN: same-as-flang %s
! RUN: pragmata explain %s | FileCheck %s
program nests
  implicit none
  integer :: a(20, 10), i, j, s
  a = 0

  ! CHECK: [[@LINE+2]]:3: adjusted
  ! CHECK: only the outermost loop is shared
  !$acc parallel loop collapse(force: 2)
  do j = 1, 10
    s = 3 * j
    do i = 1, 20
      a(i, j) = a(i, j) + s
    end do
    a(1, j) = a(1, j) + 1
  end do
  print *, sum(a)

  ! CHECK: [[@LINE+2]]:3: refused
  ! CHECK: a statement stands between the loops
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

  ! CHECK: [[@LINE+2]]:3: adjusted
  ! CHECK: the gangs share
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

  ! CHECK: [[@LINE+2]]:3: refused
  ! CHECK: flang 22 crashes on it
  !$acc parallel loop seq
  do while (a(1, 2) < 500)
    a(1, 2) = a(1, 2) + 7
  end do
  ! CHECK: [[@LINE+1]]:3: applied
  !$acc kernels
  a = a + 1
  !$acc end kernels
  print *, sum(a)
end program
