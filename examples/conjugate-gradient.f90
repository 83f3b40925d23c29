! Solves Poisson's equation on a square by conjugate gradients, with the matrix in compressed rows.
! The arguments are the points along an edge, and the most steps.
!
! RUN: same-as-flang %s
! RUN: pragmata explain %s --strict | FileCheck %s
! CHECK-COUNT-3: vectorized
! DEVICE: pragmata run %s --device %d -- 12 5 | diff - <(pragmata run %s -- 12 5)
module sparse
  implicit none
  integer, parameter :: dp = kind(1d0)

  type :: matrix
    integer, allocatable :: starts(:), columns(:)
    real(dp), allocatable :: values(:)
  end type
contains
  ! The five-point Laplacian on n by n points.
  function laplacian(n) result(a)
    integer, intent(in) :: n
    type(matrix) :: a
    integer :: i, j, row, next

    allocate(a%starts(n * n + 1), a%columns(5 * n * n), a%values(5 * n * n))
    next = 1
    do j = 1, n
      do i = 1, n
        row = (j - 1) * n + i
        a%starts(row) = next
        if (j > 1) call add(row - n, -1)
        if (i > 1) call add(row - 1, -1)
        call add(row, 4)
        if (i < n) call add(row + 1, -1)
        if (j < n) call add(row + n, -1)
      end do
    end do
    a%starts(n * n + 1) = next
  contains
    subroutine add(column, value)
      integer, intent(in) :: column, value
      a%columns(next) = column
      a%values(next) = value
      next = next + 1
    end subroutine
  end function

  ! y = a x
  subroutine multiply(a, x, y)
    type(matrix), intent(in) :: a
    real(dp), intent(in) :: x(:)
    real(dp), intent(out) :: y(:)
    real(dp) :: total
    integer :: i, k

    !$acc parallel loop gang private(total) present(x, y)
    do i = 1, size(y)
      total = 0
      do k = a%starts(i), a%starts(i + 1) - 1
        total = total + a%values(k) * x(a%columns(k))
      end do
      y(i) = total
    end do
  end subroutine

  real(dp) function dot(x, y) result(total)
    real(dp), intent(in) :: x(:), y(:)
    integer :: i

    total = 0
    !$acc parallel loop gang vector reduction(+: total) present(x, y)
    do i = 1, size(x)
      total = total + x(i) * y(i)
    end do
  end function

  subroutine solve(a, b, x, most, steps)
    type(matrix), intent(in) :: a
    real(dp), intent(in) :: b(:)
    real(dp), intent(out) :: x(:)
    integer, intent(in) :: most
    integer, intent(out) :: steps
    real(dp), allocatable :: r(:), p(:), ap(:)
    real(dp) :: alpha, beta, old, new, goal
    integer :: i

    x = 0
    r = b
    p = b
    allocate(ap, mold=b)
    !$acc data copyin(a%starts, a%columns, a%values, r, p) create(ap) copy(x)
    old = dot(r, r)
    goal = 1e-16_dp * old
    steps = 0
    do while (old > goal .and. steps < most)
      call multiply(a, p, ap)
      alpha = old / dot(p, ap)
      !$acc parallel loop gang vector
      do i = 1, size(x)
        x(i) = x(i) + alpha * p(i)
        r(i) = r(i) - alpha * ap(i)
      end do
      new = dot(r, r)
      beta = new / old
      !$acc parallel loop gang vector
      do i = 1, size(x)
        p(i) = r(i) + beta * p(i)
      end do
      old = new
      steps = steps + 1
    end do
    !$acc end data
  end subroutine
end module

program poisson
  use sparse
  implicit none
  real(dp), allocatable :: b(:), x(:)
  integer :: n, steps

  n = argument(1, 100)
  allocate(b(n * n), x(n * n))
  b = 1.0_dp / (n + 1)**2
  call solve(laplacian(n), b, x, argument(2, 10000), steps)
  print '(a, i0)', 'steps: ', steps
  print '(a, f8.6)', 'peak: ', maxval(x)
contains
  integer function argument(position, default)
    integer, intent(in) :: position, default
    character(20) :: text
    call get_command_argument(position, text)
    argument = default
    if (text /= '') read (text, *) argument
  end function
end program
