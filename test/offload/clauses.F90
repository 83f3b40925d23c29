! Each data clause and directive, in Fortran.

! RUN: pragmata build %s --offload=vulkan,opencl,cuda -o %t
! DEVICE: checks-itself %d %s

#include "check.inc"

module tables
  use checks
  integer :: table(n) = 4, scratch(n), factor = 2
  integer, allocatable :: grown(:)
  !$acc declare copyin(table) create(factor, grown) device_resident(scratch)
contains
  integer function scaled(i)
    !$acc routine seq
    integer, intent(in) :: i
    scaled = factor * table(i) + grown(i)
  end function
end module

program clauses
  use tables
  use iso_c_binding
  implicit none
  integer, target :: a(n), b(n)
  integer :: i, j

  call structured
  call counts
  call updates
  call sections(b, 31, 50)
  call conditions(.false.)
  call absent(b, .false.)
  call implicit(b)
  call scalars
  call addresses
  call declared
  print '(a)', 'ok'
contains
  subroutine structured
    a = 1
    b = 0
    !$acc data copy(a)
    a = 50
    call add_on_device(a, 1)
    CHECK(all(a == 50))
    !$acc end data
    CHECK(all(a == 2) .and. .not. acc_is_present(a))

    !$acc data copyin(readonly: a) create(b)
    call add_on_device(a, 1)
    call add_on_device(b, 1)
    CHECK(sum_on_device(a) == 3 * n)
    !$acc end data
    CHECK(all(a == 2) .and. all(b == 0))

    b = 9
    !$acc data copyout(zero: a) create(zero: b)
    call add_on_device(a, 7)
    CHECK(all(a == 2) .and. sum_on_device(b) == 0)
    !$acc end data
    CHECK(all(a == 7) .and. all(b == 9))

    !$acc kernels copyin(a) copyout(b)
    b = a
    a = a + 1
    !$acc end kernels
    CHECK(all(a == 7) .and. all(b == 7))
  end subroutine

  subroutine counts
    a = 1
    !$acc enter data copyin(a)
    a = 50
    !$acc enter data copyin(a)
    !$acc data copy(a)
    call add_on_device(a, 1)
    !$acc end data
    !$acc exit data copyout(a)
    CHECK(all(a == 50) .and. acc_is_present(a))
    !$acc exit data copyout(a)
    CHECK(all(a == 2) .and. .not. acc_is_present(a))

    !$acc enter data copyin(a)
    !$acc enter data create(a)
    call add_on_device(a, 1)
    !$acc exit data delete(a) finalize
    CHECK(all(a == 2) .and. .not. acc_is_present(a))
  end subroutine

  subroutine updates
    a = 1
    !$acc update self(a) if_present
    !$acc data copyin(a)
    call add_on_device(a, 1)
    !$acc update self(a(11:15))
    CHECK(holds(a, 11, 15, 2, 1))
    !$acc update host(a(:15)) if(a(1) == 1)
    !$acc update host(a) if(a(1) == 1)
    CHECK(holds(a, 1, 15, 2, 1))
    a = 0
    !$acc update device(a(21:))
    CHECK(sum_on_device(a) == 40)
    !$acc end data
  end subroutine

  subroutine sections(p, first, last)
    integer :: p(*), first, last, grid(n, 0:3)
    p(:n) = 1
    !$acc data copy(p(first:last))
    CHECK(acc_is_present(p(first:last)) .and. .not. acc_is_present(p(:first - 1)))
    p(:n) = 5
    !$acc kernels
    p(first:last) = p(first:last) + 1
    !$acc end kernels
    !$acc end data
    CHECK(holds(p(:n), first, last, 2, 5))

    grid = 0
    !$acc data copyin(grid(:, 1:2))
    !$acc parallel loop collapse(2) present(grid(:, 1:2))
    do j = 1, 2
      do i = 1, n
        grid(i, j) = j
      end do
    end do
    !$acc update self(grid(4:7, 1:2))
    !$acc end data
    CHECK(all(grid(:, 0) == 0) .and. holds(grid(:, 1), 4, 7, 1, 0) .and. holds(grid(:, 2), 4, 7, 2, 0))
  end subroutine

  subroutine conditions(no)
    logical :: no
    a = 1
    !$acc enter data copyin(a) if(no)
    !$acc data copyin(a) if(no)
    CHECK(.not. acc_is_present(a))
    !$acc end data
    !$acc data copyin(a)
    !$acc kernels if(no)
    a = a + 10
    !$acc end kernels
    !$acc kernels self(.not. no)
    a = a + 10
    !$acc end kernels
    !$acc kernels self(no)
    a = a + 1
    !$acc end kernels
    CHECK(all(a == 21) .and. sum_on_device(a) == 2 * n)
    !$acc end data
  end subroutine

  subroutine absent(unused, is_used, left_out)
    integer :: unused(n)
    integer, optional :: left_out(:)
    logical :: is_used
    a = 1
    !$acc data copyin(a, left_out)
    !$acc parallel loop no_create(a, unused)
    do i = 1, n
      a(i) = a(i) + 1
      if (is_used) a(i) = unused(i)
      if (present(left_out)) a(i) = left_out(i)
    end do
    CHECK(all(a == 1) .and. sum_on_device(a) == 2 * n .and. .not. acc_is_present(unused))
    !$acc end data
  end subroutine

  subroutine implicit(p)
    integer :: p(:)
    a = 1
    p = 0
    !$acc data copyin(a)
    !$acc parallel loop
    do i = 1, n
      a(i) = a(i) + 1
      p(i) = a(i)
    end do
    !$acc parallel loop default(present)
    do i = 1, n
      a(i) = a(i) + 1
    end do
    CHECK(all(a == 1) .and. all(p == 2) .and. sum_on_device(a) == 3 * n)
    !$acc end data
  end subroutine

  subroutine scalars
    integer :: kept, total, own, copied
    kept = 1; total = 5; own = 3; copied = 4
    !$acc data copy(kept, total)
    !$acc serial
    kept = kept + own
    !$acc end serial
    !$acc parallel loop reduction(+:total)
    do i = 1, n
      total = total + kept
    end do
    CHECK(kept == 1 .and. total == 5 .and. own == 3)
    !$acc end data
    !$acc kernels
    copied = copied * 2
    !$acc end kernels
    CHECK(kept == 4 .and. total == 5 + 4 * n .and. copied == 8)
  end subroutine

  subroutine add_there(there)
    integer :: there(n)
    !$acc parallel loop deviceptr(there)
    do i = 1, n
      there(i) = there(i) + 1
    end do
  end subroutine

  subroutine addresses
    type(c_ptr) :: there, here
    a = 1
    !$acc data copy(a)
    !$acc host_data use_device(a, b) if_present
    there = c_loc(a)
    here = c_loc(b)
    call add_there(a)
    !$acc end host_data
    CHECK(c_associated(there, acc_deviceptr(a)) .and. .not. c_associated(there, c_loc(a)))
    CHECK(all(a == 1) .and. c_associated(here, c_loc(b)))
    !$acc end data
    CHECK(all(a == 2))
  end subroutine

  subroutine declared_locally(p)
    integer :: p(n)
    !$acc declare copy(p)
    call add_on_device(p, 1)
    CHECK(all(p == 8))
  end subroutine

  subroutine declared
    allocate(grown(n))
    CHECK(acc_is_present(table) .and. acc_is_present(grown))
    table = 100
    factor = 3
    grown = 1
    !$acc update device(factor, table(2:2), grown)
    factor = 0
    grown = 0
    !$acc parallel loop
    do i = 1, n
      scratch(i) = scaled(i)
    end do
    CHECK(sum_on_device(scratch) == 3 * (4 * 99 + 100) + n)
    deallocate(grown)
    a = 8
    call declared_locally(a)
    CHECK(all(a == 9) .and. .not. acc_is_present(a))
  end subroutine
end program
