! The cells around a slab, which belong to its neighbours or to its own far side.
module halo
  use grid
  use mpi
  implicit none
  private
  public :: exchange
contains
  subroutine exchange(own, field)
    type(slab), intent(in) :: own
    real(dp), intent(inout) :: field(0:, :, 0:)
    integer :: cells, error

    !$acc kernels
    field(0, :, :) = field(own%nx, :, :)
    field(own%nx + 1, :, :) = field(1, :, :)
    !$acc end kernels

    cells = size(field(:, :, 0))
    call mpi_sendrecv(field(:, :, own%ny), cells, mpi_double_precision, own%north, 0, &
                      field(:, :, 0), cells, mpi_double_precision, own%south, 0, &
                      mpi_comm_world, mpi_status_ignore, error)
    call mpi_sendrecv(field(:, :, 1), cells, mpi_double_precision, own%south, 1, &
                      field(:, :, own%ny + 1), cells, mpi_double_precision, own%north, 1, &
                      mpi_comm_world, mpi_status_ignore, error)
  end subroutine
end module
