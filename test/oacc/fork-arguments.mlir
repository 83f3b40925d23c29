// All launches start through one function, which passes by value what gangs only read, as far as 13 words go.
// RUN: same-as-plain %s
// RUN: pragmata build %s -o - --emit llvm-ir | FileCheck %s
// RUN: pragmata build %s --target aarch64-linux-gnu -o %t && emulate aarch64 max %t | diff - <(run-plain %s)

// CHECK-LABEL: define {{.*}} @widths(
// CHECK-NOT:     alloca
// CHECK:         call {{.*}} @__pragmata_fork13(
func.func @widths(%out: memref<8xf64>, %gangs: index, %bit: i1, %byte: i8, %single: f32, %double: f64)
    attributes {no_inline} {
  oacc.parallel_loop [num_gangs(%gangs : index), gang] {
    affine.for %i = 0 to 8 {
      %small = arith.sitofp %byte : i8 to f64
      %wide = arith.extf %single : f32 to f64
      %chosen = arith.select %bit, %small, %wide : f64
      %product = arith.mulf %chosen, %double : f64
      %old = affine.load %out[%i] : memref<8xf64>
      %new = arith.addf %old, %product : f64
      affine.store %new, %out[%i] : memref<8xf64>
    }
  }
  return
}

// These views have 18 words that matter, and the integer fits no word.
// CHECK-LABEL: define {{.*}} @too_many(
// CHECK:         alloca
// CHECK:         call {{.*}} @__pragmata_fork26(
!view = memref<8xf64, strided<[?], offset: ?>>
func.func @too_many(%a: !view, %b: !view, %c: !view, %d: !view, %e: !view, %out: !view, %long: i128)
    attributes {no_inline} {
  oacc.parallel_loop [num_gangs(3), gang] {
    affine.for %i = 0 to 8 {
      %c64 = arith.constant 64 : i128
      %high = arith.shrsi %long, %c64 : i128
      %low = arith.xori %long, %high : i128
      %both = arith.trunci %low : i128 to i32
      %0 = arith.sitofp %both : i32 to f64
      %aa = affine.load %a[%i] : !view
      %1 = arith.addf %0, %aa : f64
      %bb = affine.load %b[%i] : !view
      %2 = arith.addf %1, %bb : f64
      %cc = affine.load %c[%i] : !view
      %3 = arith.addf %2, %cc : f64
      %dd = affine.load %d[%i] : !view
      %4 = arith.addf %3, %dd : f64
      %ee = affine.load %e[%i] : !view
      %5 = arith.addf %4, %ee : f64
      affine.store %5, %out[%i] : !view
    }
  }
  return
}

// The region writes this variable, so it needs its address.
// CHECK-LABEL: define {{.*}} @written(
// CHECK:         alloca
// CHECK:         call {{.*}} @__pragmata_fork13(
// CHECK-LABEL: define {{.*}} @__pragmata_fork13(
// CHECK-NOT:     alloca
// CHECK:         call {{.*}} @__kmpc_fork_call(
func.func @written(%term: i32) -> i32 attributes {no_inline} {
  %total = memref.alloca() : memref<i32>
  memref.store %term, %total[] : memref<i32>
  oacc.parallel_loop [num_gangs(3), gang] {
    affine.for %i = 0 to 8 {
      memref.atomic_rmw addi %term, %total[] : (i32, memref<i32>) -> i32
    }
  }
  %sum = memref.load %total[] : memref<i32>
  return %sum : i32
}

memref.global @first : memref<8xf64> = dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0]>
memref.global @second : memref<8xf64> = dense<0.0>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %yes = arith.constant true
  %no = arith.constant false
  %byte = arith.constant -100 : i8
  %single = arith.constant -0.25 : f32
  %double = arith.constant 1.5 : f64
  %long = arith.constant 0x50000000000000003 : i128
  %first = memref.get_global @first : memref<8xf64>
  %second = memref.get_global @second : memref<8xf64>
  call @widths(%first, %c3, %yes, %byte, %single, %double) : (memref<8xf64>, index, i1, i8, f32, f64) -> ()
  call @widths(%first, %c1, %no, %byte, %single, %double) : (memref<8xf64>, index, i1, i8, f32, f64) -> ()
  %a = memref.cast %first : memref<8xf64> to !view
  %out = memref.cast %second : memref<8xf64> to !view
  call @too_many(%a, %a, %a, %a, %a, %out, %long) : (!view, !view, !view, !view, !view, !view, i128) -> ()
  %all = vector.load %second[%c0] : memref<8xf64>, vector<8xf64>
  vector.print %all : vector<8xf64>
  %term = arith.constant 7 : i32
  %sum = call @written(%term) : (i32) -> i32
  vector.print %sum : i32
  return
}
