// One kernel for each target, and its description.
// RUN: pragmata build %s --target spirv-vulkan -o %t.spv && FileCheck %s --check-prefix=JSON < %t.spv.json
// RUN: pragmata-opt %s --pragmata-to-spirv | FileCheck %s --check-prefix=OPENCL-FORM --implicit-check-not=arith. --implicit-check-not=scf.
// RUN: pragmata build %s --target spirv-vulkan -o %t.mlir && mlir-opt %t.mlir | FileCheck %s --check-prefix=VULKAN-FORM
// RUN: pragmata build %s --target amdgcn-amd-amdhsa --cpu gfx90a -o %t.s && FileCheck %s --check-prefix=AMD < %t.s
// RUN: pragmata build %s --target amdgcn-amd-amdhsa --cpu gfx1200 -o %t.o && llvm-readelf -h %t.o | grep -i 'amd.*gpu'
// RUN: pragmata build %s --target nvptx64-nvidia-cuda -o %t.ptx && FileCheck %s --check-prefix=PTX < %t.ptx
// RUN: for file in %S/../oacc/{atomics,carried,inferred,kernels,private}.mlir %S/values.mlir; do \
// RUN:   for target in amdgcn-amd-amdhsa nvptx64-nvidia-cuda spirv64; do pragmata build "$file" --target $target -o %t 2>&1 | not grep error; done; \
// RUN: done
// RUN: pragmata targets | FileCheck %s --check-prefix=LISTING

// JSON: "name": "norm_kernel0",
// JSON-NEXT: "source": "{{.*}}outputs.mlir:[[@LINE+41]]:3",
// JSON-NEXT: "function": "norm",
// JSON-NEXT: "workgroup_size": 96,
// JSON-NEXT: "gangs": "maxsi(arg2, 1)",
// JSON: "kind": "first_gang"
// JSON: "kind": "input",
// JSON-NEXT: "type": "memref<?xf64, strided<[?]>>",
// JSON-NEXT: "value": "arg0"
// JSON: "value": "start(arg0)"
// JSON: "value": "size(arg0, 0)"
// JSON: "value": "stride(arg0, 0)"
// JSON: "name": "norm_kernel1",
// JSON: "gangs": "1",

// OPENCL-FORM: spirv.module Physical64 OpenCL
// OPENCL-FORM: spirv.CL.sin
// OPENCL-FORM: spirv.ControlBarrier
// OPENCL-FORM: spirv.ExecutionMode @norm_kernel0 "LocalSize", 96, 1, 1

// VULKAN-FORM: spirv.module PhysicalStorageBuffer64 Vulkan
// VULKAN-FORM: !spirv.ptr<!spirv.array<96 x f64>, Workgroup>
// VULKAN-FORM: spirv.EntryPoint "GLCompute" @norm_kernel0

// AMD: s_barrier
// AMD: .amdhsa_kernel norm_kernel0
// AMD: .max_flat_workgroup_size: 96

// PTX: .entry norm_kernel0
// PTX: .reqntid 96
// PTX: bar{{.*}}.sync
// PTX-NOT: .extern

// LISTING: amdgcn-amd-amdhsa
// LISTING: spirv-vulkan
// LISTING: devices:
// LISTING: vulkan:
// LISTING: opencl:

func.func @norm(%a: memref<?xf64, strided<[?]>>, %sum: memref<f64>, %gangs: index) {
  %c0 = arith.constant 0 : index
  %n = memref.dim %a, %c0 : memref<?xf64, strided<[?]>>
  oacc.parallel_loop [gang, vector, num_gangs(%gangs), vector_length(96), reduction(add: %sum : memref<f64>)] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : memref<?xf64, strided<[?]>>
      %y = math.sin %x : f64
      %old = affine.load %sum[] : memref<f64>
      %new = arith.addf %old, %y : f64
      affine.store %new, %sum[] : memref<f64>
    }
  }
  return
}
