// What ends a program, and what cannot become a kernel.

// DEVICE: pragmata-cc -O2 --offload=%d %s -o %t && for way in 0 1 2 3 4 5; do exits 1 timeout 20 %t $way; done 2>&1 | FileCheck %s
// RUN: pragmata-cc -O2 --offload=vulkan,cuda %s -o %t
// RUN: ACC_DEVICE_TYPE=opencl exits 1 %t 0 2>&1 | grep 'no kernels for OpenCL; build all of it with --offload=opencl'
// RUN: ACC_DEVICE_TYPE=fpga exits 1 %t 0 2>&1 | grep "ACC_DEVICE_TYPE is 'fpga'; write host"
// RUN: ACC_DEVICE_TYPE=vulkan VK_ICD_FILENAMES=none exits 1 %t 0 2>&1 | grep 'Vulkan has no device'
// RUN: not pragmata-cc --offload=metal -c %s 2>&1 | grep "does not know 'metal'"
// RUN: for it in PRINTS POINTS; do not pragmata-cc -O2 -D$it --offload=opencl -c %s; done 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: pragmata-cc -O2 -DPRINTS -DPOINTS -c %s
//
// A device that is lost or full, also with work in its queues.
// VULKAN: exits 1 posing lost timeout 20 %t 6 2>&1 | grep 'error:.*device has been lost'
// VULKAN: exits 1 posing full timeout 20 %t 7 2>&1 | grep 'errors.c:.*has no room for'
// CUDA: POSE=lost exits 1 timeout 20 %t 6 2>&1 | grep 'error:.*unspecified launch failure'
// CUDA: POSE=full exits 1 timeout 20 %t 7 2>&1 | grep 'errors.c:.*has no room for'
// CUDA: POSE=sm_60 exits 1 %t 7 2>&1 | grep 'is older than sm_70'
// DEVICE: exits 1 timeout 20 %t 8 2>&1 | grep 'errors.c:.*\(has no room for\|allows at most\)'
// DEVICE: %t 6 && %t 7

#include <assert.h>
#include <stdio.h>
#include <stdlib.h>

int a[100], large[1 << 20];

static void fail(int way, int *p) {
  if (way == 0) {
    // CHECK: errors.c:[[@LINE+1]]:1: 'p[0:10]' must be present, {{.*}} [acc_error_not_present]
#pragma acc update self(p[0 : 10])
  }
#pragma acc enter data copyin(a[0 : 50])
  if (way == 1) {
    // CHECK: errors.c:[[@LINE+1]]:1: 'a[40:20]' is only partly present {{.*}} [acc_error_partly_present]
#pragma acc enter data copyin(a[40 : 20])
  } else if (way == 2) {
    // CHECK: errors.c:[[@LINE+1]]:1: 'large' must be present
#pragma acc serial default(present)
    large[0] = 1;
  } else if (way == 3) {
    // CHECK: errors.c:[[@LINE+1]]:1: 'p' is not on the device, and the size that a copy would need is not known
#pragma acc parallel loop
    for (int i = 0; i < 10; i++)
      p[a[i] + i] = 0;
  } else if (way == 4) {
    // CHECK: errors.c:[[@LINE+1]]:1: an assertion has failed at line [[@LINE+3]]
#pragma acc parallel loop async
    for (int i = 0; i < 10; i++)
      assert(a[i] > 0);
  } else if (way == 5) {
    int *rows[] = {p, p + 1};
    // CHECK: errors.c:[[@LINE+1]]:1: 'rows' is not on the device, and the kernel follows the pointers in it
#pragma acc parallel loop
    for (int i = 0; i < 2; i++)
      *rows[i] = 0;
  } else if (way == 6) {
    for (int queue = 1; queue < 4; queue++) {
#pragma acc serial async(queue) wait(queue - 1)
      a[0]++;
    }
  } else if (way == 7) {
#pragma acc enter data create(large) async
  } else {
#pragma acc enter data create(p[0 : 1L << 42])
  }
#pragma acc wait
}

int main(int count, char **arguments) { fail(atoi(arguments[count - 1]), malloc(400)); }

#ifdef PRINTS
void prints(void) {
#pragma acc serial
  // REFUSED: errors.c:[[@LINE+1]]:{{.*}} error: a kernel cannot read or write a file [device]
  puts("hello");
}
#endif

#ifdef POINTS
void points(int (*function)(int)) {
#pragma acc serial
  // REFUSED: errors.c:[[@LINE+1]]:{{.*}} error: {{.*}} [device]
  a[0] = function(1);
}
#endif
