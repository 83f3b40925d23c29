! `async`, `wait`, and each routine of the module but those of pointers.F90.

! RUN: pragmata build %s --offload=vulkan,opencl,cuda -o %t
! DEVICE: checks-itself %d %s

#include "check.inc"

program routines
  use checks
  use iso_c_binding
  implicit none
  integer, target :: a(n), b(n), c(n)
  integer :: i, kind, number

  kind = acc_get_device_type()
  number = acc_get_device_num(kind)
  call devices
  call data
  call memory
  call directives
  call waits
  call transfers
  print '(a)', 'ok'
contains
  subroutine devices
    logical :: where(2)
    character(80) :: name
    CHECK(kind /= acc_device_host .and. acc_get_num_devices(kind) > number)
    call acc_init(kind)
    !$acc serial copyout(where)
    where(1) = acc_on_device(acc_device_host)
    where(2) = acc_on_device(acc_device_not_host)
    !$acc end serial
    CHECK(where(2) .and. .not. where(1) .and. acc_on_device(acc_device_host))
    call acc_get_property_string(number, kind, acc_property_name, name)
    CHECK(len_trim(name) > 0 .and. acc_get_property(number, kind, acc_property_memory) > 0)

    a = 1
    call acc_copyin(a)
    !$acc set device_type(host)
    call add_on_device(a, 10)
    call acc_set_device_num(number, kind)
    CHECK(all(a == 11) .and. sum_on_device(a) == n)
    call acc_shutdown(kind)
    call acc_init_device(number, kind)
    CHECK(.not. acc_is_present(a))
    call acc_copyin(a)
    call acc_shutdown_device(number, kind)
    call acc_set_device_type(kind)
    !$acc init
    CHECK(.not. acc_is_present(a))
    call acc_copyin(a)
    !$acc shutdown
    CHECK(.not. acc_is_present(a))
  end subroutine

  subroutine data
    a = 1
    call acc_copyin(a)
    CHECK(c_associated(acc_hostptr(acc_deviceptr(a(4))), c_loc(a(4))))
    CHECK(acc_is_present(a(1), 4 * n) .and. .not. acc_is_present(a(1), 4_8 * n + 1))
    call acc_pcopyin(a)
    call acc_present_or_copyin(a(2), 4)
    call add_on_device(a, 1)
    call acc_copyout(a)
    CHECK(all(a == 1))
    call acc_update_self(a(3:5))
    CHECK(holds(a, 3, 5, 2, 1))
    call acc_update_device(a(1), 4 * n)
    a = 0
    call acc_copyout_finalize(a)
    CHECK(holds(a, 3, 5, 2, 1) .and. .not. acc_is_present(a))

    a = 7
    call acc_create(a)
    call acc_pcreate(a)
    call acc_present_or_create(a)
    call add_on_device(a, 1)
    call acc_delete(a)
    CHECK(acc_is_present(a))
    call acc_delete_finalize(a)
    CHECK(all(a == 7) .and. .not. acc_is_present(a))
  end subroutine

  subroutine memory
    type(c_ptr) :: one, other
    one = acc_malloc(4 * n)
    other = acc_malloc(4_8 * n)
    a = 3
    call acc_memcpy_to_device(one, a, 4 * n)
    call acc_memcpy_device(other, one, 4 * n)
    b = 0
    call acc_map_data(b, other, 4 * n)
    call add_on_device(b, 1)
    call acc_unmap_data(b)
    call acc_memcpy_from_device(a(2), other, 8)
    CHECK(all(b == 0) .and. holds(a, 2, 3, 4, 3) .and. .not. acc_is_present(b))
    call acc_free(one)
    call acc_free(other)

    a = 5
    !$acc data copyin(a) copyout(b)
    call acc_memcpy_d2d(b, a, 4 * n, number, number)
    CHECK(all(b == 0))
    !$acc end data
    CHECK(all(b == 5))
  end subroutine

  ! Adds 1, slowly enough for the host and the other queues to get ahead.
  subroutine add_later(p, queue)
    integer :: p(n), queue, odd, step
    !$acc parallel loop present(p) async(queue)
    do i = 1, n
      odd = 2 * i + 1
      do step = 1, 20000
        odd = iand(odd * odd + 2, 1023)
      end do
      p(i) = p(i) + mod(odd, 2)
    end do
  end subroutine

  subroutine directives
    a = 1
    b = 10
    !$acc enter data copyin(a) async(1)
    !$acc enter data copyin(b) create(c) async(2)
    call add_later(a, 1)
    call add_later(b, 2)
    !$acc kernels async(3) wait(1, 2)
    c = a + b
    !$acc end kernels
    !$acc wait(3) async(1)
    !$acc update self(c) async(1)
    !$acc wait(1)
    CHECK(all(a == 1) .and. all(c == 13))
    !$acc set default_async(4)
    call add_later(a, 4)
    !$acc exit data copyout(a) async
    call add_later(b, 5)
    !$acc exit data copyout(b) delete(c) wait async(6)
    !$acc wait
    CHECK(all(a == 3) .and. all(b == 12) .and. acc_get_default_async() == 4)
  end subroutine

  subroutine waits
    integer :: way
    a = 0
    call acc_copyin_async(a, 1)
    do way = 1, 16
      call add_later(a, 1)
      call acc_update_self_async(a, 1)
      select case (way)
      case (1); call acc_wait(1)
      case (2); call acc_wait_all()
      case (3); call acc_wait_device(1, number)
      case (4); call acc_wait_all_device(number)
      case (5); call acc_async_wait(1)
      case (6); call acc_async_wait_all()
      case (7); call acc_wait_async(1, 2); call acc_wait(2)
      case (8); call acc_wait_all_async(2); call acc_wait(2)
      case (9); call acc_wait_device_async(1, 2, number); call acc_wait(2)
      case (10); call acc_wait_all_device_async(2, number); call acc_wait(2)
      case (11); CHECK(acc_wait_any(2, [acc_async_sync, 1]) == 2)
      case (12); CHECK(acc_wait_any_device(2, [acc_async_sync, 1], number) == 2)
      case (13); do while (.not. acc_async_test(1)); end do
      case (14); do while (.not. acc_async_test_all()); end do
      case (15); do while (.not. acc_async_test_device(1, number)); end do
      case (16); do while (.not. acc_async_test_all_device(number)); end do
      end select
      CHECK(all(a == way))
    end do
    call add_on_device(a, 1)
    call acc_delete_finalize_async(a, 1)
    call acc_wait(1)
    CHECK(all(a == 16) .and. .not. acc_is_present(a))
  end subroutine

  subroutine transfers
    type(c_ptr) :: spare
    spare = acc_malloc(4 * n)
    call acc_set_default_async(1)
    a = 1
    call acc_create_async(a, acc_async_noval)
    call acc_create_async(b, 1)
    call acc_create_async(b(1), 4 * n, 1)
    call acc_update_device_async(a, 1)
    call add_later(a, 1)
    call acc_memcpy_d2d_async(b, a, 4 * n, number, number, 1)
    call acc_delete_async(a, 1)
    call acc_memcpy_device_async(spare, acc_deviceptr(b), 4 * n, 1)
    call acc_memcpy_from_device_async(c, spare, 4 * n, 1)
    call acc_memcpy_to_device_async(acc_deviceptr(b), a, 8, 1)
    call acc_copyout_async(b, 1)
    call acc_copyout_finalize_async(b, 1)
    call acc_wait(1)
    CHECK(all(a == 1) .and. holds(b, 1, 2, 1, 2) .and. all(c == 2))
    call acc_free(spare)
  end subroutine
end program
