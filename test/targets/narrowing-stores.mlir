// Left alone, LLVM 22 stores the wide element where a truncated vector has a mask of one constant lane.
// RUN: same-as-plain %s
// RUN: for cpu in skylake-avx512 znver4; do \
// RUN:   pragmata build %s --cpu $cpu --emit asm -o - | FileCheck %s; \
// RUN:   pragmata build %s --cpu $cpu --emit llvm-ir -o - | llc | FileCheck %s; \
// RUN:   pragmata-opt %s --pragmata-to-llvm=cpu=$cpu | mlir-translate --mlir-to-llvmir | opt -O3 | llc | FileCheck %s; \
// RUN: done

!wide = memref<?xi64>
!narrow = memref<?xi16>

// CHECK-LABEL: {{^}}blocks:
// CHECK: movw {{.*}}, 32(
func.func @blocks(%a: !wide {llvm.noalias}, %b: !narrow {llvm.noalias}) attributes {no_inline} {
  affine.for %i = 0 to 17 {
    %block, %lane = hint.split %i by 8
    hint.loop %lane [vectorize]
    %x = affine.load %a[%i] : !wide
    %y = arith.trunci %x : i64 to i16
    affine.store %y, %b[%i] : !narrow
  }
  return
}

// CHECK-LABEL: {{^}}predicated:
// CHECK: movw {{.*}}, 96(
func.func @predicated(%a: !wide {llvm.noalias}, %b: !narrow {llvm.noalias}) attributes {no_inline} {
  affine.for %i = 0 to 17 {
    hint.loop %i [vectorize(width: 8, predicate)]
    %x = affine.load %a[%i] : !wide
    %y = arith.trunci %x : i64 to i16
    affine.store %y, %b[%i + 32] : !narrow
  }
  return
}

// The selector would make a masked store of this, had the optimizer not made it a shuffle.
// CHECK-LABEL: {{^}}blended:
func.func @blended(%a: !wide {llvm.noalias}, %b: !narrow {llvm.noalias}) attributes {no_inline} {
  %at = arith.constant 56 : index
  %first = arith.constant dense<[true, false, false, false, false, false, false, false]> : vector<8xi1>
  %x = vector.load %a[%at] : !wide, vector<8xi64>
  %y = arith.trunci %x : vector<8xi64> to vector<8xi16>
  %old = vector.load %b[%at] : !narrow, vector<8xi16>
  %new = arith.select %first, %y, %old : vector<8xi1>, vector<8xi16>
  vector.store %new, %b[%at] : !narrow, vector<8xi16>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %n = arith.constant 64 : index
  %seven = arith.constant 7 : i64
  %old = arith.constant 99 : i16
  %a = memref.alloc(%n) : !wide
  %b = memref.alloc(%n) : !narrow
  linalg.fill ins(%seven : i64) outs(%a : !wide)
  linalg.fill ins(%old : i16) outs(%b : !narrow)
  func.call @blocks(%a, %b) : (!wide, !narrow) -> ()
  func.call @predicated(%a, %b) : (!wide, !narrow) -> ()
  func.call @blended(%a, %b) : (!wide, !narrow) -> ()
  %all = vector.load %b[%c0] : !narrow, vector<64xi16>
  vector.print %all : vector<64xi16>
  return
}
