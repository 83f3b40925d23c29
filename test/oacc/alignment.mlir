// A few iterations run ahead of a long `vector` loop, so that its stores are aligned.
// RUN: same-as-plain %s
// RUN: pragmata-opt %s --pragmata-to-llvm='cpu=x86-64-v3' | FileCheck %s

!line = memref<?xf32>

// CHECK-LABEL: func {{.*}}@update
// CHECK: llvm.ptrtoint
func.func @update(%out: !line, %from: index, %to: index) attributes {no_inline} {
  oacc.loop [vector] {
    affine.for %i = %from to %to {
      %x = affine.load %out[%i] : !line
      %whole = arith.index_cast %i : index to i32
      %y = arith.sitofp %whole : i32 to f32
      %sum = arith.addf %x, %y : f32
      affine.store %sum, %out[%i] : !line
    }
  }
  return
}

// The order of this sum must not depend on where the array lies.
// CHECK-LABEL: func {{.*}}@halve_and_sum
// CHECK-NOT: llvm.ptrtoint
// CHECK-LABEL: func @main
func.func @halve_and_sum(%out: !line, %to: index) -> f64 attributes {no_inline} {
  %zero = arith.constant 0.0 : f64
  %half = arith.constant 0.5 : f32
  %total = oacc.loop [vector] -> f64 {
    %sum = affine.for %i = 0 to %to iter_args(%old = %zero) -> f64 {
      %x = affine.load %out[%i] : !line
      %less = arith.mulf %x, %half : f32
      affine.store %less, %out[%i] : !line
      %wide = arith.extf %x : f32 to f64
      %new = arith.addf %old, %wide : f64
      affine.yield %new : f64
    }
    oacc.yield %sum : f64
  }
  return %total : f64
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c17 = arith.constant 17 : index
  %n = arith.constant 290 : index
  %zero = arith.constant 0.0 : f32
  %a = memref.alloc(%n) : !line
  // Each start within a line, and each length from below none to past the least that is aligned.
  scf.for %from = %c0 to %c17 step %c1 {
    linalg.fill ins(%zero : f32) outs(%a : !line)
    scf.for %to = %c0 to %n step %c1 {
      func.call @update(%a, %from, %to) : (!line, index, index) -> ()
    }
    %sum = func.call @halve_and_sum(%a, %n) : (!line, index) -> f64
    %exact = arith.fptosi %sum : f64 to i64
    vector.print %exact : i64
  }
  return
}
