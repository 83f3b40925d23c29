// The data directives and the runtime routines, where the host is the only device.

// RUN: on-any-threads %s | FileCheck %s
// RUN: pragmata-cc -std=c89 -Wall -Wextra -pedantic -Wno-comment -Werror -fsyntax-only -include openacc.h -x c /dev/null -Wno-empty-translation-unit
// RUN: pragmata-c++ -std=c++98 -Wall -Wextra -pedantic -Werror -fsyntax-only -include openacc.h -x c++ /dev/null
// RUN: pragmata explain %s --strict --format json | grep -c '"directive"' | diff - <(grep -c '^#pragma' %s)

#include <openacc.h>
#include <stdio.h>

static int table[4];
#pragma acc declare create(table)

int main(void) {
  int a[8] = {0}, *p = a, queues[] = {acc_async_sync, 3};
#pragma acc init
#pragma acc set default_async(3) device_type(host)
#pragma acc enter data copyin(p[0 : 8]) async(1)
#pragma acc data present(p[0 : 8]) if (a[0] == 0)
  {
#pragma acc host_data use_device(p)
    acc_memcpy_to_device(p + 6, queues, sizeof queues);
#pragma acc parallel loop async
    for (int i = 0; i < 4; i++) {
#pragma acc cache(table[i : 1])
      p[i] = i + acc_on_device(acc_device_host) + table[i];
    }
#pragma acc update self(p[0 : 8]) device(table) if_present
  }
#pragma acc wait(1) async(2)
#pragma acc exit data copyout(p[0 : 8]) finalize
#pragma acc shutdown
  // CHECK: 202211 4 3 3
  printf("%d %d %d %d\n", _OPENACC, a[3], a[7], acc_get_default_async());
  // CHECK: 1 0 1 1 1 host
  printf("%d %d %d %d %d %s\n", acc_get_num_devices(acc_get_device_type()),
         acc_get_num_devices(acc_device_not_host), acc_copyin(a, 4) == a,
         acc_is_present(a, sizeof a), acc_wait_any(2, queues),
         acc_get_property_string(0, acc_device_host, acc_property_name));
}
