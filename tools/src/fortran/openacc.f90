! OpenACC's runtime routines where the host is the only device, and so memory is shared.
module openacc
  use iso_c_binding, only: c_int, c_size_t, c_ptr, c_loc
  implicit none
  private :: c_int, c_size_t, c_ptr, c_loc, default_queue, is_host

  integer, parameter :: openacc_version = 202211

  integer, parameter :: acc_device_kind = c_int, acc_handle_kind = c_int
  integer, parameter :: acc_device_property_kind = c_int, acc_device_property = c_int

  integer(acc_device_kind), parameter :: acc_device_current = -1, acc_device_none = 0, &
    acc_device_default = 1, acc_device_host = 2, acc_device_multicore = 2, acc_device_not_host = 4, &
    acc_device_nvidia = 5, acc_device_radeon = 8

  integer(acc_handle_kind), parameter :: acc_async_noval = -1, acc_async_sync = -2, &
    acc_async_default = -3

  integer(acc_device_property_kind), parameter :: acc_property_memory = 1, &
    acc_property_free_memory = 2, acc_property_shared_memory_support = 3, acc_property_name = 65537, &
    acc_property_vendor = 65538, acc_property_driver = 65539

  integer(acc_handle_kind) :: default_queue = acc_async_noval

  ! Nothing moves, so all the routines that move data are the same few.
  interface acc_copyin
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_create
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_copyout
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_copyout_finalize
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_delete
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_delete_finalize
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_update_device
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_update_self
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_pcopyin
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_present_or_copyin
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_pcreate
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_present_or_create
    module procedure stay, stay_bytes, stay_many_bytes
  end interface
  interface acc_copyin_async
    module procedure stay_bytes, stay_bytes_queued, stay_many_bytes_queued
  end interface
  interface acc_create_async
    module procedure stay_bytes, stay_bytes_queued, stay_many_bytes_queued
  end interface
  interface acc_copyout_async
    module procedure stay_bytes, stay_bytes_queued, stay_many_bytes_queued
  end interface
  interface acc_copyout_finalize_async
    module procedure stay_bytes, stay_bytes_queued, stay_many_bytes_queued
  end interface
  interface acc_delete_async
    module procedure stay_bytes, stay_bytes_queued, stay_many_bytes_queued
  end interface
  interface acc_delete_finalize_async
    module procedure stay_bytes, stay_bytes_queued, stay_many_bytes_queued
  end interface
  interface acc_update_device_async
    module procedure stay_bytes, stay_bytes_queued, stay_many_bytes_queued
  end interface
  interface acc_update_self_async
    module procedure stay_bytes, stay_bytes_queued, stay_many_bytes_queued
  end interface
  interface acc_attach
    module procedure stay
  end interface
  interface acc_detach
    module procedure stay
  end interface
  interface acc_detach_finalize
    module procedure stay
  end interface
  interface acc_attach_async
    module procedure stay_bytes
  end interface
  interface acc_detach_async
    module procedure stay_bytes
  end interface
  interface acc_detach_finalize_async
    module procedure stay_bytes
  end interface
  interface acc_is_present
    module procedure is_here, are_bytes_here, are_many_bytes_here
  end interface

  ! Nothing is queued, and there is one device.
  interface acc_wait
    module procedure ignore_one
  end interface
  interface acc_async_wait
    module procedure ignore_one
  end interface
  interface acc_wait_all_async
    module procedure ignore_one
  end interface
  interface acc_init
    module procedure ignore_one
  end interface
  interface acc_shutdown
    module procedure ignore_one
  end interface
  interface acc_set_device_type
    module procedure ignore_one
  end interface
  interface acc_wait_async
    module procedure ignore_two
  end interface
  interface acc_set_device_num
    module procedure ignore_two
  end interface
  interface acc_init_device
    module procedure ignore_two
  end interface
  interface acc_shutdown_device
    module procedure ignore_two
  end interface
  interface acc_wait_device
    module procedure ignore_two
  end interface
  interface acc_wait_all_device
    module procedure ignore_one
  end interface
  interface acc_wait_all
    module procedure ignore_none
  end interface
  interface acc_async_wait_all
    module procedure ignore_none
  end interface

  private :: stay, stay_bytes, stay_many_bytes, stay_bytes_queued, stay_many_bytes_queued
  private :: is_here, are_bytes_here, are_many_bytes_here, ignore_none, ignore_one, ignore_two

  interface
    type(c_ptr) function acc_malloc(bytes) bind(c, name="malloc")
      import :: c_ptr, c_size_t
      integer(c_size_t), value :: bytes
    end function

    subroutine acc_free(data_dev) bind(c, name="free")
      import :: c_ptr
      type(c_ptr), value :: data_dev
    end subroutine
  end interface

