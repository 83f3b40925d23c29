! DO CONCURRENT keeps its mask, and runs once in all under `parallel`.
! RUN: same-as-flang %s
! RUN: pragmata explain %s | FileCheck %s
program concurrent
  implicit none
  integer, parameter :: n = 1000
  integer :: a(n), b(n), c(30, 20), table(8), i, j, t, s
  character(3) :: words(6) = ['a:b', 'A B', 'a,b', 'A B', 'a)b', 'ab ']
  a = 0; b = 0; c = 0

  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: the gangs share
  !$acc parallel loop
  do concurrent (i = 1:6, i > 4)
    a(i) = 1
  end do
  ! CHECK: [[@LINE+1]]:3: applied
  !$acc kernels loop independent
  cells: DO CONCURRENT (INTEGER :: I = 1:30, J = 1:20:2, &
      MOD(I, 3) == 0 .AND. ANY(A(4:5) >= 1)); c(i, j) = i; END DO cells
  !$acc parallel
  ! CHECK: [[@LINE+1]]:3: applied
  !$acc loop gang
  do concurrent (i = 1:6, words(i) == 'A B' .or. words(i)(2:2) == ')')
    a(i) = a(i) + 10 * i
  end do
  !$acc end parallel
  !$acc parallel loop
  do concurrent (i = 1:n, mod(i, 7) == 0) local(t)
    t = 2 * i
    a(i) = a(i) + t
  end do
  !$acc end parallel loop
  !$acc parallel loop
  do concurrent (i = 1:30, j = 1:20, i > j)
    select case (i)
    case (:10)
      c(i, j) = c(i, j) + 1
    end select
  end do
  print *, sum(a), sum(c)

  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: gangs: 4
  !$acc parallel num_gangs(4)
  do concurrent (i = 1:n)
    a(i) = a(i) + 1
  end do
  do concurrent (i = 1:30, j = 1:20, i /= j)
    t = i * j
    c(i, j) = c(i, j) + t
  end do
  !$acc end parallel
  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: a gang for each thread
  !$acc parallel
  do concurrent (i = 1:n)
    a(i) = a(i) + 1
  end do
  !$acc end parallel
  !$acc parallel
  do concurrent (i = 1:n)
    b(i) = b(i) + 1
  end do
  !$acc loop gang
  do j = 1, 20
    do concurrent (i = 1:30)
      c(i, j) = c(i, j) + 1
    end do
  end do
  !$acc end parallel
  print *, sum(a), sum(b), sum(c)

  ! CHECK: [[@LINE+2]]:3: applied
  ! CHECK: one gang
  !$acc parallel
  do concurrent (i = 1:n)
    a(i) = i
  end do
  do concurrent (i = 1:n)
    b(i) = a(n + 1 - i)
  end do
  !$acc end parallel
  ! CHECK: gangs: 4; gang: implied
  !$acc parallel num_gangs(4)
  do concurrent (i = 1:n) local(t)
    t = i
    a(i) = a(i) + t
  end do
  !$acc end parallel
  ! CHECK: gangs: 4; {{.*}} the gangs share
  !$acc parallel num_gangs(4)
  do concurrent (i = 1:n)
    select case (mod(i, 3))
    case (0)
      a(i) = a(i) + 1
    end select
  end do
  !$acc end parallel
  ! CHECK: one gang, since its DO CONCURRENT writes a variable that each gang
  !$acc parallel private(table)
  do concurrent (i = 1:8)
    table(i) = i * i
  end do
  !$acc loop gang
  do i = 1, n
    b(i) = b(i) + table(mod(i, 8) + 1)
  end do
  !$acc end parallel
  s = 5
  !$acc parallel num_gangs(3)
  do concurrent (i = 1:n) reduce(+: s)
    s = s + a(i)
  end do
  !$acc end parallel
  !$acc serial
  do concurrent (i = 1:n:3) reduce(max: s)
    s = max(s, 9999999 + a(i))
  end do
  !$acc end serial
  print *, sum(a), sum(b), s
end program
