// Where LLVM would use half of each register, a simple `vector` loop gets our own lanes.
// RUN: same-as-plain %s
// RUN: lower() { pragmata-opt %s --pragmata-to-llvm="cpu=skylake-avx512 $*"; }; \
// RUN: lower | FileCheck %s; \
// RUN: lower tune=:prefer-256-bit | not grep 'vector<'; \
// RUN: lower tune=znver4 | not grep 'vector<'
// RUN: same-with-avx512 %s | FileCheck %s --check-prefix=ASM

!line = memref<?xi32>

// The lanes past the end divide by nothing.
// CHECK-LABEL: func @divide(
// CHECK: llvm.sdiv {{.*}} vector<16xi32>
// CHECK: llvm.intr.prefetch
// ASM-LABEL: <divide>:
// ASM-DAG: prefetchw
// ASM-DAG: vmovdqu64 %zmm{{[0-9]+, [^%]*\(.*\)$}}
// ASM-DAG: vmovdqu32 %zmm{{[0-9]+, [^%]*\(.*\) [{]%k}}
func.func @divide(%out: !line, %by: !line, %from: index, %to: index) attributes {no_inline} {
  %large = arith.constant 100000 : i32
  oacc.loop [vector, independent] {
    affine.for %i = %from to %to {
      %old = affine.load %out[%i] : !line
      %x = affine.load %by[%i + 1] : !line
      %quotient = arith.divsi %large, %x : i32
      %new = arith.addi %old, %quotient : i32
      affine.store %new, %out[%i] : !line
    }
  }
  return
}

// CHECK-LABEL: func @sum_of_squares(
// CHECK: llvm.fadd {{.*}} vector<8xf64>
// ASM-LABEL: <sum_of_squares>:
// ASM-DAG: vmulpd %zmm
// ASM-DAG: vaddpd %zmm{{.* [{]%k}}
func.func @sum_of_squares(%a: !line, %to: index) -> f64 attributes {no_inline} {
  %zero = arith.constant 0.0 : f64
  %sum = memref.alloca() : memref<f64>
  %kept = memref.alloca() : memref<f64>
  memref.store %zero, %sum[] : memref<f64>
  oacc.loop [vector, independent, private(%kept : memref<f64>), reduction(add: %sum : memref<f64>)] {
    affine.for %i = 0 to %to {
      %whole = affine.load %a[%i] : !line
      %x = arith.sitofp %whole : i32 to f64
      memref.store %x, %kept[] : memref<f64>
      %y = memref.load %kept[] : memref<f64>
      %square = arith.mulf %x, %y : f64
      %old = memref.load %sum[] : memref<f64>
      %new = arith.addf %old, %square : f64
      memref.store %new, %sum[] : memref<f64>
    }
  }
  %total = memref.load %sum[] : memref<f64>
  return %total : f64
}

// CHECK-LABEL: func @long_row(
// CHECK: %[[REGISTER:.*]] = llvm.mlir.constant(64 : index)
// CHECK: llvm.urem %{{.*}}, %[[REGISTER]] :
// CHECK: llvm.store {{.*}} vector<16xi32>
// ASM-LABEL: <long_row>:
// ASM-DAG: vmovdqu64 %zmm{{[0-9]+, [^%]*\(.*\)$}}
// ASM-DAG: vmovdqu32 %zmm{{[0-9]+, [^%]*\(.*\) [{]%k}}
// ASM-LABEL: <left_to_llvm>:
func.func @long_row(%out: !line, %a: !line) attributes {no_inline} {
  oacc.loop [vector, independent] {
    affine.for %i = 1 to 257 {
      %old = affine.load %out[%i] : !line
      %x = affine.load %a[%i + 2] : !line
      %new = arith.addi %old, %x : i32
      affine.store %new, %out[%i] : !line
    }
  }
  return
}

// A store that goes backward, a lookup, a row of under 1 KiB and a sum of a few terms are LLVM's.
// CHECK-LABEL: func @left_to_llvm(
// CHECK-NOT: vector<
// CHECK-LABEL: func @main
func.func @left_to_llvm(%out: !line, %a: !line) attributes {no_inline} {
  oacc.loop [vector, independent] {
    affine.for %i = 0 to 256 {
      %x = affine.load %a[%i] : !line
      affine.store %x, %out[255 - %i] : !line
    }
  }
  oacc.loop [vector, independent] {
    affine.for %i = 0 to 256 {
      %key = affine.load %a[%i] : !line
      %at = arith.index_cast %key : i32 to index
      %x = memref.load %a[%at] : !line
      affine.store %x, %out[%i] : !line
    }
  }
  oacc.loop [vector, independent] {
    affine.for %i = 40 to 295 {
      %x = affine.load %a[%i] : !line
      affine.store %x, %out[%i] : !line
    }
  }
  %sum = memref.alloca() : memref<i32>
  %first = affine.load %out[0] : !line
  memref.store %first, %sum[] : memref<i32>
  oacc.loop [vector, independent, reduction(add: %sum : memref<i32>)] {
    affine.for %i = 80 to 95 {
      %x = affine.load %a[%i] : !line
      %old = memref.load %sum[] : memref<i32>
      %new = arith.addi %old, %x : i32
      memref.store %new, %sum[] : memref<i32>
    }
  }
  %total = memref.load %sum[] : memref<i32>
  affine.store %total, %out[0] : !line
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c17 = arith.constant 17 : index
  %n = arith.constant 300 : index
  %zero = arith.constant 0 : i32
  %a = memref.alloc(%n) : !line
  %by = memref.alloc(%n) : !line
  scf.for %i = %c0 to %n step %c1 {
    %x = arith.index_cast %i : index to i32
    memref.store %x, %by[%i] : !line
  }
  scf.for %from = %c0 to %c17 step %c1 {
    linalg.fill ins(%zero : i32) outs(%a : !line)
    func.call @left_to_llvm(%a, %by) : (!line, !line) -> ()
    func.call @long_row(%a, %by) : (!line, !line) -> ()
    scf.for %to = %c0 to %n step %c1 {
      func.call @divide(%a, %by, %from, %to) : (!line, !line, index, index) -> ()
    }
    %length = arith.subi %n, %from : index
    %sum = func.call @sum_of_squares(%a, %length) : (!line, index) -> f64
    %exact = arith.fptosi %sum : f64 to i64
    vector.print %exact : i64
  }
  return
}