contains

  subroutine stay(a)
    type(*), dimension(..) :: a
  end subroutine

  subroutine stay_bytes(a, len)
    type(*), dimension(..) :: a
    integer(4), intent(in) :: len
  end subroutine

  subroutine stay_many_bytes(a, len)
    type(*), dimension(..) :: a
    integer(8), intent(in) :: len
  end subroutine

  subroutine stay_bytes_queued(a, len, async)
    type(*), dimension(..) :: a
    integer(4), intent(in) :: len, async
  end subroutine

  subroutine stay_many_bytes_queued(a, len, async)
    type(*), dimension(..) :: a
    integer(8), intent(in) :: len
    integer(4), intent(in) :: async
  end subroutine

  logical function is_here(a)
    type(*), dimension(..) :: a
    is_here = .true.
  end function

  logical function are_bytes_here(a, len)
    type(*), dimension(..) :: a
    integer(4), intent(in) :: len
    are_bytes_here = .true.
  end function

  logical function are_many_bytes_here(a, len)
    type(*), dimension(..) :: a
    integer(8), intent(in) :: len
    are_many_bytes_here = .true.
  end function

  subroutine ignore_none()
  end subroutine

  subroutine ignore_one(first)
    integer(c_int), intent(in) :: first
  end subroutine

  subroutine ignore_two(first, second)
    integer(c_int), intent(in) :: first, second
  end subroutine

  pure logical function is_host(dev_type)
    integer(acc_device_kind), intent(in) :: dev_type
    is_host = any(dev_type == [acc_device_current, acc_device_default, acc_device_host])
  end function

  integer function acc_get_num_devices(dev_type)
    integer(acc_device_kind), intent(in) :: dev_type
    acc_get_num_devices = merge(1, 0, is_host(dev_type))
  end function

  integer(acc_device_kind) function acc_get_device_type()
    acc_get_device_type = acc_device_host
  end function

  integer function acc_get_device_num(dev_type)
    integer(acc_device_kind), intent(in) :: dev_type
    acc_get_device_num = merge(0, -1, is_host(dev_type))
  end function

  pure logical function acc_on_device(dev_type)
    integer(acc_device_kind), intent(in) :: dev_type
    acc_on_device = dev_type == acc_device_host
  end function

  integer(c_size_t) function acc_get_property(dev_num, dev_type, property)
    integer(c_int), intent(in) :: dev_num
    integer(acc_device_kind), intent(in) :: dev_type
    integer(acc_device_property_kind), intent(in) :: property
    acc_get_property = merge(1, 0, dev_num == 0 .and. is_host(dev_type) .and. &
      property == acc_property_shared_memory_support)
  end function

  subroutine acc_get_property_string(dev_num, dev_type, property, string)
    integer(c_int), intent(in) :: dev_num
    integer(acc_device_kind), intent(in) :: dev_type
    integer(acc_device_property_kind), intent(in) :: property
    character(*), intent(out) :: string
    string = ""
    if (dev_num /= 0 .or. .not. is_host(dev_type)) return
    if (property == acc_property_name) string = "host"
    if (property == acc_property_vendor .or. property == acc_property_driver) string = "Pragmata"
  end subroutine

  logical function acc_async_test(wait_arg)
    integer(acc_handle_kind), intent(in) :: wait_arg
    acc_async_test = .true.
  end function

  logical function acc_async_test_all()
    acc_async_test_all = .true.
  end function

  logical function acc_async_test_device(wait_arg, dev_num)
    integer(acc_handle_kind), intent(in) :: wait_arg, dev_num
    acc_async_test_device = .true.
  end function

  logical function acc_async_test_all_device(dev_num)
    integer(c_int), intent(in) :: dev_num
    acc_async_test_all_device = .true.
  end function

  ! Every queue is done, so this is the first that is one.
  integer function acc_wait_any(count, wait_arg)
    integer, intent(in) :: count
    integer(acc_handle_kind), intent(in) :: wait_arg(count)
    do acc_wait_any = 1, count
      if (wait_arg(acc_wait_any) /= acc_async_sync) return
    end do
    acc_wait_any = -1
  end function

  integer(acc_handle_kind) function acc_get_default_async()
    acc_get_default_async = default_queue
  end function

  subroutine acc_set_default_async(async_arg)
    integer(acc_handle_kind), intent(in) :: async_arg
    default_queue = merge(acc_async_noval, async_arg, async_arg == acc_async_default)
  end subroutine

  type(c_ptr) function acc_deviceptr(data_arg)
    type(*), dimension(..), target :: data_arg
    acc_deviceptr = c_loc(data_arg)
  end function

  type(c_ptr) function acc_hostptr(data_dev)
    type(c_ptr), intent(in) :: data_dev
    acc_hostptr = data_dev
  end function
end module
