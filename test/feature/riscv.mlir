// One RISC-V executable uses vectors where Linux reports them.
// RUN: pragmata build %s --target riscv64-linux-gnu --features=-c,-zca --strict -o %t
// RUN: emulate riscv64 rv64 %t | FileCheck %s --check-prefix=PLAIN
// RUN: pragmata build %s --target riscv64-linux-gnu --emit asm -o - | FileCheck %s
//
// Debian's qemu runs vector code but does not report it, so here the program answers for Linux.
// RUN: sed 's|^// LINUX: ||' %s | pragmata build - --target riscv64-linux-gnu -o %t
// RUN: emulate riscv64 rv64,v=true %t | FileCheck %s --check-prefix=VECTORS
// LINUX: func.func private @getauxval(%key: i64) -> i64 {
// LINUX:   %imafdcv = arith.constant 0x20112d : i64
// LINUX:   return %imafdcv : i64
// LINUX: }

// PLAIN: ( 1, 1, 0, 0, 0 )
// PLAIN-NEXT: baseline
// PLAIN-NEXT: 3003
// VECTORS: ( 1, 1, 1, 0, 0 )
// VECTORS-NEXT: scalable
// VECTORS-NEXT: 3003

// CHECK-LABEL: {{^}}total:
// CHECK-NOT: vsetvli
// CHECK-LABEL: {{^}}total.version0:
// CHECK: vadd.vv
func.func @answers() {
  %p0 = feature.supports "d"
  %b0 = feature.to_i1 %p0
  %p1 = feature.supports "c"
  %b1 = feature.to_i1 %p1
  %p2 = feature.supports "zve64d"
  %b2 = feature.to_i1 %p2
  %p3 = feature.supports "zvbb"
  %b3 = feature.to_i1 %p3
  %p4 = feature.processor_is "sifive-p550"
  %b4 = feature.to_i1 %p4
  %all = vector.from_elements %b0, %b1, %b2, %b3, %b4 : vector<5xi1>
  vector.print %all : vector<5xi1>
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
  %wide = feature.supports "v"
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
