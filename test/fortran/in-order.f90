! Loops that cannot be shared safely run in order, and the report says why.
! RUN: same-as-flang %s
! RUN: pragmata explain %s | FileCheck %s
program in_order
  implicit none
  integer, parameter :: n = 5000
  integer, target :: a(n)
  integer, pointer :: p(:), q(:)
  integer, allocatable :: grown(:)
  integer :: b(n), i, last
  character(3) :: word, words(9)

  a = [(mod(i, 7), i = 1, n)]
  ! CHECK: in-order.f90:[[@LINE+2]]:
  ! CHECK: line [[@LINE+2]]: runs in order{{.*}} at line [[@LINE+3]]
  !$acc kernels
  do i = 2, n
    a(i) = a(i) + a(i - 1)
  end do
  !$acc end kernels
  print *, a(n)

  p => a(2:)
  q => a(:n - 1)
  ! CHECK: in-order.f90:[[@LINE+2]]:
  ! CHECK: in order
  !$acc kernels loop
  do i = 1, n - 1
    p(i) = q(i) + 1
  end do
  print *, a(n)

  last = 0
  ! CHECK: 'last' passes a value from one iteration to the next
  !$acc parallel loop copy(last)
  do i = 1, n
    b(i) = last
    last = a(i)
  end do
  print *, sum(b), last

  ! Variables of any kind get their copies.
  ! CHECK: in-order.f90:[[@LINE+1]]:3: applied
  !$acc parallel loop private(grown)
  do i = 1, n
    grown = a(:mod(i, 9))
    b(i) = sum(grown)
  end do
  print *, sum(b)

  ! CHECK: in-order.f90:[[@LINE+2]]:3: applied
  ! CHECK: a gang for each thread
  !$acc parallel private(word)
  ! CHECK: in-order.f90:[[@LINE+1]]:3: applied
  !$acc loop gang
  do i = 1, 9
    write (word, '(i3)') i
    words(i) = word
  end do
  !$acc end parallel
  print *, words
end program
