! OpenACC's runtime routines where the host is the only device, and so memory is shared.
! They are external, so that openacc_lib.h can declare them too. An ENTRY is a routine with the same body.

module pragmata_host
  use iso_c_binding
  use openacc, only: acc_async_default, acc_async_noval, acc_async_sync, acc_device_current, &
    acc_device_default, acc_device_host, acc_property_driver, acc_property_name, &
    acc_property_shared_memory_support, acc_property_vendor
  implicit none

  ! It is that of openacc.h.
  integer(c_int), bind(c, name='pragmata_default_queue') :: default_queue = acc_async_noval

  interface
    type(c_ptr) function malloc(bytes) bind(c)
      import
      integer(c_size_t), value :: bytes
    end function
    subroutine free(address) bind(c)
      import
      type(c_ptr), value :: address
    end subroutine
    type(c_ptr) function memmove(to, from, bytes) bind(c)
      import
      type(c_ptr), value :: to, from
      integer(c_size_t), value :: bytes
    end function
  end interface

contains

  pure logical function is_host(dev_type)
    integer, intent(in) :: dev_type
    is_host = dev_type == acc_device_current .or. dev_type == acc_device_default .or. &
      dev_type == acc_device_host
  end function

  ! The current device needs no number.
  pure logical function exists(dev_num, dev_type)
    integer, intent(in) :: dev_num, dev_type
    exists = dev_type == acc_device_current .or. (dev_num == 0 .and. is_host(dev_type))
  end function

  subroutine move(to, from, bytes)
    type(c_ptr), intent(in) :: to, from
    integer(c_size_t), intent(in) :: bytes
    type(c_ptr) :: same
    if (bytes > 0) same = memmove(to, from, bytes)
  end subroutine
end module

! Devices.

integer function acc_get_num_devices(dev_type)
  use pragmata_host
  integer :: dev_type
  acc_get_num_devices = merge(1, 0, is_host(dev_type))
end function

integer function acc_get_device_type()
  use pragmata_host
  acc_get_device_type = acc_device_host
end function

integer function acc_get_device_num(dev_type)
  use pragmata_host
  integer :: dev_type
  acc_get_device_num = merge(0, -1, is_host(dev_type))
end function

logical function acc_on_device(dev_type)
  use pragmata_host
  integer :: dev_type
  acc_on_device = dev_type == acc_device_host
end function

subroutine acc_init(dev_type)
  use pragmata_host
  integer :: dev_num, dev_type
entry acc_set_device_type(dev_type)
entry acc_shutdown(dev_type)
entry acc_init_device(dev_num, dev_type)
entry acc_shutdown_device(dev_num, dev_type)
entry acc_set_device_num(dev_num, dev_type)
  if (.not. is_host(dev_type) .and. dev_type /= 0) &
    error stop 'acc_error_device_type_unavailable: the host is the only device'
end subroutine

integer(8) function acc_get_property(dev_num, dev_type, property)
  use pragmata_host
  integer :: dev_num, dev_type, property
  acc_get_property = merge(1, 0, exists(dev_num, dev_type) .and. &
    property == acc_property_shared_memory_support)
end function

subroutine acc_get_property_string(dev_num, dev_type, property, string)
  use pragmata_host
  integer :: dev_num, dev_type, property
  character(*) :: string
  string = ''
  if (.not. exists(dev_num, dev_type)) return
  if (property == acc_property_name) string = 'host'
  if (property == acc_property_vendor .or. property == acc_property_driver) string = 'Pragmata'
end subroutine

! Each construct has ended before the program goes on, and no data moves. No argument matters.

subroutine acc_wait()
entry acc_wait_device()
entry acc_wait_async()
entry acc_wait_device_async()
entry acc_wait_all()
entry acc_wait_all_device()
entry acc_wait_all_async()
entry acc_wait_all_device_async()
entry acc_async_wait()
entry acc_async_wait_all()
entry pragmata_map4()
entry pragmata_map8()
entry acc_unmap_data()
entry pragmata_copyin()
entry pragmata_copyin4()
entry pragmata_copyin8()
entry pragmata_qcopyin()
entry pragmata_qcopyin4()
entry pragmata_qcopyin8()
entry pragmata_create()
entry pragmata_create4()
entry pragmata_create8()
entry pragmata_qcreate()
entry pragmata_qcreate4()
entry pragmata_qcreate8()
entry pragmata_copyout()
entry pragmata_copyout4()
entry pragmata_copyout8()
entry pragmata_qcopyout()
entry pragmata_qcopyout4()
entry pragmata_qcopyout8()
entry pragmata_copyout_finalize()
entry pragmata_copyout_finalize4()
entry pragmata_copyout_finalize8()
entry pragmata_qcopyout_finalize()
entry pragmata_qcopyout_finalize4()
entry pragmata_qcopyout_finalize8()
entry pragmata_delete()
entry pragmata_delete4()
entry pragmata_delete8()
entry pragmata_qdelete()
entry pragmata_qdelete4()
entry pragmata_qdelete8()
entry pragmata_delete_finalize()
entry pragmata_delete_finalize4()
entry pragmata_delete_finalize8()
entry pragmata_qdelete_finalize()
entry pragmata_qdelete_finalize4()
entry pragmata_qdelete_finalize8()
entry pragmata_update_device()
entry pragmata_update_device4()
entry pragmata_update_device8()
entry pragmata_qupdate_device()
entry pragmata_qupdate_device4()
entry pragmata_qupdate_device8()
entry pragmata_update_self()
entry pragmata_update_self4()
entry pragmata_update_self8()
entry pragmata_qupdate_self()
entry pragmata_qupdate_self4()
entry pragmata_qupdate_self8()
entry pragmata_attach()
entry pragmata_qattach()
entry pragmata_detach()
entry pragmata_qdetach()
entry pragmata_detach_finalize()
entry pragmata_qdetach_finalize()
end subroutine

