// One executable takes the right branches on each processor, and agrees with the JIT on this one.
// RUN: for level in 0 3; do pragmata build %s -O$level --strict -o %t; \
// RUN:   emulate x86_64 Nehalem %t | FileCheck %s --check-prefix=NEHALEM; \
// RUN:   emulate x86_64 Haswell %t | FileCheck %s --check-prefix=HASWELL; \
// RUN:   emulate x86_64 EPYC-Rome %t | FileCheck %s --check-prefix=ROME; \
// RUN:   diff <(%t) <(pragmata run %s -O$level); \
// RUN: done
// With xsave off, the processor still shows AVX, but the system has not switched it on.
// RUN: emulate x86_64 Haswell,-xsave %t | FileCheck %s --check-prefix=OFF
// RUN: pragmata run %s --cpu nehalem | FileCheck %s --check-prefix=NEHALEM

// NEHALEM: ( 1, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0 )
// NEHALEM-NEXT: plain
// NEHALEM-NEXT: 37
// HASWELL: ( 1, 1, 1, 0, 1, 1, 0, 1, 1, 0, 0 )
// HASWELL-NEXT: pdep
// HASWELL-NEXT: 37
// ROME: ( 1, 1, 1, 0, 1, 1, 0, 0, 0, 1, 0 )
// OFF: ( 1, 1, 0, 0, 0, 1, 0, 0, 0, 0, 0 )
func.func @answers() {
  %p0 = feature.supports "sse2"
  %b0 = feature.to_i1 %p0
  %p1 = feature.supports "sse4.2"
  %b1 = feature.to_i1 %p1
  %p2 = feature.supports "avx2"
  %b2 = feature.to_i1 %p2
  %p3 = feature.supports "avx512f"
  %b3 = feature.to_i1 %p3
  %p4 = feature.supports "x86-64-v3"
  %b4 = feature.to_i1 %p4
  %p5 = feature.invocable "llvm.x86.bmi.pdep.32"
  %b5 = feature.to_i1 %p5
  %p6 = feature.processor_is "nehalem"
  %b6 = feature.to_i1 %p6
  %p7 = feature.processor_is "haswell"
  %b7 = feature.to_i1 %p7
  %p8 = feature.processor_is "core-avx2"
  %b8 = feature.to_i1 %p8
  %p9 = feature.processor_is "znver2"
  %b9 = feature.to_i1 %p9
  %p10 = feature.supports "sve"
  %b10 = feature.to_i1 %p10
  %all = vector.from_elements %b0, %b1, %b2, %b3, %b4, %b5, %b6, %b7, %b8, %b9, %b10 : vector<11xi1>
  vector.print %all : vector<11xi1>
  return
}

func.func @spread(%x: i32) -> i32 attributes {no_inline} {
  %mask = arith.constant 37 : i32
  %can = feature.supports "bmi2"
  %r = feature.if %can -> i32 {
    vector.print str "pdep\n"
    %y = llvm.call_intrinsic "llvm.x86.bmi.pdep.32"(%x, %mask) : (i32, i32) -> i32
    feature.yield %y : i32
  } else {
    vector.print str "plain\n"
    feature.yield %mask : i32
  }
  return %r : i32
}

func.func @main() {
  %seven = arith.constant 7 : i32
  func.call @answers() : () -> ()
  %r = func.call @spread(%seven) : (i32) -> i32
  vector.print %r : i32
  return
}
