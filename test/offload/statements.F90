! COMMON blocks, array assignments and intrinsics for which flang would call its library.

! RUN: pragmata build %s --offload=vulkan,opencl,cuda -o %t && ACC_DEVICE_TYPE=host %t shared | grep -x ok
! DEVICE: checks-itself %d %s
! DEVICE: pragmata build %s --offload=%d -o %t && exits 1 %t wrong shape 2>&1 | grep 'statements.F90:.*would have to allocate'

#include "check.inc"

program statements
  use checks
  implicit none
  integer :: i

  if (command_argument_count() == 0) call members
  call assignments(merge(3, 4, command_argument_count() == 2))
  call intrinsics
  call localities
  i = 1
  call add_to(i)
  call add_to
  CHECK(i == 56)
  print '(a)', 'ok'
contains
  subroutine localities
    integer :: a(n), own(2), first, j
    first = 3
    !$acc serial
    do concurrent (j = 1:n) local(own) local_init(first) shared(a)
      own = j
      a(j) = own(2) + first
    end do
    !$acc end serial
    CHECK(all(a == [(j + 3, j = 1, n)]))
    own = 2
    !$acc kernels
    do concurrent (j = 1:n) local_init(own)
      own(mod(j, 2) + 1) = j
      a(j) = sum(own)
    end do
    !$acc end kernels
    CHECK(all(a == [(j + 2, j = 1, n)]))
  end subroutine

  subroutine members
    type pair
      integer :: x(n), between(10), y(n)
    end type
    type(pair) :: p
    integer :: first(n), second(n), third(n)
    common /block/ first, second, third
    p%x = 1
    first = 1
    second = 10
    !$acc enter data copyin(p%x, first)
    !$acc enter data create(p%y)
    first = 0
    !$acc parallel loop
    do i = 1, n
      p%y(i) = 2 * p%x(i)
      third(i) = first(i) + second(i)
    end do
    !$acc exit data copyout(p%y) delete(p%x, first)
    CHECK(all(p%y == 2) .and. all(third == 11))
  end subroutine

  subroutine assignments(columns)
    integer :: columns
    integer, allocatable :: a(:, :), b(:, :), one
    integer, pointer :: there(:, :)
    allocate(a(3, 4), b(3, columns), one, there(3, 4))
    a = reshape([(i, i = 1, 12)], [3, 4])
    !$acc data copy(there)
    !$acc kernels
    b = 2 * a
    a(:, 1) = a(:, columns)
    a(2:, :) = a(:2, :)
    one = a(3, 1)
    !$acc end kernels
    !$acc host_data use_device(there)
    call add_there(there)
    !$acc end host_data
    !$acc end data
    CHECK(sum(b) == 156 .and. all(a(:, 1) == [10, 10, 11]) .and. all(a(:, 2) == [4, 4, 5]) .and. one == 11)
    CHECK(all(there == 7))
  end subroutine

  subroutine add_there(there)
    integer :: there(:, :)
    !$acc kernels deviceptr(there)
    there = 7
    !$acc end kernels
  end subroutine

  subroutine add_to(total)
    integer, optional :: total
    integer :: k
    !$acc parallel copy(total) num_gangs(8)
    !$acc loop gang reduction(+:total)
    do k = 1, 10
      if (present(total)) total = total + k
    end do
    !$acc end parallel
  end subroutine

  subroutine intrinsics
    real(8) :: x(4) = [-1.5d0, 2.5d0, 1d30, -1d30], v(2, 4), norms(4)
    complex(8) :: powers(4)
    integer :: cut(4), down(4)
    v = reshape([3d0, 4d0, 0d0, 0d0, 3d200, -4d200, 0d0, -2d0], [2, 4])
    !$acc parallel loop
    do i = 1, 4
      cut(i) = int(x(i))
      down(i) = floor(x(i))
      norms(i) = norm2(v(:, i))
      powers(i) = (0d0, 2d0)**(i - 2)
    end do
    CHECK(all(cut == [-1, 2, huge(1), -huge(1) - 1]) .and. all(down(:2) == [-2, 2]))
    CHECK(all(abs(norms - [5d0, 0d0, 5d200, 2d0]) <= 1d-15 * norms))
    v(1, 1) = huge(v)
    !$acc serial copyout(norms)
    v(1, 1) = 2 * v(1, 1)
    norms = norm2(v(:, 1))
    !$acc end serial
    CHECK(all(norms > huge(v)))
    CHECK(all(abs(powers - [(0d0, -0.5d0), (1d0, 0d0), (0d0, 2d0), (-4d0, 0d0)]) < 1d-15))
  end subroutine
end program
