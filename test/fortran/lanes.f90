! The usual shapes of a vector loop all get lanes.
! RUN: pragmata explain %s --cpu x86-64-v3 | grep -c 'vector: vectorized' | grep -x 5
subroutine lanes(a, b, n, x, flag)
  real :: a(:), b(n), x
  logical :: flag
  !$acc parallel loop gang vector reduction(max: x)
  do i = 2, n
    b(i) = a(i) - a(i - 1)
    if (b(i) > x) x = b(i)
  end do
  !$acc parallel loop gang vector reduction(min: x)
  do i = 1, n
    x = min(x, a(i))
  end do
  !$acc parallel loop gang vector reduction(+: x)
  do i = 1, n
    if (a(i) > 0) x = x + a(i)
  end do
  !$acc parallel loop gang vector reduction(.and.: flag)
  do i = 1, n
    flag = flag .and. b(i) > 0
  end do
  !$acc parallel loop gang vector
  do i = n, 1, -1
    t = sqrt(a(i))
    b(i) = t * t + t
  end do
end subroutine
