! A periodic box of air, of which each rank has a slab of rows.
module grid
  use mpi
  implicit none
  private
  public :: dp, nz, dt, slab, divide

  integer, parameter :: dp = kind(1d0)
  integer, parameter :: nz = 48
  !> Lengths are in cells, and times in steps of this size.
  real(dp), parameter :: dt = 0.4_dp

  type slab
    integer :: nx, ny, first_row, all_rows
    integer :: rank, south, north
  end type
contains
  type(slab) function divide(edge) result(own)
    integer, intent(in) :: edge
    integer :: ranks, error

    call mpi_comm_size(mpi_comm_world, ranks, error)
    call mpi_comm_rank(mpi_comm_world, own%rank, error)
    own%nx = edge
    own%all_rows = edge
    own%first_row = own%rank*edge/ranks + 1
    own%ny = (own%rank + 1)*edge/ranks - own%first_row + 1
    own%south = modulo(own%rank - 1, ranks)
    own%north = modulo(own%rank + 1, ranks)
  end function
end module
