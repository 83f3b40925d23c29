// All 64 bits of an index pick a case. Stock `mlir-runner` sees only 32, so it is no reference here.
// RUN: for level in 0 3; do pragmata run %s -O$level | xargs | FileCheck %s; done
// DEVICE: pragmata run %s --device %d | xargs | FileCheck %s
// CHECK: 10 11 99 99 12 99 13 14 99 99

memref.global @selectors : memref<10xindex> =
  dense<[0, 1, 4294967296, 4294967297, -1, 4294967295, 8589934593, -4294967296, 2, -2147483649]>

func.func @main() {
  %selectors = memref.get_global @selectors : memref<10xindex>
  %picked = memref.alloc() : memref<10xi32>
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to 10 {
      %selector = affine.load %selectors[%i] : memref<10xindex>
      %r = scf.index_switch %selector -> i32
      case 0 {
        %c = arith.constant 10 : i32
        scf.yield %c : i32
      }
      case 1 {
        %c = arith.constant 11 : i32
        scf.yield %c : i32
      }
      case -1 {
        %c = arith.constant 12 : i32
        scf.yield %c : i32
      }
      case 8589934593 {
        %c = arith.constant 13 : i32
        scf.yield %c : i32
      }
      case -4294967296 {
        %c = arith.constant 14 : i32
        scf.yield %c : i32
      }
      default {
        %c = arith.constant 99 : i32
        scf.yield %c : i32
      }
      affine.store %r, %picked[%i] : memref<10xi32>
    }
  }
  affine.for %i = 0 to 10 {
    %r = affine.load %picked[%i] : memref<10xi32>
    vector.print %r : i32
  }
  return
}
