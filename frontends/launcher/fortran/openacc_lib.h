! OpenACC 3.3, for free and fixed form. The constants are those of openacc.h.
! Integers are passed by reference, so apart from sizes any kind will do.

      integer(4), parameter :: openacc_version = 202211
      integer(4), parameter :: acc_device_kind = 4
      integer(4), parameter :: acc_handle_kind = 4
      integer(4), parameter :: acc_device_property_kind = 4
      integer(4), parameter :: acc_device_property = 4
      integer(4), parameter :: acc_device_current = -1
      integer(4), parameter :: acc_device_none = 0
      integer(4), parameter :: acc_device_default = 1
      integer(4), parameter :: acc_device_host = 2
      integer(4), parameter :: acc_device_multicore = 2
      integer(4), parameter :: acc_device_not_host = 4
      integer(4), parameter :: acc_device_nvidia = 5
      integer(4), parameter :: acc_device_cuda = 5
      integer(4), parameter :: acc_device_radeon = 8
      integer(4), parameter :: acc_device_vulkan = 16
      integer(4), parameter :: acc_device_opencl = 17
      integer(4), parameter :: acc_async_noval = -1
      integer(4), parameter :: acc_async_sync = -2
      integer(4), parameter :: acc_async_default = -3
      integer(4), parameter :: acc_property_memory = 1
      integer(4), parameter :: acc_property_free_memory = 2
      integer(4), parameter :: acc_property_shared_memory_support = 3
      integer(4), parameter :: acc_property_name = 65537
      integer(4), parameter :: acc_property_vendor = 65538
      integer(4), parameter :: acc_property_driver = 65539

! Devices and queues.
      interface
      function acc_get_num_devices(dev_type)
        integer(4), intent(in) :: dev_type
        integer(4) :: acc_get_num_devices
!dir$ ignore_tkr(k) dev_type
      end function
      subroutine acc_set_device_type(dev_type)
        integer(4), intent(in) :: dev_type
!dir$ ignore_tkr(k) dev_type
      end subroutine
      function acc_get_device_type()
        integer(4) :: acc_get_device_type
      end function
      subroutine acc_set_device_num(dev_num, dev_type)
        integer(4), intent(in) :: dev_num, dev_type
!dir$ ignore_tkr(k) dev_num, dev_type
      end subroutine
      function acc_get_device_num(dev_type)
        integer(4), intent(in) :: dev_type
        integer(4) :: acc_get_device_num
!dir$ ignore_tkr(k) dev_type
      end function
      function acc_get_property(dev_num, dev_type, property)
        integer(4), intent(in) :: dev_num, dev_type, property
        integer(8) :: acc_get_property
!dir$ ignore_tkr(k) dev_num, dev_type, property
      end function
      subroutine acc_get_property_string(dev_num,dev_type,property,     &
     &string)
        integer(4), intent(in) :: dev_num, dev_type, property
        character(*), intent(out) :: string
!dir$ ignore_tkr(k) dev_num, dev_type, property
      end subroutine
      subroutine acc_init(dev_type)
        integer(4), intent(in) :: dev_type
!dir$ ignore_tkr(k) dev_type
      end subroutine
      subroutine acc_init_device(dev_num, dev_type)
        integer(4), intent(in) :: dev_num, dev_type
!dir$ ignore_tkr(k) dev_num, dev_type
      end subroutine
      subroutine acc_shutdown(dev_type)
        integer(4), intent(in) :: dev_type
!dir$ ignore_tkr(k) dev_type
      end subroutine
      subroutine acc_shutdown_device(dev_num, dev_type)
        integer(4), intent(in) :: dev_num, dev_type
!dir$ ignore_tkr(k) dev_num, dev_type
      end subroutine
      pure function acc_on_device(dev_type)
        integer(4), intent(in) :: dev_type
        logical(4) :: acc_on_device
