! What is private without a clause. The loops are long, so that threads which shared it would clash.
! RUN: same-as-flang %s
! RUN: pragmata explain %s --strict | not grep 'in order'
program scalars
  implicit none
  integer, parameter :: n = 20000
  integer :: a(n), i, j, k, t, steps
  logical :: found

  !$acc parallel loop
  do i = 1, n
    t = 0
    do j = 1, 40
      do k = j, 1, -7
        t = t + mod(i * k, 11)
      end do
    end do
    a(i) = t + j
  end do
  print *, sum(a)

  !$acc kernels loop independent
  do i = 1, n
    block
      integer :: own(30), p
      do p = 1, 30
        own(p) = mod(i * p, 17)
      end do
      a(i) = own(mod(i, 30) + 1) + sum(own)
    end block
  end do
  print *, sum(a)

  !$acc parallel loop gang vector
  do i = 1, n
    t = i
    steps = 0
    do while (t /= 1)
      t = merge(t / 2, 3 * t + 1, mod(t, 2) == 0)
      steps = steps + 1
    end do
    a(i) = steps
  end do
  print *, sum(a)

  !$acc parallel loop
  do i = 2, n
    if (mod(i, 5) == 0) cycle
    do j = 2, i
      if (mod(i, j) == 0) exit
    end do
    select case (j)
    case (2)
      a(i) = 0
    case default
      a(i) = j
    end select
  end do
  print *, sum(a)

  found = .false.
  !$acc parallel loop copy(found)
  do i = 1, n
    if (a(i) == 7919) found = .true.
  end do
  print *, found

  !$acc kernels
  a(:) = 3
  do concurrent (i = 1:n:2)
    a(i) = a(i) + i
  end do
  t = a(5)
  !$acc end kernels
  print *, sum(a), t
end program
