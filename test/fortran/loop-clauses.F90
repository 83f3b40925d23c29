! Each loop clause under each compute construct.
! RUN: for construct in parallel kernels serial; do same-as-flang %s -DCOMPUTE=$construct; done
! RUN: pragmata explain %s -DCOMPUTE=parallel --strict | FileCheck %s
program loop_clauses
  implicit none
  integer, parameter :: m = 37, n = 53
  integer :: a(m, n), b(m, n), c(4, m, n), row(m), i, j, k, t, total

  b = reshape([(mod(7 * i, 101), i = 1, m * n)], shape(b))
  a = 0
  c = 0

  ! CHECK: applied: {{.*}}loop gang
  !$acc COMPUTE
  !$acc loop gang
  do j = 1, n
    do i = 1, m
      a(i, j) = a(i, j) + b(i, j) + j
    end do
  end do
  !$acc end COMPUTE
  call show('gang')

  !$acc COMPUTE loop gang(static: 3)
  do j = n, 1, -2
    a(:, j) = a(:, j) + 2 * b(:, j)
  end do
  call show('static')

  !$acc COMPUTE loop worker
  do j = 2, n, 3
    a(j / 2, j) = a(j / 2, j) + j
  end do
  call show('worker')

  ! CHECK: applied: {{.*}}loop vector
  ! CHECK: = {{.*}}vectorized
  !$acc COMPUTE loop vector
  do i = 1, m
    a(i, 5) = a(i, 5) + b(i, 7) * i
  end do
  call show('vector')

  !$acc COMPUTE loop gang
  do j = 1, n
    !$acc loop worker
    do i = 1, m
      !$acc loop vector
      do k = 1, 4
        c(k, i, j) = k * b(i, j) - j
      end do
    end do
  end do
  a = a + sum(c, 1)
  call show('levels')

  !$acc COMPUTE copy(a)
  !$acc loop gang
  do j = 1, n
    !$acc loop seq
    do i = 2, m
      a(i, j) = mod(a(i, j) + a(i - 1, j), 1000)
    end do
  end do
  !$acc end COMPUTE
  call show('seq')

  !$acc COMPUTE loop independent
  do j = 1, n
    a(1, mod(5 * j, n) + 1) = j
  end do
  call show('independent')

  ! CHECK: applied: {{.*}}loop auto
  ! CHECK: = {{.*}}gangs
  !$acc COMPUTE loop auto
  do j = 1, n
    a(2, j) = a(3, j) + b(2, j)
  end do
  ! CHECK: adjusted: {{.*}}loop auto
  ! CHECK: = {{.*}}in order{{.*}} at line [[@LINE+3]]
  !$acc COMPUTE loop auto
  do j = 2, n
    a(4, j) = a(4, j - 1) + b(4, j)
  end do
  call show('auto')

  !$acc COMPUTE loop collapse(2)
  do j = n, 2, -1
    do i = 3, m, 2
      a(i, j) = a(i, j) + i * j
    end do
  end do
  call show('collapse')

  !$acc COMPUTE loop tile(8, 5)
  do j = 1, n
    do i = 1, m
      a(i, j) = a(i, j) - b(m + 1 - i, j)
    end do
  end do
  !$acc COMPUTE loop tile(*, *)
  do j = 1, m
    do i = 1, m
      a(i, j) = a(i, j) + b(j, i)
    end do
  end do
  call show('tile')

  !$acc COMPUTE loop gang private(row, t)
  do j = 1, n
    t = j * j
    row = b(:, j) + t
    a(:, j) = a(:, j) + row(m:1:-1)
  end do
  call show('private')

  total = 5
  !$acc COMPUTE loop reduction(+: total)
  do j = 1, n
    total = total + a(7, j)
  end do
  print *, total

  !$acc COMPUTE loop device_type(nvidia) vector device_type(multicore) gang
  do j = 1, n
    a(9, j) = a(9, j) + 1
  end do
  !$acc COMPUTE loop gang
  do j = 5, 4
    a(1, 1) = -1
  end do
  call show('others')
contains
  subroutine show(clause)
    character(*), intent(in) :: clause
    integer :: p
    print *, clause, sum(int(a, 8) * reshape([(p, p = 1, m * n)], shape(a)))
  end subroutine
end program