!dir$ ignore_tkr(k) dev_type
      end function
      function acc_async_test(wait_arg)
        integer(4), intent(in) :: wait_arg
        logical(4) :: acc_async_test
!dir$ ignore_tkr(k) wait_arg
      end function
      function acc_async_test_device(wait_arg, dev_num)
        integer(4), intent(in) :: wait_arg, dev_num
        logical(4) :: acc_async_test_device
!dir$ ignore_tkr(k) wait_arg, dev_num
      end function
      function acc_async_test_all()
        logical(4) :: acc_async_test_all
      end function
      function acc_async_test_all_device(dev_num)
        integer(4), intent(in) :: dev_num
        logical(4) :: acc_async_test_all_device
!dir$ ignore_tkr(k) dev_num
      end function
      subroutine acc_wait(wait_arg)
        integer(4), intent(in) :: wait_arg
!dir$ ignore_tkr(k) wait_arg
      end subroutine
      subroutine acc_wait_device(wait_arg, dev_num)
        integer(4), intent(in) :: wait_arg, dev_num
!dir$ ignore_tkr(k) wait_arg, dev_num
      end subroutine
      subroutine acc_wait_async(wait_arg, async_arg)
        integer(4), intent(in) :: wait_arg, async_arg
!dir$ ignore_tkr(k) wait_arg, async_arg
      end subroutine
      subroutine acc_wait_device_async(wait_arg,async_arg,dev_num)
        integer(4), intent(in) :: wait_arg, async_arg, dev_num
!dir$ ignore_tkr(k) wait_arg, async_arg, dev_num
      end subroutine
      subroutine acc_wait_all()
      end subroutine
      subroutine acc_wait_all_device(dev_num)
        integer(4), intent(in) :: dev_num
!dir$ ignore_tkr(k) dev_num
      end subroutine
      subroutine acc_wait_all_async(async_arg)
        integer(4), intent(in) :: async_arg
!dir$ ignore_tkr(k) async_arg
      end subroutine
      subroutine acc_wait_all_device_async(async_arg, dev_num)
        integer(4), intent(in) :: async_arg, dev_num
!dir$ ignore_tkr(k) async_arg, dev_num
      end subroutine
      subroutine acc_async_wait(wait_arg)
        integer(4), intent(in) :: wait_arg
!dir$ ignore_tkr(k) wait_arg
      end subroutine
      subroutine acc_async_wait_all()
      end subroutine
      function acc_wait_any(count, wait_arg)
        integer(4), intent(in) :: count
        integer(4), intent(in) :: wait_arg(count)
        integer(4) :: acc_wait_any
!dir$ ignore_tkr(k) count
      end function
      function acc_wait_any_device(count, wait_arg, dev_num)
        integer(4), intent(in) :: count, dev_num
        integer(4), intent(in) :: wait_arg(count)
        integer(4) :: acc_wait_any_device
!dir$ ignore_tkr(k) count, dev_num
      end function
      function acc_get_default_async()
        integer(4) :: acc_get_default_async
      end function
      subroutine acc_set_default_async(async_arg)
        integer(4), intent(in) :: async_arg
!dir$ ignore_tkr(k) async_arg
      end subroutine
      end interface

! Data. A name has a q if it takes a queue, and ends in the kind of its size.
      abstract interface
      subroutine pragmata_data(data_arg)
        type(*), dimension(..) :: data_arg
      end subroutine
      subroutine pragmata_data4(data_arg, bytes)
        type(*), dimension(..) :: data_arg
        integer(4), intent(in) :: bytes
      end subroutine
      subroutine pragmata_data8(data_arg, bytes)
        type(*), dimension(..) :: data_arg
        integer(8), intent(in) :: bytes
      end subroutine
      subroutine pragmata_pointer(ptr_addr)
        type(*), dimension(..) :: ptr_addr
      end subroutine
      subroutine pragmata_qdata(data_arg, async_arg)
        type(*), dimension(..) :: data_arg
        integer(4), intent(in) :: async_arg
