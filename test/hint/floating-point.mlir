// No hint reorders a sum without leave. Each refused loop has a twin that has leave.
// RUN: same-as-plain %s
// RUN: pragmata explain %s --cpu x86-64-v3 | FileCheck %s
// RUN: pragmata explain %s --cpu x86-64-v3 --fast-math | FileCheck %s --check-prefix=FAST
// RUN: pragmata-opt %s --pragmata-to-llvm | mlir-translate --mlir-to-llvmir | FileCheck %s --check-prefix=IR

// FAST-COUNT-4: applied

// CHECK: refused: hint.loop [vectorize(width: 4)]
// CHECK: it would reorder a floating-point reduction (arith.addf at line [[@LINE+9]])
// IR-LABEL: @carried(
// IR-NOT: !llvm.loop
// IR: ret float
func.func @carried(%a: memref<1000xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %sum = affine.for %i = 0 to 1000 iter_args(%s = %zero) -> f32 {
    hint.loop %i [vectorize(width: 4)]
    %x = affine.load %a[%i] : memref<1000xf32>
    %t = arith.addf %s, %x : f32
    affine.yield %t : f32
  }
  return %sum : f32
}

// CHECK: applied: hint.loop [vectorize(width: 4), reassociate]
// IR-LABEL: @carried_with_leave(
// IR: fadd reassoc
// IR: !llvm.loop
func.func @carried_with_leave(%a: memref<1000xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %sum = affine.for %i = 0 to 1000 iter_args(%s = %zero) -> f32 {
    hint.loop %i [vectorize(width: 4), reassociate]
    %x = affine.load %a[%i] : memref<1000xf32>
    %t = arith.addf %s, %x : f32
    affine.yield %t : f32
  }
  return %sum : f32
}

// CHECK: refused: hint.loop [vectorize, interleave(2)]
func.func @in_memory(%a: memref<1000xf32> {llvm.noalias}, %sum: memref<f32> {llvm.noalias}) {
  affine.for %i = 0 to 1000 {
    hint.loop %i [vectorize, interleave(2)]
    %x = affine.load %a[%i] : memref<1000xf32>
    %s = affine.load %sum[] : memref<f32>
    %t = arith.addf %s, %x : f32
    affine.store %t, %sum[] : memref<f32>
  }
  return
}

// The leave covers the sum, and not the arithmetic that feeds it.
// CHECK: applied: hint.loop [simd]
// IR-LABEL: @in_memory_with_leave(
// IR: fmul float
// IR: fadd reassoc float
func.func @in_memory_with_leave(%a: memref<1000xf32> {llvm.noalias}, %sum: memref<f32> {llvm.noalias}) {
  affine.for %i = 0 to 1000 {
    hint.loop %i [simd]
    %x = affine.load %a[%i] : memref<1000xf32>
    %square = arith.mulf %x, %x : f32
    %s = affine.load %sum[] : memref<f32>
    %t = arith.addf %s, %square : f32
    affine.store %t, %sum[] : memref<f32>
  }
  return
}

func.func private @add(%x: f32, %y: f32) -> f32 {
  %z = arith.addf %x, %y : f32
  return %z : f32
}

// CHECK: refused: hint.loop [vectorize]
func.func @through_call_and_branch(%a: memref<1000xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %sum = affine.for %i = 0 to 1000 iter_args(%s = %zero) -> f32 {
    hint.loop %i [vectorize]
    %x = affine.load %a[%i] : memref<1000xf32>
    %positive = arith.cmpf ogt, %x, %zero : f32
    %t = scf.if %positive -> f32 {
      %u = func.call @add(%s, %x) : (f32, f32) -> f32
      scf.yield %u : f32
    } else {
      scf.yield %s : f32
    }
    affine.yield %t : f32
  }
  return %sum : f32
}

// A maximum is exact in any order, and each element here has a sum of its own.
// CHECK: applied: hint.loop [vectorize]
func.func @exact(%a: memref<1000xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %largest = affine.for %i = 0 to 1000 iter_args(%m = %zero) -> f32 {
    hint.loop %i [vectorize]
    %x = affine.load %a[%i] : memref<1000xf32>
    %y = arith.addf %x, %x : f32
    affine.store %y, %a[%i] : memref<1000xf32>
    %t = arith.maximumf %m, %y : f32
    affine.yield %t : f32
  }
  return %largest : f32
}

// Every partial sum is seen, so this is no reduction and the leave does not cover it.
// CHECK: refused: hint.loop [simd]
func.func @ramp(%a: memref<1000xf32>) {
  %step = arith.constant 0.1 : f32
  %last = affine.for %i = 0 to 1000 iter_args(%s = %step) -> f32 {
    hint.loop %i [simd]
    affine.store %s, %a[%i] : memref<1000xf32>
    %t = arith.addf %s, %step : f32
    affine.yield %t : f32
  }
  return
}

func.func private @print_bits(%x: f32) {
  %bits = arith.bitcast %x : f32 to i32
  vector.print %bits : i32
  return
}

func.func @main() {
  %one = arith.constant 1.0 : f32
  %a = memref.alloc() : memref<1000xf32>
  %last = affine.for %i = 0 to 1000 iter_args(%k = %one) -> f32 {
    %x = arith.divf %one, %k : f32
    affine.store %x, %a[%i] : memref<1000xf32>
    %next = arith.addf %k, %one : f32
    affine.yield %next : f32
  }
  %0 = func.call @carried(%a) : (memref<1000xf32>) -> f32
  func.call @print_bits(%0) : (f32) -> ()
  %sum = memref.alloca() : memref<f32>
  memref.store %one, %sum[] : memref<f32>
  func.call @in_memory(%a, %sum) : (memref<1000xf32>, memref<f32>) -> ()
  %1 = memref.load %sum[] : memref<f32>
  func.call @print_bits(%1) : (f32) -> ()
  %2 = func.call @through_call_and_branch(%a) : (memref<1000xf32>) -> f32
  func.call @print_bits(%2) : (f32) -> ()
  %3 = func.call @exact(%a) : (memref<1000xf32>) -> f32
  func.call @print_bits(%3) : (f32) -> ()
  return
}
