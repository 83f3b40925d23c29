! `--auto` takes DO loops, assignments to matrices and DO CONCURRENT, and leaves hinted loops alone.
! RUN: flang -w -ffp-contract=off %s -o %t.plain && %t.plain > %t.expected
! RUN: on-any-threads %s --auto | diff %t.expected -
! RUN: pragmata-fc -O2 -march=haswell --auto --strict --report -c %s -o %t.o 2>&1 | FileCheck %s
program automatic
  implicit none
  real(8), allocatable :: a(:, :), b(:, :), c(:, :)
  integer :: n, i, j
  do n = 5, 145, 70
    allocate (a(n, n), b(n, n), c(n, n))
    ! CHECK: automatic.f90:[[@LINE+1]]:5: applied: do concurrent
    do concurrent (i = 1:n, j = 1:n)
      a(i, j) = mod(i*j, 17)/19d0
    end do
    ! CHECK: automatic.f90:[[@LINE+2]]:5: applied: --auto
    ! CHECK: gangs share it
    b = a/3 + 1
    ! CHECK-NOT: automatic.f90:[[@LINE+1]]:
    a = a/maxval(a)
    ! CHECK: automatic.f90:[[@LINE+1]]:5: applied: --auto
    c = 0
    call multiply(c, a, b)
    call multiply(c(::2, ::2), a(::2, :), b(:, ::2))
    call accumulate(c)
    print '(3z17)', c(n, n), c(2, n), c(n/2, 3)
    print *, greatest(c)
    deallocate (a, b, c)
  end do
contains
  subroutine multiply(c, a, b)
    real(8) :: c(:, :), a(:, :), b(:, :)
    integer :: i, j, k
    ! CHECK: automatic.f90:[[@LINE+2]]:5: applied: --auto
    ! CHECK: !$pragmata loop on(i) split(
    do i = 1, size(c, 1)
      do j = 1, size(c, 2)
        do k = 1, size(a, 2)
          c(i, j) = c(i, j) + a(i, k)*b(k, j)
        end do
      end do
    end do
    print *, i, j, k
  end subroutine

  ! Under a written `kernels`, this maximum would drop the NaN.
  real(8) function greatest(c)
    real(8) :: c(:, :)
    integer :: i, j
    c(size(c, 1), size(c, 2)) = transfer(-1_8, 1d0)
    greatest = 0
    do j = 1, size(c, 2)
      do i = 1, size(c, 1)
        greatest = max(greatest, c(i, j))
      end do
    end do
  end function

  subroutine accumulate(c)
    real(8) :: c(:, :)
    integer :: i, j
    ! CHECK: automatic.f90:[[@LINE+2]]:5: applied: !$pragmata loop unroll(2)
    ! CHECK-NOT: --auto
    !$pragmata loop unroll(2)
    do j = 2, size(c, 2)
      do i = 1, size(c, 1)
        c(i, j) = c(i, j) + c(i, j - 1)
      end do
    end do
  end subroutine
end program
