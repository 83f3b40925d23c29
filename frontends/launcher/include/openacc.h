/* OpenACC's runtime routines where the host is the only device, and so memory
 * is shared. The constants are those of the Fortran module. */

#ifndef PRAGMATA_OPENACC_H
#define PRAGMATA_OPENACC_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#define PRAGMATA_ROUTINE inline
#else
#define PRAGMATA_ROUTINE static __inline__
#endif
#define PRAGMATA_UNUSED __attribute__((unused))

typedef enum acc_device_t {
  acc_device_current = -1,
  acc_device_none = 0,
  acc_device_default = 1,
  acc_device_host = 2,
  acc_device_multicore = 2,
  acc_device_not_host = 4,
  acc_device_nvidia = 5,
  acc_device_radeon = 8
} acc_device_t;

typedef enum acc_device_property_t {
  acc_property_memory = 1,
  acc_property_free_memory = 2,
  acc_property_shared_memory_support = 3,
  acc_property_name = 65537,
  acc_property_vendor = 65538,
  acc_property_driver = 65539
} acc_device_property_t;

enum { acc_async_noval = -1, acc_async_sync = -2, acc_async_default = -3 };

/* Devices. */
PRAGMATA_ROUTINE int acc_on_device(acc_device_t type) {
  return type == acc_device_host;
}
PRAGMATA_ROUTINE int acc_get_num_devices(acc_device_t type) {
  return type == acc_device_host || type == acc_device_default ||
         type == acc_device_current;
}
PRAGMATA_ROUTINE acc_device_t acc_get_device_type(void) {
  return acc_device_host;
}
PRAGMATA_ROUTINE int acc_get_device_num(acc_device_t type) {
  return acc_get_num_devices(type) - 1;
}
PRAGMATA_ROUTINE void acc_set_device_type(acc_device_t type PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_set_device_num(int number PRAGMATA_UNUSED,
                                         acc_device_t type PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_init(acc_device_t type PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_init_device(int number PRAGMATA_UNUSED,
                                      acc_device_t type PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_shutdown(acc_device_t type PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_shutdown_device(int number PRAGMATA_UNUSED,
                                          acc_device_t type PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE size_t acc_get_property(int number, acc_device_t type,
                                         acc_device_property_t property) {
  return number == 0 && acc_get_num_devices(type) &&
         property == acc_property_shared_memory_support;
}
PRAGMATA_ROUTINE const char *
acc_get_property_string(int number, acc_device_t type,
                        acc_device_property_t property) {
  if (number != 0 || !acc_get_num_devices(type))
    return NULL;
  if (property == acc_property_name)
    return "host";
  return property == acc_property_vendor || property == acc_property_driver
             ? "Pragmata"
             : NULL;
}

/* Queues. Each construct has ended before the program goes on. */
extern int pragmata_default_queue;
__attribute__((weak)) int pragmata_default_queue = acc_async_noval;
PRAGMATA_ROUTINE int acc_get_default_async(void) {
  return pragmata_default_queue;
}
PRAGMATA_ROUTINE void acc_set_default_async(int queue) {
  pragmata_default_queue = queue == acc_async_default ? acc_async_noval : queue;
}
PRAGMATA_ROUTINE int acc_async_test(int queue PRAGMATA_UNUSED) { return 1; }
PRAGMATA_ROUTINE int acc_async_test_device(int queue PRAGMATA_UNUSED,
                                           int number PRAGMATA_UNUSED) {
  return 1;
}
PRAGMATA_ROUTINE int acc_async_test_all(void) { return 1; }
PRAGMATA_ROUTINE int acc_async_test_all_device(int number PRAGMATA_UNUSED) {
  return 1;
}
PRAGMATA_ROUTINE void acc_wait(int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_device(int queue PRAGMATA_UNUSED,
                                      int number PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_async(int waited PRAGMATA_UNUSED,
                                     int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_device_async(int waited PRAGMATA_UNUSED,
                                            int queue PRAGMATA_UNUSED,
                                            int number PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_all(void) {}
PRAGMATA_ROUTINE void acc_wait_all_device(int number PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_all_async(int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_wait_all_device_async(int queue PRAGMATA_UNUSED,
                                                int number PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_async_wait(int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_async_wait_all(void) {}
PRAGMATA_ROUTINE int acc_wait_any(int count, int *queues) {
  int index;
  for (index = 0; index < count; index++)
    if (queues[index] != acc_async_sync)
      return index;
  return -1;
}
PRAGMATA_ROUTINE int acc_wait_any_device(int count, int *queues,
                                         int number PRAGMATA_UNUSED) {
  return acc_wait_any(count, queues);
}

/* Data. An address on the device is the same as on the host. */
PRAGMATA_ROUTINE void *acc_malloc(size_t bytes) {
  return bytes ? __builtin_malloc(bytes) : NULL;
}
PRAGMATA_ROUTINE void acc_free(void *data) { __builtin_free(data); }
PRAGMATA_ROUTINE void *acc_copyin(void *data, size_t bytes PRAGMATA_UNUSED) {
  return data;
}
PRAGMATA_ROUTINE void *acc_present_or_copyin(void *data,
                                             size_t bytes PRAGMATA_UNUSED) {
  return data;
}
PRAGMATA_ROUTINE void *acc_pcopyin(void *data, size_t bytes PRAGMATA_UNUSED) {
  return data;
}
PRAGMATA_ROUTINE void *acc_create(void *data, size_t bytes PRAGMATA_UNUSED) {
  return data;
}
PRAGMATA_ROUTINE void *acc_present_or_create(void *data,
                                             size_t bytes PRAGMATA_UNUSED) {
  return data;
}
PRAGMATA_ROUTINE void *acc_pcreate(void *data, size_t bytes PRAGMATA_UNUSED) {
  return data;
}
PRAGMATA_ROUTINE void *acc_deviceptr(void *data) { return data; }
PRAGMATA_ROUTINE void *acc_hostptr(void *data) { return data; }
PRAGMATA_ROUTINE int acc_is_present(void *data PRAGMATA_UNUSED,
                                    size_t bytes PRAGMATA_UNUSED) {
  return 1;
}
PRAGMATA_ROUTINE void acc_copyout(void *data PRAGMATA_UNUSED,
                                  size_t bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_copyout_finalize(void *data PRAGMATA_UNUSED,
                                           size_t bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_delete(void *data PRAGMATA_UNUSED,
                                 size_t bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_delete_finalize(void *data PRAGMATA_UNUSED,
                                          size_t bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_update_device(void *data PRAGMATA_UNUSED,
                                        size_t bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_update_self(void *data PRAGMATA_UNUSED,
                                      size_t bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_copyin_async(void *data PRAGMATA_UNUSED,
                                       size_t bytes PRAGMATA_UNUSED,
                                       int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_create_async(void *data PRAGMATA_UNUSED,
                                       size_t bytes PRAGMATA_UNUSED,
                                       int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_copyout_async(void *data PRAGMATA_UNUSED,
                                        size_t bytes PRAGMATA_UNUSED,
                                        int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_copyout_finalize_async(void *data PRAGMATA_UNUSED,
                                                 size_t bytes PRAGMATA_UNUSED,
                                                 int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_delete_async(void *data PRAGMATA_UNUSED,
                                       size_t bytes PRAGMATA_UNUSED,
                                       int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_delete_finalize_async(void *data PRAGMATA_UNUSED,
                                                size_t bytes PRAGMATA_UNUSED,
                                                int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_update_device_async(void *data PRAGMATA_UNUSED,
                                              size_t bytes PRAGMATA_UNUSED,
                                              int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_update_self_async(void *data PRAGMATA_UNUSED,
                                            size_t bytes PRAGMATA_UNUSED,
                                            int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_map_data(void *data PRAGMATA_UNUSED,
                                   void *device PRAGMATA_UNUSED,
                                   size_t bytes PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_unmap_data(void *data PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_attach(void **pointer PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_attach_async(void **pointer PRAGMATA_UNUSED,
                                       int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_detach(void **pointer PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_detach_async(void **pointer PRAGMATA_UNUSED,
                                       int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_detach_finalize(void **pointer PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_detach_finalize_async(void **pointer PRAGMATA_UNUSED,
                                                int queue PRAGMATA_UNUSED) {}
PRAGMATA_ROUTINE void acc_memcpy_device(void *to, void *from, size_t bytes) {
  if (bytes)
    __builtin_memmove(to, from, bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_to_device(void *to, void *from, size_t bytes) {
  acc_memcpy_device(to, from, bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_from_device(void *to, void *from,
                                             size_t bytes) {
  acc_memcpy_device(to, from, bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_device_async(void *to, void *from,
                                              size_t bytes,
                                              int queue PRAGMATA_UNUSED) {
  acc_memcpy_device(to, from, bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_to_device_async(void *to, void *from,
                                                 size_t bytes,
                                                 int queue PRAGMATA_UNUSED) {
  acc_memcpy_device(to, from, bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_from_device_async(void *to, void *from,
                                                   size_t bytes,
                                                   int queue PRAGMATA_UNUSED) {
  acc_memcpy_device(to, from, bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_d2d(void *to, void *from, size_t bytes,
                                     int to_number PRAGMATA_UNUSED,
                                     int from_number PRAGMATA_UNUSED) {
  acc_memcpy_device(to, from, bytes);
}
PRAGMATA_ROUTINE void acc_memcpy_d2d_async(void *to, void *from, size_t bytes,
                                           int to_number PRAGMATA_UNUSED,
                                           int from_number PRAGMATA_UNUSED,
                                           int queue PRAGMATA_UNUSED) {
  acc_memcpy_device(to, from, bytes);
}

#undef PRAGMATA_ROUTINE
#undef PRAGMATA_UNUSED
#ifdef __cplusplus
}
#endif

#endif