!dir$ ignore_tkr(k) async_arg
      end subroutine
      subroutine pragmata_qdata4(data_arg, bytes, async_arg)
        type(*), dimension(..) :: data_arg
        integer(4), intent(in) :: bytes
        integer(4), intent(in) :: async_arg
!dir$ ignore_tkr(k) async_arg
      end subroutine
      subroutine pragmata_qdata8(data_arg, bytes, async_arg)
        type(*), dimension(..) :: data_arg
        integer(8), intent(in) :: bytes
        integer(4), intent(in) :: async_arg
!dir$ ignore_tkr(k) async_arg
      end subroutine
      subroutine pragmata_qpointer(ptr_addr, async_arg)
        type(*), dimension(..) :: ptr_addr
        integer(4), intent(in) :: async_arg
!dir$ ignore_tkr(k) async_arg
      end subroutine
      end interface
      procedure(pragmata_data) :: pragmata_copyin
      procedure(pragmata_data4) :: pragmata_copyin4
      procedure(pragmata_data8) :: pragmata_copyin8
      interface acc_copyin
        procedure pragmata_copyin
        procedure pragmata_copyin4
        procedure pragmata_copyin8
      end interface
      interface acc_pcopyin
        procedure pragmata_copyin
        procedure pragmata_copyin4
        procedure pragmata_copyin8
      end interface
      interface acc_present_or_copyin
        procedure pragmata_copyin
        procedure pragmata_copyin4
        procedure pragmata_copyin8
      end interface
      procedure(pragmata_qdata) :: pragmata_qcopyin
      procedure(pragmata_qdata4) :: pragmata_qcopyin4
      procedure(pragmata_qdata8) :: pragmata_qcopyin8
      interface acc_copyin_async
        procedure pragmata_qcopyin
        procedure pragmata_qcopyin4
        procedure pragmata_qcopyin8
      end interface
      procedure(pragmata_data) :: pragmata_create
      procedure(pragmata_data4) :: pragmata_create4
      procedure(pragmata_data8) :: pragmata_create8
      interface acc_create
        procedure pragmata_create
        procedure pragmata_create4
        procedure pragmata_create8
      end interface
      interface acc_pcreate
        procedure pragmata_create
        procedure pragmata_create4
        procedure pragmata_create8
      end interface
      interface acc_present_or_create
        procedure pragmata_create
        procedure pragmata_create4
        procedure pragmata_create8
      end interface
      procedure(pragmata_qdata) :: pragmata_qcreate
      procedure(pragmata_qdata4) :: pragmata_qcreate4
      procedure(pragmata_qdata8) :: pragmata_qcreate8
      interface acc_create_async
        procedure pragmata_qcreate
        procedure pragmata_qcreate4
        procedure pragmata_qcreate8
      end interface
      procedure(pragmata_data) :: pragmata_copyout
      procedure(pragmata_data4) :: pragmata_copyout4
      procedure(pragmata_data8) :: pragmata_copyout8
      interface acc_copyout
        procedure pragmata_copyout
        procedure pragmata_copyout4
        procedure pragmata_copyout8
      end interface
      procedure(pragmata_qdata) :: pragmata_qcopyout
      procedure(pragmata_qdata4) :: pragmata_qcopyout4
      procedure(pragmata_qdata8) :: pragmata_qcopyout8
      interface acc_copyout_async
        procedure pragmata_qcopyout
        procedure pragmata_qcopyout4
        procedure pragmata_qcopyout8
      end interface
      procedure(pragmata_data) :: pragmata_copyout_finalize
      procedure(pragmata_data4) :: pragmata_copyout_finalize4
      procedure(pragmata_data8) :: pragmata_copyout_finalize8
      interface acc_copyout_finalize
        procedure pragmata_copyout_finalize
        procedure pragmata_copyout_finalize4
        procedure pragmata_copyout_finalize8
      end interface
      procedure(pragmata_qdata) :: pragmata_qcopyout_finalize
      procedure(pragmata_qdata4) :: pragmata_qcopyout_finalize4
      procedure(pragmata_qdata8) :: pragmata_qcopyout_finalize8
      interface acc_copyout_finalize_async
        procedure pragmata_qcopyout_finalize
        procedure pragmata_qcopyout_finalize4
        procedure pragmata_qcopyout_finalize8
      end interface
      procedure(pragmata_data) :: pragmata_delete
      procedure(pragmata_data4) :: pragmata_delete4
      procedure(pragmata_data8) :: pragmata_delete8
      interface acc_delete
        procedure pragmata_delete
        procedure pragmata_delete4
        procedure pragmata_delete8
      end interface
      procedure(pragmata_qdata) :: pragmata_qdelete
      procedure(pragmata_qdata4) :: pragmata_qdelete4
      procedure(pragmata_qdata8) :: pragmata_qdelete8
      interface acc_delete_async
        procedure pragmata_qdelete
        procedure pragmata_qdelete4
        procedure pragmata_qdelete8
      end interface
      procedure(pragmata_data) :: pragmata_delete_finalize
      procedure(pragmata_data4) :: pragmata_delete_finalize4
      procedure(pragmata_data8) :: pragmata_delete_finalize8
      interface acc_delete_finalize
        procedure pragmata_delete_finalize
        procedure pragmata_delete_finalize4
        procedure pragmata_delete_finalize8
      end interface
      procedure(pragmata_qdata) :: pragmata_qdelete_finalize
      procedure(pragmata_qdata4) :: pragmata_qdelete_finalize4
      procedure(pragmata_qdata8) :: pragmata_qdelete_finalize8
      interface acc_delete_finalize_async
        procedure pragmata_qdelete_finalize
        procedure pragmata_qdelete_finalize4
        procedure pragmata_qdelete_finalize8
      end interface
      procedure(pragmata_data) :: pragmata_update_device
      procedure(pragmata_data4) :: pragmata_update_device4
      procedure(pragmata_data8) :: pragmata_update_device8
      interface acc_update_device
        procedure pragmata_update_device
        procedure pragmata_update_device4
        procedure pragmata_update_device8
      end interface
      procedure(pragmata_qdata) :: pragmata_qupdate_device
      procedure(pragmata_qdata4) :: pragmata_qupdate_device4
      procedure(pragmata_qdata8) :: pragmata_qupdate_device8
      interface acc_update_device_async
        procedure pragmata_qupdate_device
        procedure pragmata_qupdate_device4
        procedure pragmata_qupdate_device8
      end interface
      procedure(pragmata_data) :: pragmata_update_self
      procedure(pragmata_data4) :: pragmata_update_self4
      procedure(pragmata_data8) :: pragmata_update_self8
      interface acc_update_self
        procedure pragmata_update_self
        procedure pragmata_update_self4
        procedure pragmata_update_self8
      end interface
      procedure(pragmata_qdata) :: pragmata_qupdate_self
      procedure(pragmata_qdata4) :: pragmata_qupdate_self4
      procedure(pragmata_qdata8) :: pragmata_qupdate_self8
      interface acc_update_self_async
        procedure pragmata_qupdate_self
        procedure pragmata_qupdate_self4
        procedure pragmata_qupdate_self8
      end interface
      procedure(pragmata_pointer) :: pragmata_attach
      interface acc_attach
        procedure pragmata_attach
      end interface
      procedure(pragmata_qpointer) :: pragmata_qattach
      interface acc_attach_async
        procedure pragmata_qattach
      end interface
      procedure(pragmata_pointer) :: pragmata_detach
      interface acc_detach
        procedure pragmata_detach
      end interface
      procedure(pragmata_qpointer) :: pragmata_qdetach
      interface acc_detach_async
        procedure pragmata_qdetach
      end interface
      procedure(pragmata_pointer) :: pragmata_detach_finalize
      interface acc_detach_finalize
        procedure pragmata_detach_finalize
      end interface
      procedure(pragmata_qpointer) :: pragmata_qdetach_finalize
      interface acc_detach_finalize_async
        procedure pragmata_qdetach_finalize
      end interface
      interface acc_is_present
      function pragmata_is_present(data_arg)
        type(*), dimension(..) :: data_arg
        logical(4) :: pragmata_is_present
      end function
      function pragmata_is_present4(data_arg, bytes)
        type(*), dimension(..) :: data_arg
        integer(4), intent(in) :: bytes
        logical(4) :: pragmata_is_present4
      end function
      function pragmata_is_present8(data_arg, bytes)
        type(*), dimension(..) :: data_arg
        integer(8), intent(in) :: bytes
        logical(4) :: pragmata_is_present8
      end function
      end interface
      interface acc_map_data
      subroutine pragmata_map4(data_arg, data_dev, bytes)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev
        type(*), dimension(..) :: data_arg
        integer(4), intent(in) :: bytes
      end subroutine
      subroutine pragmata_map8(data_arg, data_dev, bytes)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev
        type(*), dimension(..) :: data_arg
        integer(8), intent(in) :: bytes
      end subroutine
      end interface
      interface
      function acc_deviceptr(data_arg)
        use iso_c_binding, only: c_ptr
        type(*), dimension(..), target :: data_arg
        type(c_ptr) :: acc_deviceptr
      end function
      function acc_hostptr(data_dev)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev
        type(c_ptr) :: acc_hostptr
      end function
      subroutine acc_free(data_dev)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev
      end subroutine
      subroutine acc_unmap_data(data_arg)
        type(*), dimension(..) :: data_arg
      end subroutine
      end interface
      interface acc_malloc
      function pragmata_malloc4(bytes)
        use iso_c_binding, only: c_ptr
        integer(4), intent(in) :: bytes
        type(c_ptr) :: pragmata_malloc4
      end function
      function pragmata_malloc8(bytes)
        use iso_c_binding, only: c_ptr
        integer(8), intent(in) :: bytes
        type(c_ptr) :: pragmata_malloc8
      end function
      end interface
      interface acc_memcpy_to_device
      subroutine pragmata_to4(data_dev_dest,data_host_src,bytes)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev_dest
        type(*), dimension(..) :: data_host_src
        integer(4), intent(in) :: bytes
      end subroutine
      subroutine pragmata_to8(data_dev_dest,data_host_src,bytes)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev_dest
        type(*), dimension(..) :: data_host_src
        integer(8), intent(in) :: bytes
      end subroutine
      end interface
      interface acc_memcpy_to_device_async
      subroutine pragmata_qto4(data_dev_dest,data_host_src,bytes,       &
     &async_arg)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev_dest
        type(*), dimension(..) :: data_host_src
        integer(4), intent(in) :: async_arg
        integer(4), intent(in) :: bytes
