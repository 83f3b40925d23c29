// Variables that are declared in a loop's body are private too, and overflow no stack.
// RUN: ulimit -s 2048 && OMP_NUM_THREADS=2 pragmata run %s | FileCheck %s
// DEVICE: same-on-device %s %d

// CHECK: {{^}}9900{{$}}
func.func @main() {
  %c0 = arith.constant 0 : index
  %n = arith.constant 100000 : index
  %total = oacc.parallel_loop [gang] -> index {
    %sum = affine.for %i = 0 to 100 iter_args(%s = %c0) -> index {
      %huge = memref.alloca() : memref<12500000xindex>
      %dynamic = memref.alloca(%n) : memref<?xindex>
      %x = func.call @through(%huge, %dynamic, %i) : (memref<12500000xindex>, memref<?xindex>, index) -> index
      %t = arith.addi %s, %x : index
      affine.yield %t : index
    }
    oacc.yield %sum : index
  }
  vector.print %total : index
  return
}

func.func @through(%a: memref<12500000xindex>, %b: memref<?xindex>, %i: index) -> index attributes {no_inline} {
  memref.store %i, %a[%i] : memref<12500000xindex>
  memref.store %i, %b[%i] : memref<?xindex>
  %x = memref.load %a[%i] : memref<12500000xindex>
  %y = memref.load %b[%i] : memref<?xindex>
  %z = arith.addi %x, %y : index
  return %z : index
}
