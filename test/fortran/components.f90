! Components and pointers in clauses, and arrays behind other arrays' descriptors.
! RUN: same-as-flang %s
! RUN: pragmata explain %s | FileCheck %s
module meshes
  implicit none
  integer, parameter :: n = 200, m = 20000
  type scratch
    real(8) :: w(n) = 0, shifted(-1:1) = 0, s = 0
  end type
  type tile
    integer, allocatable :: new(:, :), old(:, :)
  end type
  type level
    type(tile) :: tiles(3)
  end type
  type(tile), allocatable :: tiles(:)
contains
  real(8) function s_of(whole)
    type(scratch), intent(in) :: whole
    s_of = whole%s
  end function

  subroutine advance(t, rows)
    integer :: t, rows, i, j
    ! CHECK: [[@LINE+2]]:5: applied
    ! CHECK: it is independent
    !$acc kernels
    do j = 1, rows
      do i = 1, n
        tiles(t)%new(i, j) = tiles(t)%old(i, j) + j
      end do
    end do
    !$acc end kernels
    ! Here the arrays change under the loop.
    ! CHECK: [[@LINE+2]]:5: applied
    ! CHECK: runs in order
    !$acc kernels
    do j = 1, min(rows, 3)
      tiles(t)%old = tiles(t)%new(:n - j, :) + tiles(t)%old(1, 1)
    end do
    !$acc end kernels
  end subroutine
end module

program components
  use meshes
  implicit none
  type(scratch) :: g, several(3)
  type(level) :: fine
  real(8), pointer :: p(:)
  real(8) :: r(m)
  integer :: places(n), i, j
  places = [(n + 1 - i, i = 1, n)]

  call advance(100000, 0)
  allocate (tiles(2))
  allocate (tiles(2)%new(n, 900), tiles(2)%old(n, 900), source=1)
  call advance(1, 0)
  call advance(2, 900)
  print *, sum(tiles(2)%new), sum(tiles(2)%old)

  allocate (fine%tiles(2)%new(3, 3))
  !$acc serial
  fine%tiles(2)%new(:, :) = 6
  !$acc end serial
  print *, sum(fine%tiles(2)%new)

  ! Lanes must not share the gang's copy.
  !$acc parallel loop gang vector firstprivate(g)
  do j = 1, m
    do i = 1, n
      g%w(places(i)) = j
    end do
    r(j) = sum(g%w)
  end do
  print *, sum(r)
  ! CHECK: applied: !$acc parallel loop private(g%w, g%shifted)
  !$acc parallel loop private(g%w, g%shifted)
  do j = 1, m
    g%w = j
    g%shifted = [1, 2, 3]
    g%w(places(3)) = g%shifted(-1)
    r(j) = g%w(2) + sum(g%w)
  end do
  print *, sum(r)

  allocate (p(3), source=0d0)
  g%w = 1; g%shifted = 1
  ! CHECK: applied: !$acc parallel loop reduction(+: g%w(2:4), g%shifted, p)
  !$acc parallel loop reduction(+: g%w(2:4), g%shifted, p)
  do j = 1, 100*m
    g%w(mod(j, 3) + 2) = g%w(mod(j, 3) + 2) + 1
    g%shifted(mod(j, 3) - 1) = g%shifted(mod(j, 3) - 1) + 2
    p(mod(j, 3) + 1) = p(mod(j, 3) + 1) + 3
  end do
  print *, g%w(:5), g%shifted, p

  ! CHECK: no copy can be made of 'several(1:3)%s'
  !$acc parallel loop reduction(+: several(1:3)%s)
  do j = 1, m
    several(mod(j, 3) + 1)%s = several(mod(j, 3) + 1)%s + 1
  end do
  ! CHECK: no copy can be made of 'g%s'
  !$acc parallel loop private(g%s)
  do j = 1, m
    g%s = j
    r(j) = s_of(g)
  end do
  ! CHECK: the private pointer 'p' keeps its shared target
  !$acc parallel loop private(p)
  do j = 1, m
    p(mod(j, 3) + 1) = j
    r(j) = r(j) + p(mod(j, 3) + 1)
  end do
  print *, several%s, sum(r)
end program
