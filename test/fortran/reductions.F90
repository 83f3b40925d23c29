! Each reduction operator at each level. The numbers are such that no order rounds.
! RUN: same-as-flang %s '-DTYPE=integer' '-DSTART=3' '-DTERM=mod(7 * i + 13 * j, 23) - 9' '-DOP=+'
! RUN: same-as-flang %s '-DTYPE=integer' '-DSTART=3' '-DTERM=mod(7 * i + 13 * j, 23) - 9' '-DOP=max' -DIS_FUNCTION
! RUN: same-as-flang %s '-DTYPE=integer' '-DSTART=3' '-DTERM=mod(7 * i + 13 * j, 23) - 9' '-DOP=min' -DIS_FUNCTION
! RUN: same-as-flang %s '-DTYPE=integer' '-DSTART=3' '-DTERM=mod(7 * i + 13 * j, 23) - 9' '-DOP=ior' -DIS_FUNCTION
! RUN: same-as-flang %s '-DTYPE=integer' '-DSTART=3' '-DTERM=mod(7 * i + 13 * j, 23) - 9' '-DOP=ieor' -DIS_FUNCTION
! RUN: same-as-flang %s '-DTYPE=integer(8)' '-DSTART=3' '-DTERM=merge(-2, 1, mod(i + j, 29) == 0)' '-DOP=*'
! RUN: same-as-flang %s '-DTYPE=integer(2)' '-DSTART=-1' '-DTERM=not(ishft(1, mod(i * j, 9)))' '-DOP=iand' -DIS_FUNCTION
! RUN: same-as-flang %s '-DTYPE=real(8)' '-DSTART=0.5d0' '-DTERM=0.25d0 * mod(7 * i + 13 * j, 23)' '-DOP=+'
! RUN: same-as-flang %s '-DTYPE=real' '-DSTART=-1000.0' '-DTERM=-1.0 - mod(7 * i + 13 * j, 23)' '-DOP=max' -DIS_FUNCTION
! RUN: same-as-flang %s '-DTYPE=real' '-DSTART=1000.0' '-DTERM=1.0 + mod(7 * i + 13 * j, 23)' '-DOP=min' -DIS_FUNCTION
! RUN: same-as-flang %s '-DTYPE=real(8)' '-DSTART=1.5d0' '-DTERM=merge(-2d0, 1d0, mod(i + j, 29) == 0)' '-DOP=*'
! RUN: same-as-flang %s '-DTYPE=complex' '-DSTART=(1.0, 2.0)' '-DTERM=cmplx(mod(i, 5), mod(i * j, 3))' '-DOP=+'
! RUN: same-as-flang %s '-DTYPE=complex(8)' '-DSTART=(3d0, 2d0)' '-DTERM=merge((1d0, 2d0), (1d0, 0d0), mod(i + j, 29) == 0)' '-DOP=*'
! RUN: same-as-flang %s '-DTYPE=logical' '-DSTART=.true.' '-DTERM=i * j /= 62' '-DOP=.and.'
! RUN: same-as-flang %s '-DTYPE=logical' '-DSTART=.true.' '-DTERM=i * j /= 62' '-DOP=.eqv.'
! RUN: same-as-flang %s '-DTYPE=logical(1)' '-DSTART=.false.' '-DTERM=mod(i * j, 62) == 0' '-DOP=.or.'
! RUN: same-as-flang %s '-DTYPE=logical(1)' '-DSTART=.false.' '-DTERM=mod(i * j, 62) == 0' '-DOP=.neqv.'
#ifdef IS_FUNCTION
#define STEP(x, y) x = OP(x, y)
#else
#define STEP(x, y) x = x OP y
#endif
program reductions
  implicit none
  integer, parameter :: n = 45, m = 4
  TYPE :: values(n, m), total, totals(m), first
  integer :: i, j

  first = START
  do concurrent (i = 1:n, j = 1:m)
    values(i, j) = TERM
  end do

  total = first
  !$acc parallel loop gang reduction(OP: total)
  do i = 1, n
    STEP(total, values(i, 1))
  end do
  !$acc parallel loop worker num_workers(3) reduction(OP: total)
  do i = 1, n
    STEP(total, values(i, 2))
  end do
  print *, total

  total = first
  !$acc parallel loop vector reduction(OP: total)
  do i = 1, n
    STEP(total, values(i, 3))
  end do
  print *, total

  total = first
  !$acc parallel num_gangs(5) reduction(OP: total)
  !$acc loop gang reduction(OP: total)
  do j = 1, m
    !$acc loop vector reduction(OP: total)
    do i = 1, n
      STEP(total, values(i, j))
    end do
  end do
  !$acc end parallel
  print *, total

  !$acc kernels loop independent gang private(total)
  do j = 1, m
    total = first
    !$acc loop worker reduction(OP: total)
    do i = 1, n
      STEP(total, values(i, j))
    end do
    totals(j) = total
  end do
  print *, totals

  totals = first
  !$acc parallel loop gang reduction(OP: totals)
  do i = 1, n
    do j = 1, m
      STEP(totals(j), values(i, j))
    end do
  end do
  total = first
  !$acc serial loop reduction(OP: total)
  do i = n, 1, -2
    STEP(total, values(i, 4))
  end do
  print *, totals, total
end program
