! What a DO CONCURRENT leaves in a variable of each gang is there for all of them.
! RUN: same-as-flang %s
program own
  implicit none
  integer :: a(8), grid(5, 4), t(4), i, j, k
  !$acc parallel num_gangs(4)
  block
    integer :: w(4)
    w = 0
    do concurrent (j = 1:4)
      w(j) = j
    end do
    !$acc loop gang
    do i = 1, 8
      a(i) = sum(w)
    end do
  end block
  !$acc end parallel
  print *, a

  !$acc parallel num_gangs(4) private(t)
  t = 0
  associate (u => t(1:3))
    do concurrent (j = 1:3)
      u(j) = j
    end do
  end associate
  !$acc loop gang
  do i = 1, 8
    a(i) = sum(t)
  end do
  !$acc end parallel
  print *, a

  k = 0
  !$acc parallel num_gangs(4) firstprivate(k)
  do concurrent (j = 1:4, j == 3)
    k = j
  end do
  !$acc loop gang
  do i = 1, 8
    a(i) = k
  end do
  !$acc end parallel
  print *, a

  ! Flang cannot lower a directive within a DO CONCURRENT that has none.
  !$acc parallel
  do concurrent (i = 1:4)
    !$acc loop vector private(k)
    do j = 1, 5
      k = i * j
      grid(j, i) = k + 1
    end do
  end do
  !$acc end parallel
  print *, grid
end program
