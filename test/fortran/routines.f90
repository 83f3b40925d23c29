! RUN: same-as-flang %s
! RUN: pragmata explain %s --strict | FileCheck %s
module kernels
  implicit none
contains
  ! CHECK: applied: {{.*}}!$acc routine seq
  pure recursive integer function fibonacci(n) result(f)
    !$acc routine seq
    integer, value :: n
    f = n
    if (n > 1) f = fibonacci(n - 1) + fibonacci(n - 2)
  end function

  ! CHECK: applied: {{.*}}!$acc loop vector reduction(+: total)
  ! CHECK: = {{.*}}vectorized
  real function norm(x, n) result(total)
    !$acc routine vector
    integer, intent(in) :: n
    real, intent(in) :: x(n)
    integer :: i
    total = 0
    !$acc loop vector reduction(+: total)
    do i = 1, n
      total = total + x(i)**2
    end do
  end function

  ! CHECK: applied: {{.*}}!$acc loop gang
  ! CHECK: = {{.*}}gangs
  subroutine increase(a)
    !$acc routine gang
    real, intent(inout) :: a(:, :)
    integer :: j
    !$acc loop gang
    do j = 1, size(a, 2)
      a(:, j) = a(:, j) + j
    end do
  end subroutine
end module

subroutine twice(x)
  !$acc routine seq
  real, intent(inout) :: x
  x = 2 * x
end subroutine

program routines
  use kernels
  implicit none
  external :: twice
  !$acc routine(twice) seq
  real :: a(20, 15), norms(15)
  integer :: j

  a = 1
  !$acc parallel num_gangs(4)
  call increase(a)
  !$acc end parallel
  !$acc parallel loop gang
  do j = 1, 15
    norms(j) = norm(a(:, j), 20) + fibonacci(j)
    call twice(norms(j))
  end do
  print *, norms
end program
