// In SPIR-V a predicate is a specialization constant, which the runtime sets from the device.
// RUN: pragmata build %s --target spirv-vulkan -o %t && FileCheck %s --check-prefix=JSON --implicit-check-not=sse < %t.json
// RUN: pragmata build %s --target spirv-vulkan --features=+vulkan,-opencl -o %t && not grep 'supports.vulkan\|supports.opencl' %t.json
// RUN: pragmata build %s --target spirv64 --emit asm -o - | grep -c OpSpecConstantFalse | grep -x 6
// SPIRV: pragmata build %s --device %d -o %t && valid-spirv %t %d && spirv-dis %t | FileCheck %s --check-prefix=BINARY
// SPIRV: pragmata run %s --device %d | FileCheck %s --check-prefix=ON-%d
// RUN: pragmata run %s --cpu x86-64 | FileCheck %s --check-prefix=ON-cpu

// JSON: "name": "processor_is.gfx942",
// JSON: "name": "supports.vulkan",
// JSON-NEXT: "id": 1348003258
// BINARY: OpDecorate [[VULKAN:%.*]] SpecId 1348003258
// BINARY: [[VULKAN]] = OpSpecConstantFalse

// ON-vulkan: ( 1, 0, 1, 0, 0, 0, 2, 3 )
// ON-opencl: ( 0, 1, 1, 1, 0, 0, 2, 4 )
// ON-cpu: ( 0, 0, 0, 0, 0, 1, 2, 4 )

// Each side answers for itself, also in a routine.
func.func private @api() -> i32 {
  %three = arith.constant 3 : i32
  %four = arith.constant 4 : i32
  %vulkan = feature.supports "vulkan"
  %r = feature.if %vulkan -> i32 {
    feature.yield %three : i32
  } else {
    feature.yield %four : i32
  }
  return %r : i32
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %out = memref.alloca() : memref<8xi32>
  %vulkan = feature.supports "vulkan"
  %opencl = feature.supports "opencl"
  %doubles = feature.supports "fp64"
  %extension = feature.supports "cl_khr_fp64"
  %mi300 = feature.processor_is "gfx942"
  %sse = feature.supports "sse2"
  %halves = feature.supports "fp16"
  oacc.serial {
    %0 = feature.to_i1 %vulkan
    %1 = feature.to_i1 %opencl
    %2 = feature.to_i1 %doubles
    %3 = feature.to_i1 %extension
    %4 = feature.to_i1 %mi300
    %5 = feature.to_i1 %sse
    %flags = vector.from_elements %0, %1, %2, %3, %4, %5 : vector<6xi1>
    %numbers = arith.extui %flags : vector<6xi1> to vector<6xi32>
    vector.store %numbers, %out[%c0] : memref<8xi32>, vector<6xi32>

    // A device without f16 would refuse a module that so much as names it.
    %x = func.call @api() : () -> i32
    %two = feature.if %halves -> i32 {
      %h = arith.sitofp %x : i32 to f16
      %one = arith.divf %h, %h : f16
      %sum = arith.addf %one, %one : f16
      %r = arith.fptosi %sum : f16 to i32
      feature.yield %r : i32
    } else {
      %r = arith.constant 2 : i32
      feature.yield %r : i32
    }
    affine.store %two, %out[6] : memref<8xi32>
    affine.store %x, %out[7] : memref<8xi32>
  }
  %all = vector.load %out[%c0] : memref<8xi32>, vector<8xi32>
  vector.print %all : vector<8xi32>
  return
}
