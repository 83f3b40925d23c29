! Consecutive array statements share a launch if each column depends only on the same column.
! RUN: same-as-flang %s
! RUN: mkdir %t.modules && pragmata-fc -O2 -S -emit-llvm -J %t.modules %s -o - | FileCheck %s
! RUN: pragmata explain %s | FileCheck %s --check-prefix=REPORT
module statements
  implicit none
  type field
    integer, allocatable :: values(:, :)
  end type
contains
  ! CHECK-LABEL: define {{.*}}Pinterior(
  ! CHECK-COUNT-1: call {{.*}}_fork
  ! CHECK-NOT: call {{.*}}_fork
  subroutine interior(a, b, m, n)
    integer :: a(m, n), b(m, n), m, n
    ! REPORT: the statement at line [[@LINE+3]] is fused into the loop at line [[@LINE+2]]
    !$acc kernels
    a(2:m - 1, 2:n - 1) = b(1:m - 2, 3:n) + 2*b(3:m, 1:n - 2)
    where (mod(b, 3) == 0) a = -a
    a(:, 3:) = a(:, 3:) + b(:, :n - 2)
    !$acc end kernels
  end subroutine

  ! The second statement runs a column behind.
  ! CHECK-LABEL: define {{.*}}Pshifted(
  ! CHECK-COUNT-1: call {{.*}}_fork
  ! CHECK-NOT: call {{.*}}_fork
  subroutine shifted(a, b, c, m, n)
    integer :: a(m, n), b(m, n), c(m, n), m, n
    !$acc kernels
    a = b + 1
    c(:, :n - 1) = a(m:1:-1, 2:)
    !$acc end kernels
  end subroutine

  ! CHECK-LABEL: define {{.*}}Ptwo_columns(
  ! CHECK-COUNT-2: call {{.*}}_fork
  subroutine two_columns(a, b, c, m, n)
    integer :: a(m, n), b(m, n), c(m, n), m, n
    !$acc kernels
    a = b + 1
    c(:, :n - 1) = a(:, 2:) - a(:, :n - 1)
    !$acc end kernels
  end subroutine

  ! CHECK-LABEL: define {{.*}}Preversed(
  ! CHECK-COUNT-2: call {{.*}}_fork
  subroutine reversed(a, b, c, m, n)
    integer :: a(m, n), b(m, n), c(m, n), m, n
    !$acc kernels
    a = b + c
    c = a(:, n:1:-1)
    !$acc end kernels
  end subroutine

  ! CHECK-LABEL: define {{.*}}Pone_element(
  ! CHECK-COUNT-2: call {{.*}}_fork
  subroutine one_element(a, b, c, m, n)
    integer :: a(m, n), b(m, n), c(m, n), m, n
    !$acc kernels
    a = b + c
    c = a + a(m, n)
    !$acc end kernels
  end subroutine

  ! The first statement writes a bound of the second.
  subroutine bound(a, b, c, m, n)
    integer :: a(m, n), b(m, n), c(m, n), m, n
    !$acc kernels
    a = modulo(b, n)
    c(:, :a(m, n)) = a(:, :a(m, n))
    !$acc end kernels
  end subroutine

  subroutine pointers(a, b)
    integer, pointer :: a(:, :), b(:, :)
    !$acc kernels
    a = a + 1
    b = 2*b
    !$acc end kernels
  end subroutine

  subroutine components(f, g)
    type(field) :: f, g
    !$acc kernels
    f%values(:, :) = g%values + 1
    g%values(:, :) = modulo(f%values*g%values, 1000)
    !$acc end kernels
  end subroutine
end module

program fusion
  use statements
  implicit none
  integer, parameter :: sizes(2, 5) = reshape([1, 1, 5, 2, 2, 5, 7, 9, 301, 211], [2, 5])
  integer, allocatable, target :: a(:, :), b(:, :), c(:, :)
  integer, pointer :: p(:, :), q(:, :)
  type(field) :: f, g
  integer :: m, n, i, k

  do k = 1, size(sizes, 2)
    m = sizes(1, k)
    n = sizes(2, k)
    b = reshape([(mod(7*i, 101), i=1, m*n)], [m, n])
    a = b/2
    c = b/3
    call interior(a, b, m, n)
    call show
    call shifted(a, b, c, m, n)
    call show
    call two_columns(a, b, c, m, n)
    call show
    call reversed(a, b, c, m, n)
    call show
    call one_element(a, b, c, m, n)
    call show
    call bound(a, b, c, m, n)
    call show
    p => a(:, 2:)
    q => a(:, :n - 1)
    call pointers(p, q)
    call show
    f = field(a)
    g = field(b)
    call components(f, g)
    a = f%values
    c = g%values
    call show
  end do
contains
  subroutine show
    print *, (sum(reshape(merge(a, c, i == 1), [m*n])*weights()), i=1, 2)
  end subroutine

  function weights()
    integer(8) :: weights(m*n)
    integer :: at
    weights = [(at, at=1, m*n)]
  end function
end program
