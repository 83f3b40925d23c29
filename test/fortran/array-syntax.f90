! Under `kernels`, array statements are loops that gangs share, unless their order matters.
! RUN: same-as-flang %s
! RUN: pragmata explain %s | FileCheck %s
module statements
  implicit none
contains
  subroutine assignments(x, y, z)
    real, allocatable :: x(:), y(:), z(:, :)
    ! CHECK: [[@LINE+5]]:5: applied
    ! CHECK: line [[@LINE+5]]: it is independent
    ! CHECK-SAME: line [[@LINE+5]]: it is independent
    ! CHECK-SAME: line [[@LINE+5]]: it is independent
    ! CHECK-SAME: line [[@LINE+5]]: it is independent
    !$acc kernels
    x = 3*y
    z = 1
    where (y > 4) x = 2*x
    forall (integer :: i = 1:size(z, 1), j = 1:size(z, 2), i > j) z(i, j) = i - j
    !$acc end kernels
  end subroutine

  subroutine overlaps(x)
    real :: x(:)
    !$acc kernels
    x(2:) = x(:size(x) - 1) + 1
    x = x - x(1)
    where (x > 3) x = x(size(x):1:-1)
    where (x > sum(x)/size(x)) x = 0
    !$acc end kernels
  end subroutine

  subroutine intrinsics(x, y, z)
    real :: x(:), y(:), z(:, :), total, inner, least
    integer :: many
    logical :: some
    ! CHECK: [[@LINE+2]]:5: applied
    ! CHECK-COUNT-5: it is independent
    !$acc kernels
    total = sum(x)
    inner = dot_product(x, y)
    least = minval(z, mask=z > 1)
    many = count(x > y)
    some = any(z == 7)
    !$acc end kernels
    print *, total, inner, least, many, some, maxval(z(:0, :))
  end subroutine

  subroutine loops(x, y)
    real :: x(:), y(:), worst, least, total
    integer :: i
    worst = 0; least = 99; total = 0
    ! CHECK: [[@LINE+3]]:5: applied
    ! CHECK: line [[@LINE+3]]: it is independent
    ! CHECK-SAME: line [[@LINE+6]]: runs in order{{.*}}'total'; a loop directive with 'reduction(+:total)' allows that
    !$acc kernels
    do i = 1, size(x)
      worst = max(worst, abs(x(i) - y(i)))
      if (y(i) < least) least = y(i)
    end do
    do i = 1, size(x)
      total = total + x(i)/3
    end do
    ! A maximum that the loop also reads is no reduction.
    ! CHECK-SAME: line [[@LINE+1]]: runs in order, since it carries 'worst'
    do i = 1, size(x)
      worst = max(worst, real(i))
      x(i) = worst
    end do
    !$acc end kernels
    print *, worst, least, total, x(9)
  end subroutine

  subroutine left_to_flang(z, w)
    real :: z(:, :)
    real, allocatable :: w(:)
    ! CHECK: [[@LINE+2]]:5: adjusted
    ! CHECK: flang's runtime does its Pack on one thread
    !$acc kernels
    w = pack(z, z > 500)
    !$acc end kernels
  end subroutine
end module

program array_syntax
  use statements
  implicit none
  real, allocatable :: x(:), y(:), z(:, :)
  integer :: i
  y = [(mod(i, 7), i = 1, 60000)]
  allocate (z(600, 300))
  call assignments(x, y, z)
  call intrinsics(x, y, z)
  call intrinsics(x(::2), y(60000:1:-2), z(::3, :))
  call overlaps(x)
  call overlaps(y(::3))
  print *, sum(x), sum(y)
  call loops(x, y)
  call left_to_flang(z, x)
  print *, size(x)
end program
