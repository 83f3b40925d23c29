// LLVM's x86 selector crashes on a non-temporal load of one or two bytes, even one that it has narrowed itself.
// RUN: pragmata build %s --target x86_64-linux-gnu --emit asm -o - | FileCheck %s

// CHECK-LABEL: byte:
// CHECK: (%rsi)
func.func @byte(%a: memref<i8>, %x: i8) -> i8 {
  %y = cache.load %a[] [level(0, streaming)] : memref<i8>
  %z = arith.addi %x, %y : i8
  return %z : i8
}

// CHECK-LABEL: low_half:
// CHECK: (%rsi)
func.func @low_half(%a: memref<i32>, %x: i16) -> i1 {
  %y = cache.load %a[] [level(0, uncached)] : memref<i32>
  %low = arith.trunci %y : i32 to i16
  %z = arith.cmpi slt, %x, %low : i16
  return %z : i1
}
