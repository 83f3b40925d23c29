! A reduction into an array with gaps finds its elements, whether or not threads share the loop.
! RUN: same-as-flang %s
! RUN: pragmata explain %s 2>%t | FileCheck %s
! RUN: FileCheck %s --check-prefix=WARNING --implicit-check-not=warning: <%t
program strided
  implicit none
  integer, parameter :: n = 90000
  integer :: t(20), grid(2, 4), i
  real(8), allocatable :: u(:)
  t = [(i, i = 1, 20)]
  grid = 0
  call count(t(1:20:2))
  call count(t(20:1:-2))
  call count(grid(1, :))
  print *, t, grid

  allocate(u(10), source=0d0)
  ! The right-hand side goes by way of a temporary, and is an update all the same.
  ! CHECK: [[@LINE+1]]:3: applied
  !$acc parallel loop reduction(+:u)
  do i = 1, n
    u(:) = u(:) + half(i)
  end do
  print *, sum(u)
contains
  real(8) function half(i)
    integer :: i
    half = 0.5d0 * mod(i, 3)
  end function

  subroutine count(h)
    integer :: h(:), seen(9), i
    !$acc parallel loop reduction(+:h(2:4))
    do i = 1, n
      h(2 + mod(i, 3)) = h(2 + mod(i, 3)) + 1
    end do
    !$acc serial loop reduction(+:h)
    do i = 1, 9
      h(2) = h(2) + 1
    end do
    !$acc parallel
    !$acc loop seq reduction(+:h)
    do i = 1, 9
      h(3) = h(3) + i
    end do
    !$acc end parallel
    ! WARNING: [[@LINE+1]]:{{.*}} warning: 'h' is reduced by 'add', but is not only updated by it
    !$acc parallel loop reduction(+:h)
    do i = 1, 9
      h(4) = h(4) + i
      seen(i) = h(4)
    end do
    print *, seen
  end subroutine
end program
