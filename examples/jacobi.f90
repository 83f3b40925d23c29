! Solves Laplace's equation on a square plate whose top edge is hot, by Jacobi's method.
! The arguments are the points along an edge, and the most sweeps.
!
! RUN: same-as-flang %s
! RUN: pragmata explain %s --strict | FileCheck %s
! CHECK-COUNT-2: vectorized
!
! On a device, only the residual moves in each sweep.
! DEVICE: pragmata-fc -O2 --offload=vulkan,opencl,cuda %s -o %t
! DEVICE: PRAGMATA_LOG=info %t 20 50 2> %t.log | diff - <(ACC_DEVICE_TYPE=host %t 20 50)
! DEVICE: grep -o '[0-9]* bytes' %t.log | sort -n | uniq -c | xargs | grep -x '100 8 bytes 2 3872 bytes'
program jacobi
  implicit none
  integer, parameter :: dp = kind(1d0)
  real(dp), parameter :: tolerance = 1e-3_dp
  real(dp), allocatable :: t(:, :), new(:, :)
  real(dp) :: change
  integer :: n, most, sweep, i, j

  n = argument(1, 100)
  most = argument(2, 10000)
  allocate(t(0:n + 1, 0:n + 1), new(n, n))
  t = 0
  t(:, n + 1) = 100

  !$acc data copy(t) create(new)
  do sweep = 1, most
    change = 0
    !$acc parallel loop gang reduction(max: change)
    do j = 1, n
      !$acc loop vector reduction(max: change)
      do i = 1, n
        new(i, j) = 0.25_dp * (t(i - 1, j) + t(i + 1, j) + t(i, j - 1) + t(i, j + 1))
        change = max(change, abs(new(i, j) - t(i, j)))
      end do
    end do

    !$acc parallel loop gang
    do j = 1, n
      !$acc loop vector
      do i = 1, n
        t(i, j) = new(i, j)
      end do
    end do
    if (change < tolerance) exit
  end do
  !$acc end data

  print '(a, i0)', 'sweeps: ', min(sweep, most)
  print '(a, f0.6)', 'mean temperature: ', sum(t(1:n, 1:n)) / n**2
contains
  integer function argument(position, default)
    integer, intent(in) :: position, default
    character(20) :: text
    call get_command_argument(position, text)
    argument = default
    if (text /= '') read (text, *) argument
  end function
end program
