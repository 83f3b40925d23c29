! RUN: pragmata run %s | FileCheck %s
program library
  use openacc
  implicit none
  real :: a(10)

  ! CHECK: 202211 202211
  print *, _OPENACC, openacc_version
  call acc_init(acc_device_default)
  ! CHECK-NEXT: T 1 0
  print *, acc_get_device_type() == acc_device_host, acc_get_num_devices(acc_device_host), &
    acc_get_num_devices(acc_device_nvidia)
  call acc_copyin(a)
  call acc_update_self(a(2:5))
  call acc_wait_all()
  ! CHECK-NEXT: T T T
  print *, acc_is_present(a), acc_async_test(1), acc_on_device(acc_device_host)
  !$acc set default_async(5)
  !$acc set default_async(6) if(.not. acc_is_present(a))
  ! CHECK-NEXT: 5 2
  print *, acc_get_default_async(), acc_wait_any(2, [acc_async_sync, 7])
  call acc_delete(a)
  call acc_shutdown(acc_device_default)
end program
