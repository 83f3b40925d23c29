// Each routine of `openacc.h` but those of pointers.c and queues.c.

// RUN: pragmata build %s --offload=vulkan,opencl,cuda -o %t
// DEVICE: checks-itself %d %s

#include "check.h"

#include <string.h>

static int a[N], b[N];

static void devices(void) {
  acc_device_t type = acc_get_device_type();
  int number = acc_get_device_num(type), where[2];
  CHECK(type != acc_device_host && acc_get_num_devices(type) > number);
  CHECK(acc_get_num_devices(acc_device_not_host) > 0 && acc_on_device(acc_device_host));
  acc_init(type);
#pragma acc serial copyout(where)
  {
    where[0] = acc_on_device(acc_device_host);
    where[1] = acc_on_device(acc_device_not_host);
  }
  CHECK(!where[0] && where[1]);

  size_t room = acc_get_property(number, type, acc_property_free_memory);
  CHECK(room > 0 && room <= acc_get_property(number, type, acc_property_memory));
  CHECK(!acc_get_property(number, type, acc_property_shared_memory_support));
  CHECK(strlen(acc_get_property_string(number, type, acc_property_name)) > 0);
  void *block = acc_malloc(1 << 20);
  CHECK(acc_get_property(number, type, acc_property_free_memory) <= room - (1 << 20));
  acc_free(block);

  // Data stays while another device is current, but not past a shutdown.
  fill(a, 1);
  acc_copyin(a, sizeof a);
  acc_set_device_type(acc_device_host);
  addOnDevice(a, 10);
  acc_set_device_num(number, type);
  CHECK(all(a, 11) && sumOnDevice(a) == N);
#pragma acc set device_type(host)
  CHECK(acc_get_device_type() == acc_device_host);
  acc_set_device_type(type);
  acc_shutdown(type);
  acc_init_device(number, type);
  CHECK(!isPresent(a));
  acc_copyin(a, sizeof a);
  acc_shutdown_device(number, type);
#pragma acc init
  CHECK(!isPresent(a));
  acc_copyin(a, sizeof a);
#pragma acc shutdown
  CHECK(!isPresent(a));
}

static void data(void) {
  fill(a, 1);
  int *there = acc_copyin(a, sizeof a);
  CHECK(there != a && acc_deviceptr(a + 3) == there + 3 && acc_hostptr(there + 5) == a + 5);
  CHECK(!acc_deviceptr(b) && !acc_is_present(a, sizeof a + 1));
  CHECK(acc_pcopyin(a, sizeof a) == there && acc_present_or_copyin(a + 1, 4) == there + 1);
  addOnDevice(a, 1);
  acc_copyout(a, sizeof a);
  CHECK(all(a, 1));
  acc_update_self(a + 2, 3 * sizeof *a);
  CHECK(holds(a, 2, 5, 2, 1));
  acc_update_device(a, sizeof a);
  fill(a, 0);
  acc_copyout_finalize(a, sizeof a);
  CHECK(holds(a, 2, 5, 2, 1) && !isPresent(a));

  fill(a, 7);
  there = acc_create(a, sizeof a);
  CHECK(acc_pcreate(a, sizeof a) == there && acc_present_or_create(a, sizeof a) == there);
  addOnDevice(a, 1);
  acc_delete(a, sizeof a);
  CHECK(isPresent(a));
  acc_delete_finalize(a, sizeof a);
  CHECK(all(a, 7) && !isPresent(a));
}

static void memory(void) {
  int *one = acc_malloc(sizeof a), *other = acc_malloc(sizeof a);
  fill(a, 3);
  acc_memcpy_to_device(one, a, sizeof a);
  acc_memcpy_device(other, one, sizeof a);
  fill(b, 0);
  acc_map_data(b, other, sizeof b);
#pragma acc data copy(b)
  addOnDevice(b, 1);
  CHECK(all(b, 0) && acc_deviceptr(b) == other);
  acc_unmap_data(b);
  acc_memcpy_from_device(a + 1, other, 2 * sizeof *a);
  CHECK(holds(a, 1, 3, 4, 3) && !isPresent(b));
  acc_free(one);
  acc_free(other);

  int number = acc_get_device_num(acc_get_device_type());
  fill(a, 5);
#pragma acc data copyin(a) copyout(b)
  {
    acc_memcpy_d2d(b, a, sizeof a, number, number);
    CHECK(all(b, 0));
  }
  CHECK(all(b, 5));
}

int main(void) {
  devices();
  data();
  memory();
  puts("ok");
}
