// Which device a program takes, and what its predicates say there.

// RUN: pragmata-cc -O2 --offload=vulkan,opencl,cuda %s -o %t
// RUN: VK_ICD_FILENAMES=none OCL_ICD_VENDORS=none CUDA_VISIBLE_DEVICES= %t | grep '^host 0 0'
// RUN: readelf -d %t | not grep 'NEEDED.*\(LLVM\|MLIR\|vulkan\|OpenCL\|cuda\)'
//
// An emulated device is taken only when it is asked for.
// DEVICE: pragmata-cc -O2 --offload=vulkan,opencl,cuda %s -o %t && %t | grep '^device'
// VULKAN: unset ACC_DEVICE_TYPE; %t | grep '^host'; posing laptop %t | grep '^device 0 0 Discrete'
// VULKAN: ACC_DEVICE_NUM=0 posing laptop %t | grep '^device 0 0 Integrated'
// CUDA: unset ACC_DEVICE_TYPE; POSE=pair %t | grep '^device 1 0 Discrete'
// CUDA: ACC_DEVICE_TYPE=NVIDIA ACC_DEVICE_NUM=0 POSE=pair %t | grep '^device 1 0 Integrated'
// CUDA: ACC_DEVICE_NUM=1 exits 1 %t 2>&1 | grep error
// CUDA: POSE=sm_75 %t | grep '^device 0 0' && POSE=sm_90 %t | grep '^device 1 1'

#include <openacc.h>
#include <pragmata.h>
#include <stdio.h>

int main(void) {
  int said[3] = {0};
#pragma acc serial
  {
    said[0] = acc_on_device(acc_device_not_host);
    if (pragmata_supports("sm_70") && pragmata_supports("sm_80"))
      said[1] = 1;
    if (pragmata_supports("sm_90"))
      said[2] = 1;
  }
  acc_device_t type = acc_get_device_type();
  printf("%s %d %d %s\n", said[0] ? "device" : "host", said[1], said[2],
         acc_get_property_string(acc_get_device_num(type), type, acc_property_name));
}
