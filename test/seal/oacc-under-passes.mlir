// Clean-up passes change no sealed construct's meaning.
// RUN: same-as-plain %s
// RUN: pragmata-opt %s --inline --canonicalize --cse | FileCheck %s
// DEVICE: same-on-device %s %d

// An orphaned loop stays with the function that gives it its level.
// CHECK-LABEL: func.func private @in_order(
// CHECK-SAME: oacc.routine
// CHECK: oacc.nest
func.func private @in_order(%a: memref<1000xindex>) {
  %c1 = arith.constant 1 : index
  oacc.routine [seq]
  oacc.loop {
    affine.for %i = 0 to 1000 {
      affine.store %c1, %a[%i] : memref<1000xindex>
    }
  }
  return
}

// CHECK-LABEL: func.func @main
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 1000 : index
  %a = memref.alloc() : memref<1000xindex>
  oacc.parallel {
    func.call @in_order(%a) : (memref<1000xindex>) -> ()
  }

  // The gang loop has one trip, then none. Neither may hand `gang` on to the prefix sum within.
  // CHECK: oacc.nest [counter(from: %c0, to: %c1, step: %c1), gang]
  // CHECK: scf.for
  oacc.parallel_loop [gang] {
    scf.for %once = %c0 to %c1 step %c1 {
      scf.for %i = %c1 to %n step %c1 {
        %before = arith.subi %i, %c1 : index
        %x = memref.load %a[%before] : memref<1000xindex>
        %y = memref.load %a[%i] : memref<1000xindex>
        %z = arith.addi %x, %y : index
        memref.store %z, %a[%i] : memref<1000xindex>
      }
    }
  }
  oacc.parallel_loop [gang] {
    scf.for %never = %c0 to %c0 step %c1 {
      memref.store %c0, %a[%c0] : memref<1000xindex>
    }
  }

  // The private variable is a cast, and an equal view of it exists outside.
  // CHECK: private(
  // CHECK-NEXT: ^bb0(%{{.*}}: index, %[[OWN:.*]]: memref<?xindex>):
  // CHECK-NEXT: memref.subview %[[OWN]]
  %storage = memref.alloc() : memref<8xindex>
  %t = memref.cast %storage : memref<8xindex> to memref<?xindex>
  %outside = memref.subview %t[2] [4] [1] : memref<?xindex> to memref<4xindex, strided<[1], offset: 2>>
  memref.store %c0, %outside[%c0] : memref<4xindex, strided<[1], offset: 2>>
  oacc.parallel_loop [gang, private(%t : memref<?xindex>)] {
    scf.for %i = %c0 to %n step %c1 {
      %inside = memref.subview %t[2] [4] [1] : memref<?xindex> to memref<4xindex, strided<[1], offset: 2>>
      %x = memref.load %a[%i] : memref<1000xindex>
      memref.store %x, %inside[%c0] : memref<4xindex, strided<[1], offset: 2>>
      %c2 = arith.constant 2 : index
      %y = memref.load %t[%c2] : memref<?xindex>
      %z = arith.muli %y, %i : index
      memref.store %z, %a[%i] : memref<1000xindex>
    }
  }

  %sum = affine.for %i = 0 to 1000 iter_args(%s = %c0) -> index {
    %x = affine.load %a[%i] : memref<1000xindex>
    %next = arith.addi %s, %x : index
    affine.yield %next : index
  }
  vector.print %sum : index
  return
}