!dir$ ignore_tkr(k) async_arg
      end subroutine
      subroutine pragmata_qto8(data_dev_dest,data_host_src,bytes,       &
     &async_arg)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev_dest
        type(*), dimension(..) :: data_host_src
        integer(4), intent(in) :: async_arg
        integer(8), intent(in) :: bytes
!dir$ ignore_tkr(k) async_arg
      end subroutine
      end interface
      interface acc_memcpy_from_device
      subroutine pragmata_from4(data_host_dest,data_dev_src,bytes)
        use iso_c_binding, only: c_ptr
        type(*), dimension(..) :: data_host_dest
        type(c_ptr), intent(in) :: data_dev_src
        integer(4), intent(in) :: bytes
      end subroutine
      subroutine pragmata_from8(data_host_dest,data_dev_src,bytes)
        use iso_c_binding, only: c_ptr
        type(*), dimension(..) :: data_host_dest
        type(c_ptr), intent(in) :: data_dev_src
        integer(8), intent(in) :: bytes
      end subroutine
      end interface
      interface acc_memcpy_from_device_async
      subroutine pragmata_qfrom4(data_host_dest,data_dev_src,bytes,     &
     &async_arg)
        use iso_c_binding, only: c_ptr
        type(*), dimension(..) :: data_host_dest
        type(c_ptr), intent(in) :: data_dev_src
        integer(4), intent(in) :: async_arg
        integer(4), intent(in) :: bytes
