/* OpenACC's runtime routines where the host is the only device, and so memory
 * is shared. This is a part of openacc.h. */

#ifdef __cplusplus
#define PRAGMATA_ROUTINE inline
#else
#define PRAGMATA_ROUTINE static __inline__
#endif
#define PRAGMATA_UNUSED __attribute__((__unused__))

/* Devices. */
PRAGMATA_ROUTINE int acc_on_device(acc_device_t __type) {
  return __type == acc_device_host;
}
PRAGMATA_ROUTINE int acc_get_num_devices(acc_device_t __type) {
  return __type == acc_device_host || __type == acc_device_default ||
         __type == acc_device_current;
}
PRAGMATA_ROUTINE acc_device_t acc_get_device_type(void) {
  return acc_device_host;
}
PRAGMATA_ROUTINE int acc_get_device_num(acc_device_t __type) {
  return acc_get_num_devices(__type) - 1;
}
PRAGMATA_ROUTINE void acc_set_device_type(acc_device_t __type PRAGMATA_UNUSED) {
}
PRAGMATA_ROUTINE void acc_set_device_num(int __number PRAGMATA_UNUSED,
                                         acc_device_t __type PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_init(acc_device_t __type PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_init_device(int __number PRAGMATA_UNUSED,
                                      acc_device_t __type PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_shutdown(acc_device_t __type PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_shutdown_device(int __number PRAGMATA_UNUSED,
                                          acc_device_t __type PRAGMATA_UNUSED) {
}
PRAGMATA_ROUTINE size_t acc_get_property(int __number, acc_device_t __type,
                                         acc_device_property_t __property) {
  return __number == 0 && acc_get_num_devices(__type) &&
         __property == acc_property_shared_memory_support;
}
PRAGMATA_ROUTINE const char *
acc_get_property_string(int __number, acc_device_t __type,
                        acc_device_property_t __property) {
  if (__number != 0 || !acc_get_num_devices(__type))
    return NULL;
  if (__property == acc_property_name)
    return "host";
  return __property == acc_property_vendor || __property == acc_property_driver
             ? "Pragmata"
             : NULL;
}

/* Queues. Each construct has ended before the program goes on. */
extern int pragmata_default_queue;
__attribute__((__weak__)) int pragmata_default_queue = acc_async_noval;
PRAGMATA_ROUTINE int acc_get_default_async(void) {
  return pragmata_default_queue;
}
PRAGMATA_ROUTINE void acc_set_default_async(int __queue) {
  pragmata_default_queue =
      __queue == acc_async_default ? acc_async_noval : __queue;
}
PRAGMATA_ROUTINE int acc_async_test(int __queue PRAGMATA_UNUSED) { return 1; }
PRAGMATA_ROUTINE int acc_async_test_device(int __queue PRAGMATA_UNUSED,
                                           int __number PRAGMATA_UNUSED) {
  return 1;
}
PRAGMATA_ROUTINE int acc_async_test_all(void) { return 1; }
PRAGMATA_ROUTINE int acc_async_test_all_device(int __number PRAGMATA_UNUSED) {
  return 1;
}
PRAGMATA_ROUTINE void acc_wait(int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_device(int __queue PRAGMATA_UNUSED,
                                      int __number PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_async(int __waited PRAGMATA_UNUSED,
                                     int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_device_async(int __waited PRAGMATA_UNUSED,
                                            int __queue PRAGMATA_UNUSED,
                                            int __number PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_all(void) {}
PRAGMATA_ROUTINE void acc_wait_all_device(int __number PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_all_async(int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_all_device_async(int __queue PRAGMATA_UNUSED,
                                                int __number PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_async_wait(int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_async_wait_all(void) {}
PRAGMATA_ROUTINE int acc_wait_any(int __count, int *__queues) {
  int __index;
  for (__index = 0; __index < __count; __index++)
    if (__queues[__index] != acc_async_sync)
      return __index;
  return -1;
}
PRAGMATA_ROUTINE int acc_wait_any_device(int __count, int *__queues,
                                         int __number PRAGMATA_UNUSED) {
  return acc_wait_any(__count, __queues);
}

/* Data. An address on the device is the same as on the host. */
PRAGMATA_ROUTINE void *acc_malloc(size_t __bytes) {
  return __bytes ? __builtin_malloc(__bytes) : NULL;
}
PRAGMATA_ROUTINE void acc_free(void *__data) { __builtin_free(__data); }
PRAGMATA_ROUTINE void *acc_copyin(void *__data,
                                  size_t __bytes PRAGMATA_UNUSED) {
  return __data;
}
PRAGMATA_ROUTINE void *acc_present_or_copyin(void *__data,
                                             size_t __bytes PRAGMATA_UNUSED) {
  return __data;
}
PRAGMATA_ROUTINE void *acc_pcopyin(void *__data,
                                   size_t __bytes PRAGMATA_UNUSED) {
  return __data;
}
PRAGMATA_ROUTINE void *acc_create(void *__data,
                                  size_t __bytes PRAGMATA_UNUSED) {
  return __data;
}
PRAGMATA_ROUTINE void *acc_present_or_create(void *__data,
                                             size_t __bytes PRAGMATA_UNUSED) {
  return __data;
}
PRAGMATA_ROUTINE void *acc_pcreate(void *__data,
                                   size_t __bytes PRAGMATA_UNUSED) {
  return __data;
}
PRAGMATA_ROUTINE void *acc_deviceptr(void *__data) { return __data; }
PRAGMATA_ROUTINE void *acc_hostptr(void *__data) { return __data; }
PRAGMATA_ROUTINE int acc_is_present(void *__data PRAGMATA_UNUSED,
                                    size_t __bytes PRAGMATA_UNUSED) {
  return 1;
}
PRAGMATA_ROUTINE void acc_copyout(void *__data PRAGMATA_UNUSED,
                                  size_t __bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_copyout_finalize(void *__data PRAGMATA_UNUSED,
                                           size_t __bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_delete(void *__data PRAGMATA_UNUSED,
                                 size_t __bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_delete_finalize(void *__data PRAGMATA_UNUSED,
                                          size_t __bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_update_device(void *__data PRAGMATA_UNUSED,
                                        size_t __bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_update_self(void *__data PRAGMATA_UNUSED,
                                      size_t __bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_copyin_async(void *__data PRAGMATA_UNUSED,
                                       size_t __bytes PRAGMATA_UNUSED,
                                       int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_create_async(void *__data PRAGMATA_UNUSED,
                                       size_t __bytes PRAGMATA_UNUSED,
                                       int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_copyout_async(void *__data PRAGMATA_UNUSED,
                                        size_t __bytes PRAGMATA_UNUSED,
                                        int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_copyout_finalize_async(void *__data PRAGMATA_UNUSED,
                                                 size_t __bytes PRAGMATA_UNUSED,
                                                 int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_delete_async(void *__data PRAGMATA_UNUSED,
                                       size_t __bytes PRAGMATA_UNUSED,
                                       int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_delete_finalize_async(void *__data PRAGMATA_UNUSED,
                                                size_t __bytes PRAGMATA_UNUSED,
                                                int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_update_device_async(void *__data PRAGMATA_UNUSED,
                                              size_t __bytes PRAGMATA_UNUSED,
                                              int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_update_self_async(void *__data PRAGMATA_UNUSED,
                                            size_t __bytes PRAGMATA_UNUSED,
                                            int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_map_data(void *__data PRAGMATA_UNUSED,
                                   void *__device PRAGMATA_UNUSED,
                                   size_t __bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_unmap_data(void *__data PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_attach(void **__pointer PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_attach_async(void **__pointer PRAGMATA_UNUSED,
                                       int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_detach(void **__pointer PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_detach_async(void **__pointer PRAGMATA_UNUSED,
                                       int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_detach_finalize(void **__pointer PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void
acc_detach_finalize_async(void **__pointer PRAGMATA_UNUSED,
                          int __queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_memcpy_device(void *__to, void *__from,
                                        size_t __bytes) {
  if (__bytes)
    __builtin_memmove(__to, __from, __bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_to_device(void *__to, void *__from,
                                           size_t __bytes) {
  acc_memcpy_device(__to, __from, __bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_from_device(void *__to, void *__from,
                                             size_t __bytes) {
  acc_memcpy_device(__to, __from, __bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_device_async(void *__to, void *__from,
                                              size_t __bytes,
                                              int __queue PRAGMATA_UNUSED) {
  acc_memcpy_device(__to, __from, __bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_to_device_async(void *__to, void *__from,
                                                 size_t __bytes,
                                                 int __queue PRAGMATA_UNUSED) {
  acc_memcpy_device(__to, __from, __bytes);
}
PRAGMATA_ROUTINE void
acc_memcpy_from_device_async(void *__to, void *__from, size_t __bytes,
                             int __queue PRAGMATA_UNUSED) {
  acc_memcpy_device(__to, __from, __bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_d2d(void *__to, void *__from, size_t __bytes,
                                     int __to_number PRAGMATA_UNUSED,
                                     int __from_number PRAGMATA_UNUSED) {
  acc_memcpy_device(__to, __from, __bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_d2d_async(void *__to, void *__from,
                                           size_t __bytes,
                                           int __to_number PRAGMATA_UNUSED,
                                           int __from_number PRAGMATA_UNUSED,
                                           int __queue PRAGMATA_UNUSED) {
  acc_memcpy_device(__to, __from, __bytes);
}

#undef PRAGMATA_ROUTINE
#undef PRAGMATA_UNUSED
