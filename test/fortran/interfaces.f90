! The routines of OpenACC 3.3, by each of their interfaces.
! RUN: pragmata-fc %s -o program && exits 1 ./program >out 2>&1; FileCheck %s <out
! RUN: env -u OMP_NUM_THREADS ACC_NUM_CORES=3 ./program cores | grep 'threads: 3'
! RUN: env -u OMP_NUM_THREADS ACC_NUM_CORES=1 ./program cores | grep 'threads: 1'
subroutine bump(v, n)
  !$acc routine vector bind(bump_on_device)
  integer :: n, v(n)
  v = v + 1
end subroutine

subroutine by_header()
  include 'openacc_lib.h'
  print *, 'header', acc_get_num_devices(acc_device_host), openacc_version
end subroutine

subroutine by_older_name()
  use accel_lib
  print *, 'accel_lib', acc_on_device(acc_device_host)
end subroutine

program interfaces
  use iso_c_binding
  use omp_lib
  use openacc
  !$acc routine(bump) vector
  real :: a(4)
  character(20) :: name
  integer :: queues(1) = 1, table(4, 4), owners(1000), i

  table = 0
  !$acc parallel loop gang
  do i = 1, 4
    call bump(table(:, i), 4)
  end do
  !$acc parallel loop
  do i = 1, size(owners)
    owners(i) = omp_get_thread_num()
  end do
  print '(a, i0)', 'threads: ', maxval(owners) + 1
  if (command_argument_count() > 0) stop

  call acc_set_device_num(dev_num=0, dev_type=acc_device_host)
  call acc_init(dev_type=acc_device_host)
  call acc_wait(wait_arg=1)
  call acc_copyin(data_arg=a, bytes=16)
  call acc_wait_device_async(1, 2, 0)
  call acc_wait_all_device_async(1, 0)
  call acc_get_property_string(-1, acc_device_current, acc_property_name, name)
  print *, sum(table), acc_wait_any_device(1, queues, 0), trim(name), c_associated(acc_malloc(0_c_size_t))
  ! CHECK-DAG: 16 1 host F
  call by_header()
  ! CHECK-DAG: header 1 202211
  call by_older_name()
  ! CHECK-DAG: accel_lib T
  call acc_init(acc_device_nvidia)
  ! CHECK-DAG: acc_error_device_type_unavailable
end program
