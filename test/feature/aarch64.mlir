// One AArch64 executable uses SVE where there is any, and NEON elsewhere.
// RUN: pragmata build %s --target aarch64-linux-gnu --strict -o %t
// RUN: emulate aarch64 cortex-a72 %t | FileCheck %s --check-prefix=A72
// RUN: emulate aarch64 neoverse-n1 %t | FileCheck %s --check-prefix=N1
// RUN: emulate aarch64 a64fx %t | FileCheck %s --check-prefix=A64FX
// RUN: emulate aarch64 max,sve=off %t | FileCheck %s --check-prefix=OFF
// RUN: pragmata build %s --target aarch64-linux-gnu --emit asm -o - | FileCheck %s

// A72: ( 1, 1, 0, 0, 0, 1, 0, 0, 0 )
// A72-NEXT: baseline
// A72-NEXT: 3003
// N1: ( 1, 1, 1, 0, 0, 0, 1, 0, 0 )
// A64FX: ( 1, 1, 0, 1, 0, 0, 0, 1, 0 )
// A64FX-NEXT: scalable
// A64FX-NEXT: 3003
// OFF: ( 1, 1, 1, 0, 0, 0, 0, 0, 0 )

// CHECK-LABEL: {{^}}total:
// CHECK-NOT: z{{[0-9]+}}.s
// CHECK: add v{{[0-9]+}}.4s
// CHECK-LABEL: {{^}}total.version0:
// CHECK: add z{{[0-9]+}}.s
func.func @answers() {
  %p0 = feature.supports "neon"
  %b0 = feature.to_i1 %p0
  %p1 = feature.invocable "llvm.aarch64.crc32w"
  %b1 = feature.to_i1 %p1
  %p2 = feature.supports "dotprod"
  %b2 = feature.to_i1 %p2
  %p3 = feature.supports "sve"
  %b3 = feature.to_i1 %p3
  %p4 = feature.supports "sve2"
  %b4 = feature.to_i1 %p4
  %p5 = feature.processor_is "cortex-a72"
  %b5 = feature.to_i1 %p5
  %p6 = feature.processor_is "neoverse-n1"
  %b6 = feature.to_i1 %p6
  %p7 = feature.processor_is "a64fx"
  %b7 = feature.to_i1 %p7
  %p8 = feature.supports "avx2"
  %b8 = feature.to_i1 %p8
  %all = vector.from_elements %b0, %b1, %b2, %b3, %b4, %b5, %b6, %b7, %b8 : vector<9xi1>
  vector.print %all : vector<9xi1>
  return
}

func.func @total(%a: memref<?xi32>) -> i32 attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %a, %c0 : memref<?xi32>
  %sum = affine.for %i = 0 to %n iter_args(%s = %zero) -> i32 {
    %x = affine.load %a[%i] : memref<?xi32>
    %t = arith.addi %s, %x : i32
    affine.yield %t : i32
  }
  return %sum : i32
}

func.func @main() {
  %n = arith.constant 1001 : index
  %three = arith.constant 3 : i32
  %a = memref.alloc(%n) : memref<?xi32>
  linalg.fill ins(%three : i32) outs(%a : memref<?xi32>)
  func.call @answers() : () -> ()
  %wide = feature.supports "sve"
  %sum = feature.if %wide -> i32 {
    vector.print str "scalable\n"
    %r = func.call @total(%a) : (memref<?xi32>) -> i32
    feature.yield %r : i32
  } else {
    vector.print str "baseline\n"
    %r = func.call @total(%a) : (memref<?xi32>) -> i32
    feature.yield %r : i32
  }
  vector.print %sum : i32
  return
}
