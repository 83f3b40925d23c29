// A compute construct inherits `default(present)` from a data construct around it.
// RUN: pragmata run %s | xargs | grep -x '7 7'
// DEVICE: exits 1 pragmata run %s --device %d 2>&1 | FileCheck %s

!row = memref<1xi32>

func.func @main() {
  %named = memref.alloc() : !row
  %absent = memref.alloc() : !row
  %seven = arith.constant 7 : i32
  oacc.data [copy(%named : !row), default(present)] {
    oacc.serial {
      affine.store %seven, %named[0] : !row
    }
    // CHECK: error: {{.*}}:[[@LINE+1]]:5: the memref<1xi32> of line 9 must be present, and is not on the device
    oacc.serial {
      affine.store %seven, %absent[0] : !row
    }
  }
  %x = affine.load %named[0] : !row
  %y = affine.load %absent[0] : !row
  vector.print %x : i32
  vector.print %y : i32
  return
}
