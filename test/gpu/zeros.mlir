// A constant zero keeps its sign, which Mesa's own simplifications would lose.
// RUN: pragmata run %s | FileCheck %s
// DEVICE: for type in f32 f64; do sed s/f32/$type/ %s | pragmata run - --device %d | FileCheck %s; done

// CHECK: ( -0, 0, -0, -0, 0, -0, 0, 0 )
!real = f32
func.func @main() {
  %a = memref.alloc() : memref<16x!real>
  %x = arith.constant 5.0 : !real
  linalg.fill ins(%x : !real) outs(%a : memref<16x!real>)
  oacc.serial {
    %v = affine.load %a[15] : memref<16x!real>
    %one = arith.constant 1.0 : !real
    %m = arith.constant -1.0 : !real
    %z = arith.constant 0.0 : !real
    %nz = arith.constant -0.0 : !real
    %c = arith.cmpf olt, %v, %one : !real
    %0 = arith.select %c, %one, %nz : !real
    %1 = arith.select %c, %m, %z : !real
    %2 = arith.select %c, %v, %nz : !real
    %n = arith.negf %v : !real
    %3 = arith.mulf %n, %z : !real
    %4 = arith.addf %3, %z : !real
    %5 = arith.addf %2, %nz : !real
    %6 = arith.subf %z, %3 : !real
    %7 = arith.subf %v, %v : !real
    affine.store %0, %a[0] : memref<16x!real>
    affine.store %1, %a[1] : memref<16x!real>
    affine.store %2, %a[2] : memref<16x!real>
    affine.store %3, %a[3] : memref<16x!real>
    affine.store %4, %a[4] : memref<16x!real>
    affine.store %5, %a[5] : memref<16x!real>
    affine.store %6, %a[6] : memref<16x!real>
    affine.store %7, %a[7] : memref<16x!real>
  }
  %c0 = arith.constant 0 : index
  %r = vector.load %a[%c0] : memref<16x!real>, vector<8x!real>
  vector.print %r : vector<8x!real>
  return
}
