// More gangs than one dispatch takes, more lanes than a workgroup has, and more shared data than fits.
// RUN: same-as-plain %s
// DEVICE: same-on-device %s %d
// DEVICE: pragmata explain %s --device %d | FileCheck %s

func.func @main() {
  %c0 = arith.constant 0 : index
  %n = arith.constant 600000 : index
  %a = memref.alloc(%n) : memref<?xindex>
  oacc.parallel_loop [gang, num_gangs(%n), vector_length(1)] {
    affine.for %i = 0 to %n {
      affine.store %i, %a[%i] : memref<?xindex>
    }
  }

  %row = memref.alloc() : memref<300000xindex>
  // CHECK: adjusted: oacc.parallel_loop [gang, num_gangs(2), vector_length(100000)
  // CHECK: vector_length: {{[0-9]+}}, since the device or its memory has no room for more
  %total = oacc.parallel_loop [gang, num_gangs(2), vector_length(100000), private(%row : memref<300000xindex>)] -> index {
    %sum = affine.for %half = 0 to 2 iter_args(%start = %c0) -> index {
      oacc.loop [vector] {
        affine.for %j = 0 to 300000 {
          %x = affine.load %a[%half * 300000 + %j] : memref<?xindex>
          affine.store %x, %row[299999 - %j] : memref<300000xindex>
        }
      }
      %next = oacc.loop [vector] -> index {
        %inner = affine.for %j = 0 to 300000 iter_args(%s = %start) -> index {
          %x = affine.load %row[%j] : memref<300000xindex>
          %y = arith.muli %x, %j : index
          %t = arith.addi %s, %y : index
          affine.yield %t : index
        }
        oacc.yield %inner : index
      }
      affine.yield %next : index
    }
    oacc.yield %sum : index
  }
  vector.print %total : index
  return
}
