! Each kind of variable, shared and in clauses.
! RUN: same-as-flang %s
! RUN: pragmata explain %s --strict | not grep 'in order'
module cells
  implicit none
  type :: cell
    real(8) :: mass
    integer :: tags(3)
  end type
  type :: mesh
    integer :: n
    type(cell), allocatable :: cells(:)
    real(8), allocatable :: flux(:, :)
  end type
  real(8) :: gain = 2
  real(8), allocatable :: table(:)
  !$acc declare create(table)
contains
  subroutine assumed_shape(a, b)
    real(8), intent(inout) :: a(:, 0:)
    real(8), intent(in) :: b(:)
    integer :: i, j
    !$acc parallel loop collapse(2) copy(a(:, 0:1)) copyin(b(1:size(a, 1)))
    do j = 0, ubound(a, 2)
      do i = 1, size(a, 1)
        a(i, j) = a(i, j) + gain * b(i) + j
      end do
    end do
  end subroutine

  subroutine automatic(n, a)
    integer, intent(in) :: n
    real(8), intent(inout) :: a(n, *)
    real(8) :: work(-1:n - 2), sums(n)
    integer :: i, j
    sums = 1
    !$acc parallel loop gang private(work) reduction(+: sums)
    do j = 1, 6
      do i = 1, n
        work(i - 2) = a(i, j)
      end do
      do i = 1, n
        a(i, j) = work(n - 1 - i) + lbound(work, 1)
        sums(i) = sums(i) + work(i - 2)
      end do
    end do
    print *, sums
  end subroutine

  subroutine derived(grid)
    type(mesh), intent(inout) :: grid
    type(cell) :: own
    integer :: i
    !$acc parallel loop private(own) copy(grid, grid%cells, grid%flux)
    do i = 1, grid%n
      own = cell(i * 0.5d0, [i, 2 * i, 3 * i])
      own%tags(2) = own%tags(1) + own%tags(3)
      grid%cells(i) = own
      grid%flux(:, i) = own%mass
    end do
    !$acc kernels
    do i = 1, grid%n
      grid%flux(2, i) = grid%flux(1, i) + grid%cells(i)%tags(2)
    end do
    !$acc end kernels
  end subroutine
end module

program variables
  use cells
  implicit none
  real(8), allocatable, target :: a(:, :), scratch(:), bins(:)
  real(8), pointer :: view(:)
  real(8) :: offsets(3)
  type(mesh) :: grid
  character(5) :: words(9)
  integer :: i, j, base
  common /shared/ base

  allocate(a(8, 6), scratch(0:7), table(8), bins(-2:2))
  a = reshape([(i, i = 1, 48)], shape(a))
  table = [(i * i, i = 1, 8)]
  call assumed_shape(a, table)
  call assumed_shape(a(7:1:-2, ::2), table(::2))
  call automatic(8, a)
  print *, a

  offsets = [1, 2, 3]
  base = 4
  !$acc parallel firstprivate(offsets) private(scratch)
  offsets(2) = 20
  !$acc loop gang
  do j = 1, 6
    scratch(:) = a(:, j)
    a(:, j) = scratch(7:0:-1) + offsets(2) + offsets(3) + base
  end do
  !$acc end parallel
  print *, a

  view => a(3, :)
  bins = 0
  !$acc parallel loop reduction(+: bins)
  do j = 1, size(view)
    view(j) = view(j) + 1
    bins(mod(j, 5) - 2) = bins(mod(j, 5) - 2) + view(j)
  end do
  print *, bins, a(3, :)

  grid%n = 11
  allocate(grid%cells(11), grid%flux(2, 11))
  call derived(grid)
  print *, grid%flux, grid%cells(7)

  !$acc parallel loop
  do i = 1, 9
    words(i) = 'no. ' // achar(48 + i)
  end do
  print *, words
end program