!dir$ ignore_tkr(k) async_arg
      end subroutine
      subroutine pragmata_qfrom8(data_host_dest,data_dev_src,bytes,     &
     &async_arg)
        use iso_c_binding, only: c_ptr
        type(*), dimension(..) :: data_host_dest
        type(c_ptr), intent(in) :: data_dev_src
        integer(4), intent(in) :: async_arg
        integer(8), intent(in) :: bytes
!dir$ ignore_tkr(k) async_arg
      end subroutine
      end interface
      interface acc_memcpy_device
      subroutine pragmata_on4(data_dev_dest,data_dev_src,bytes)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev_dest, data_dev_src
        integer(4), intent(in) :: bytes
      end subroutine
      subroutine pragmata_on8(data_dev_dest,data_dev_src,bytes)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev_dest, data_dev_src
        integer(8), intent(in) :: bytes
      end subroutine
      end interface
      interface acc_memcpy_device_async
      subroutine pragmata_qon4(data_dev_dest,data_dev_src,bytes,        &
     &async_arg)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev_dest, data_dev_src
        integer(4), intent(in) :: async_arg
        integer(4), intent(in) :: bytes
!dir$ ignore_tkr(k) async_arg
      end subroutine
      subroutine pragmata_qon8(data_dev_dest,data_dev_src,bytes,        &
     &async_arg)
        use iso_c_binding, only: c_ptr
        type(c_ptr), intent(in) :: data_dev_dest, data_dev_src
        integer(4), intent(in) :: async_arg
        integer(8), intent(in) :: bytes
