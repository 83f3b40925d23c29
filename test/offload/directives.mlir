// The data directives of the `oacc` dialect.

// RUN: pragmata-opt %s | pragmata-opt --emit-bytecode | pragmata run - | xargs | FileCheck %s --check-prefix=SHARED
// RUN: pragmata build %s --offload=vulkan,opencl,cuda -o %t && ACC_DEVICE_TYPE=host %t | xargs | FileCheck %s --check-prefix=SHARED
// DEVICE: pragmata run %s --device %d | xargs | FileCheck %s
// DEVICE: pragmata build %s --offload=vulkan,opencl,cuda -o %t && %t | xargs | FileCheck %s

// SHARED: {{^}}4 6 6 8 10 12 7 9{{$}}
// CHECK: {{^}}0 6 6 6 6 12 7 7{{$}}

!array = memref<4xi32>

memref.global "private" @step : memref<1xi32> = dense<2>
oacc.declare [copyin(@step)]

func.func @add(%a: !array, %queue: index) {
  %step = memref.get_global @step : memref<1xi32>
  oacc.parallel_loop [gang, vector, present(%a : !array), async(%queue)] {
    affine.for %i = 0 to 4 {
      %x = affine.load %a[%i] : !array
      %d = affine.load %step[0] : memref<1xi32>
      %y = arith.addi %x, %d : i32
      affine.store %y, %a[%i] : !array
    }
  }
  return
}

func.func @show(%a: !array) {
  %x = affine.load %a[3] : !array
  vector.print %x : i32
  return
}

func.func @main() {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %a = memref.alloc() : !array
  linalg.fill ins(%zero : i32) outs(%a : !array)
  oacc.update [self(%a : !array), if_present]
  oacc.enter_data [copyin(%a : !array), async(1)]
  func.call @add(%a, %one) : (!array, index) -> ()
  oacc.wait [wait(1), async(2)]
  func.call @add(%a, %two) : (!array, index) -> ()
  oacc.wait
  func.call @show(%a) : (!array) -> ()
  func.call @add(%a, %one) : (!array, index) -> ()
  oacc.update [self(%a : !array), wait(1)]
  func.call @show(%a) : (!array) -> ()

  // It stays until its last reference ends.
  oacc.enter_data [create(%a : !array)]
  oacc.enter_data [create(%a : !array)]
  func.call @show(%a) : (!array) -> ()
  func.call @add(%a, %one) : (!array, index) -> ()
  oacc.exit_data [copyout(%a : !array), wait]
  func.call @show(%a) : (!array) -> ()
  func.call @add(%a, %one) : (!array, index) -> ()
  oacc.wait
  func.call @show(%a) : (!array) -> ()
  oacc.host_data [use_device(%a : !array)] {
    oacc.serial [deviceptr(%a : !array)] {
      %twelve = arith.constant 12 : i32
      affine.store %twelve, %a[3] : !array
    }
  }
  oacc.exit_data [copyout(%a : !array), finalize]
  func.call @show(%a) : (!array) -> ()

  %seven = arith.constant 7 : i32
  oacc.enter_data [create(%a : !array)]
  linalg.fill ins(%seven : i32) outs(%a : !array)
  oacc.update [device(%a : !array)]
  oacc.update [host(%a : !array)]
  func.call @show(%a) : (!array) -> ()
  func.call @add(%a, %one) : (!array, index) -> ()
  oacc.exit_data [delete(%a : !array), wait]
  func.call @show(%a) : (!array) -> ()
  return
}