logical function acc_async_test()
  logical :: acc_async_test_device, acc_async_test_all, acc_async_test_all_device
  logical :: pragmata_is_present, pragmata_is_present4, pragmata_is_present8
entry acc_async_test_device()
entry acc_async_test_all()
entry acc_async_test_all_device()
entry pragmata_is_present()
entry pragmata_is_present4()
entry pragmata_is_present8()
  acc_async_test = .true.
end function

! Every queue is done, so this is the first that is one.
integer function acc_wait_any(count, wait_arg)
  use pragmata_host
  integer :: count, wait_arg(count), dev_num, acc_wait_any_device, at
entry acc_wait_any_device(count, wait_arg, dev_num)
  acc_wait_any = -1
  do at = count, 1, -1
    if (wait_arg(at) /= acc_async_sync) acc_wait_any = at
  end do
end function

integer function acc_get_default_async()
  use pragmata_host
  acc_get_default_async = default_queue
end function

subroutine acc_set_default_async(async_arg)
  use pragmata_host
  integer :: async_arg
  default_queue = merge(acc_async_noval, async_arg, async_arg == acc_async_default)
end subroutine

! What the directive `set default_async` calls.
subroutine pragmata_set_default_async(async_arg)
  integer(8), value :: async_arg
  call acc_set_default_async(int(async_arg))
end subroutine

! An address on the device is the same as on the host.

function acc_deviceptr(data_arg)
  use pragmata_host
  type(*), dimension(..), target :: data_arg
  type(c_ptr) :: acc_deviceptr
  acc_deviceptr = c_loc(data_arg)
end function

function acc_hostptr(data_dev)
  use pragmata_host
  type(c_ptr) :: data_dev, acc_hostptr
  acc_hostptr = data_dev
end function

subroutine acc_free(data_dev)
  use pragmata_host
  type(c_ptr) :: data_dev
  call free(data_dev)
end subroutine

! These come in two kinds of size. A queue or a device that follows does not matter.

function pragmata_malloc4(bytes) result(address)
  use pragmata_host
  integer(4) :: bytes
  type(c_ptr) :: address
  address = c_null_ptr
  if (bytes > 0) address = malloc(int(bytes, c_size_t))
end function

subroutine pragmata_to4(to, from, bytes)
  use pragmata_host
  type(c_ptr) :: to
  type(*), dimension(..), target :: from
  integer(4) :: bytes
entry pragmata_qto4(to, from, bytes)
  call move(to, c_loc(from), int(bytes, c_size_t))
end subroutine

subroutine pragmata_from4(to, from, bytes)
  use pragmata_host
  type(*), dimension(..), target :: to
  type(c_ptr) :: from
  integer(4) :: bytes
entry pragmata_qfrom4(to, from, bytes)
  call move(c_loc(to), from, int(bytes, c_size_t))
end subroutine

subroutine pragmata_on4(to, from, bytes)
  use pragmata_host
  type(c_ptr) :: to, from
  integer(4) :: bytes
entry pragmata_qon4(to, from, bytes)
  call move(to, from, int(bytes, c_size_t))
end subroutine

subroutine pragmata_d2d4(to, from, bytes)
  use pragmata_host
  type(*), dimension(..), target :: to, from
  integer(4) :: bytes
entry pragmata_qd2d4(to, from, bytes)
  call move(c_loc(to), c_loc(from), int(bytes, c_size_t))
end subroutine

function pragmata_malloc8(bytes) result(address)
  use pragmata_host
  integer(8) :: bytes
  type(c_ptr) :: address
  address = c_null_ptr
  if (bytes > 0) address = malloc(int(bytes, c_size_t))
end function

subroutine pragmata_to8(to, from, bytes)
  use pragmata_host
  type(c_ptr) :: to
  type(*), dimension(..), target :: from
  integer(8) :: bytes
entry pragmata_qto8(to, from, bytes)
  call move(to, c_loc(from), int(bytes, c_size_t))
end subroutine

subroutine pragmata_from8(to, from, bytes)
  use pragmata_host
  type(*), dimension(..), target :: to
  type(c_ptr) :: from
  integer(8) :: bytes
entry pragmata_qfrom8(to, from, bytes)
  call move(c_loc(to), from, int(bytes, c_size_t))
end subroutine

subroutine pragmata_on8(to, from, bytes)
  use pragmata_host
  type(c_ptr) :: to, from
  integer(8) :: bytes
entry pragmata_qon8(to, from, bytes)
  call move(to, from, int(bytes, c_size_t))
end subroutine

subroutine pragmata_d2d8(to, from, bytes)
  use pragmata_host
  type(*), dimension(..), target :: to, from
  integer(8) :: bytes
entry pragmata_qd2d8(to, from, bytes)
  call move(c_loc(to), c_loc(from), int(bytes, c_size_t))
end subroutine