!dir$ ignore_tkr(k) async_arg
      end subroutine
      end interface
      interface acc_memcpy_d2d
      subroutine pragmata_d2d4(data_arg_dest,data_arg_src,bytes,        &
     &dev_num_dest,dev_num_src)
        use iso_c_binding, only: c_ptr
        type(*), dimension(..) :: data_arg_dest, data_arg_src
        integer(4), intent(in) :: dev_num_dest, dev_num_src
        integer(4), intent(in) :: bytes
      end subroutine
      subroutine pragmata_d2d8(data_arg_dest,data_arg_src,bytes,        &
     &dev_num_dest,dev_num_src)
        use iso_c_binding, only: c_ptr
        type(*), dimension(..) :: data_arg_dest, data_arg_src
        integer(4), intent(in) :: dev_num_dest, dev_num_src
        integer(8), intent(in) :: bytes
      end subroutine
      end interface
      interface acc_memcpy_d2d_async
      subroutine pragmata_qd2d4(data_arg_dest,data_arg_src,bytes,       &
     &dev_num_dest,dev_num_src,async_arg_src)
        use iso_c_binding, only: c_ptr
        type(*), dimension(..) :: data_arg_dest, data_arg_src
        integer(4), intent(in) :: dev_num_dest, dev_num_src
        integer(4), intent(in) :: async_arg_src
        integer(4), intent(in) :: bytes
      end subroutine
      subroutine pragmata_qd2d8(data_arg_dest,data_arg_src,bytes,       &
     &dev_num_dest,dev_num_src,async_arg_src)
        use iso_c_binding, only: c_ptr
        type(*), dimension(..) :: data_arg_dest, data_arg_src
        integer(4), intent(in) :: dev_num_dest, dev_num_src
        integer(4), intent(in) :: async_arg_src
        integer(8), intent(in) :: bytes
      end subroutine
      end interface
