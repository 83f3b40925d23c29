! Any loop gets lanes, over arrays of any kind. A strided argument takes the nest's other version.
! RUN: same-as-flang %s
! RUN: pragmata explain %s --cpu x86-64-v3 --target x86_64-linux-gnu | FileCheck %s
! RUN: mkdir %t.modules && pragmata build %s -J %t.modules --emit llvm-dialect -o %t.mlir 2>&1 | count 0 && mlir-opt %t.mlir -o /dev/null
module physics
  implicit none
  type state
    real(8), allocatable :: heat(:, :)
    real(8), pointer :: source(:, :)
  end type
  type cell
    real :: mass, speed
  end type
contains
  pure real(8) function damped(x)
    !$acc routine seq
    real(8), intent(in) :: x
    damped = merge(x/2, x, x > 9)
  end function

  subroutine descend(flux, air)
    real(8) :: flux(0:, :), work(size(flux, 2))
    type(state) :: air
    integer :: col, lev
    ! CHECK: [[@LINE+2]]:5: applied
    ! CHECK: vector: vectorized
    !$acc parallel loop gang vector private(work)
    do col = 1, ubound(flux, 1)
      work(1) = air%heat(col, 1)
      do lev = 2, size(flux, 2)
        work(lev) = damped(work(lev - 1)) + air%source(col, lev)
        flux(col, lev) = flux(col, lev - 1) + work(lev)
      end do
    end do
  end subroutine

  subroutine unasked(flux, step)
    real(8) :: flux(:, :), step
    integer :: col, lev
    ! CHECK: [[@LINE+2]]:5: applied
    ! CHECK: implied vector: vectorized
    !$acc parallel loop
    do col = 1, size(flux, 1)
      do lev = 2, size(flux, 2)
        flux(col, lev) = flux(col, lev) + flux(col, lev - 1)/4
      end do
    end do
    ! Its lanes would need gathers.
    ! CHECK: [[@LINE+2]]:5: applied
    ! CHECK-NOT: vectorized
    !$acc parallel loop reduction(min: step)
    do lev = 1, size(flux, 2)
      ! CHECK: [[@LINE+2]]:7: applied
      ! CHECK: implied vector: vectorized
      !$acc loop reduction(min: step)
      do col = 1, size(flux, 1)
        step = min(step, 1/sqrt(flux(col, lev)), 1/flux(col, lev))
      end do
    end do
  end subroutine

  subroutine records(cells, turn)
    type(cell) :: cells(:)
    complex :: turn
    integer :: i, j
    ! CHECK: [[@LINE+2]]:5: applied
    ! CHECK: vector: vectorized
    !$acc parallel loop gang vector
    do i = 1, size(cells)
      do j = 1, size(cells)
        cells(i)%speed = cells(i)%speed/2 + cells(j)%mass
      end do
    end do
    ! Lanes must not share the partial product.
    !$acc parallel loop gang vector reduction(*: turn)
    do i = 1, size(cells)
      do j = 1, mod(i, 3)
        turn = turn*(0, 1)
      end do
    end do
  end subroutine
end module

program columns
  use physics
  implicit none
  type(state) :: air
  type(cell) :: cells(203)
  real(8), target :: flux(0:700, 30), source(1400, 30)
  real(8) :: step = 9
  complex :: turn = (1, 2)
  integer :: i
  source = reshape([(mod(i, 11), i = 1, size(source))], shape(source))
  air%heat = source(:700, :) + 1
  flux = 1
  air%source => source(:700, :)
  call descend(flux, air)
  call descend(flux(::2, 30:1:-1), air)
  air%source => source(::2, :)
  call descend(flux(3:, :), air)
  call unasked(flux, step)
  call unasked(flux(700:0:-3, :), step)
  cells = [(cell(mod(i, 5), i), i = 1, size(cells))]
  call records(cells, turn)
  call records(cells(::2), turn)
  print *, sum(int(1000*flux, 8)), step, cells%speed, turn
end program
