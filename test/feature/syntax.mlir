// Every operation prints as written, and survives generic text and bytecode.
// RUN: pragmata-opt %s | pragmata-opt | FileCheck %s
// RUN: pragmata-opt %s --mlir-print-op-generic | pragmata-opt | FileCheck %s
// RUN: pragmata-opt %s --emit-bytecode | pragmata-opt | FileCheck %s
// RUN: pragmata-opt %s --pragmata-seal --canonicalize --cse | FileCheck %s

func.func @predicates(%x: f32, %y: f32) -> (f32, i1) {
  // CHECK: %[[A:.*]] = feature.supports "avx512f"
  %a = feature.supports "avx512f"
  // CHECK: %[[B:.*]] = feature.processor_is "gfx942"
  %b = feature.processor_is "gfx942"
  // CHECK: %[[C:.*]] = feature.invocable "llvm.amdgcn.s.sleep"
  %c = feature.invocable "llvm.amdgcn.s.sleep"
  // CHECK: %[[ANY:.*]] = feature.any %[[A]], %[[B]]
  // CHECK: %[[NOT:.*]] = feature.not %[[C]]
  // CHECK: %[[P:.*]] = feature.all %[[ANY]], %[[NOT]]
  // CHECK: feature.to_i1 %[[P]]
  %any = feature.any %a, %b
  %not = feature.not %c
  %p = feature.all %any, %not
  %plain = feature.to_i1 %p
  // CHECK: feature.if %[[P]] -> f32 {
  // CHECK-NEXT: feature.yield %arg0 : f32
  // CHECK-NEXT: } else {
  %r = feature.if %p -> f32 {
    feature.yield %x : f32
  } else {
    feature.yield %y : f32
  }
  // CHECK: feature.if %[[A]] {
  feature.if %a {
    vector.print %x : f32
  }
  return %r, %plain : f32, i1
}
