! The usual shapes of a vector loop all get lanes. The report says so, the code that the threads run has
! them, and the results are flang's.
! RUN: pragmata explain %s --cpu x86-64-v3 | grep -c 'vector: vectorized with 8 lanes' | grep -x 5
! RUN: pragmata build %s --cpu x86-64-v3 --emit llvm-ir -o %t.ll
! RUN: for name in greatest least positive_sum all_positive backward; do \
! RUN:   sed -n "/^define .*@${name}_[.]/,/^}/p" %t.ll | FileCheck %s --check-prefix=$name; done
! RUN: same-as-flang %s

! greatest: fsub <8 x float>
! greatest: store <8 x float>
! greatest: call {{.*}} @llvm.vector.reduce.fmax{{.*}}.v8f32
subroutine greatest(a, b, n, x)
  real :: a(:), b(n), x
  !$acc parallel loop gang vector reduction(max: x)
  do i = 2, n
    b(i) = a(i) - a(i - 1)
    if (b(i) > x) x = b(i)
  end do
end subroutine

! least: load <8 x float>
! least: call {{.*}} @llvm.vector.reduce.fmin{{.*}}.v8f32
subroutine least(a, n, x)
  real :: a(:), x
  !$acc parallel loop gang vector reduction(min: x)
  do i = 1, n
    x = min(x, a(i))
  end do
end subroutine

! positive_sum: fcmp ogt <8 x float>
! positive_sum: fadd {{.*}}<8 x float>
subroutine positive_sum(a, n, x)
  real :: a(:), x
  !$acc parallel loop gang vector reduction(+: x)
  do i = 1, n
    if (a(i) > 0) x = x + a(i)
  end do
end subroutine

! all_positive: fcmp ogt <8 x float>
! all_positive: and <8 x i1>
subroutine all_positive(b, n, flag)
  real :: b(n)
  logical :: flag
  !$acc parallel loop gang vector reduction(.and.: flag)
  do i = 1, n
    flag = flag .and. b(i) > 0
  end do
end subroutine

! backward: call <8 x float> @llvm.sqrt
! backward: store <8 x float>
subroutine backward(a, b, n)
  real :: a(:), b(n)
  !$acc parallel loop gang vector
  do i = n, 1, -1
    t = sqrt(a(i))
    b(i) = t * t + t
  end do
end subroutine

! All numbers are whole, so that their sums are exact in any order. The rows are long enough for threads.
program lanes
  interface
    subroutine greatest(a, b, n, x)
      real :: a(:), b(n), x
    end subroutine
    subroutine least(a, n, x)
      real :: a(:), x
    end subroutine
    subroutine positive_sum(a, n, x)
      real :: a(:), x
    end subroutine
    subroutine backward(a, b, n)
      real :: a(:), b(n)
    end subroutine
  end interface
  integer, parameter :: lengths(*) = [1, 7, 8, 33, 100, 20011]
  real :: a(20011), b(20011), high, low, total
  logical :: before, after

  do k = 1, size(lengths)
    n = lengths(k)
    a = [(mod(i * 37, 101) - 50, i = 1, size(a))]
    a(n / 2 + 1) = -200
    b = 0
    high = -1000
    low = 1000
    total = 3
    call greatest(a, b, n, high)
    call least(a, n, low)
    call positive_sum(a, n, total)
    print *, high, low, total, sum([(nint(b(i)) * mod(i, 13), i = 1, size(b))])

    a = a * a + 2 * abs(a) + 1
    call backward(a, b, n)
    before = .true.
    after = .true.
    call all_positive(b, n, before)
    b(n / 2 + 1) = 0
    call all_positive(b, n, after)
    print *, before, after, sum([(nint(b(i)) * mod(i, 13), i = 1, size(b))])
  end do
end program
