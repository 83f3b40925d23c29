// A promise about different iterations gives no leave to reorder the accesses of one. LLVM would
// join the two strided stores, and so carry the first past the load that reads it.
// RUN: pragmata run %s --cpu x86-64-v3 | FileCheck %s
// RUN: same-as-plain %s
// RUN: pragmata-opt %s --pragmata-to-llvm=cpu=x86-64-v3 | mlir-translate --mlir-to-llvmir | opt -O3 -S -o %t.ll
// RUN: FileCheck %s --check-prefix=IR <%t.ll
// RUN: pragmata build %s --cpu x86-64-v3 -O0 --emit llvm-ir -o - | opt -O3 -S -o %t.again.ll
// RUN: for ir in %t.ll %t.again.ll; do \
// RUN:   lli --dlopen=$(llvm-config --libdir)/libmlir_c_runner_utils.so $ir >%t.out || true; FileCheck %s <%t.out; \
// RUN: done
// RUN: pragmata build %s --cpu x86-64-v3 -o - --emit llvm-ir | FileCheck %s --check-prefix=IR

func.func @reads_between(%a: memref<?xi64>, %n: index, %shift: index) attributes {no_inline} {
  %seven = arith.constant 7 : i64
  affine.for %i = 0 to %n {
    hint.loop [ivdep, vectorize(width: 4)]
    affine.store %seven, %a[2 * %i] : memref<?xi64>
    %x = affine.load %a[2 * %i + symbol(%shift)] : memref<?xi64>
    affine.store %x, %a[2 * %i + 1] : memref<?xi64>
  }
  return
}

// With the load first, the stores are still joined.
// IR-LABEL: @reads_first(
// IR: store <8 x i64>
func.func @reads_first(%a: memref<?xi64>, %n: index, %shift: index) {
  %seven = arith.constant 7 : i64
  affine.for %i = 0 to %n {
    hint.loop [ivdep, vectorize(width: 4)]
    %x = affine.load %a[2 * %i + symbol(%shift)] : memref<?xi64>
    affine.store %seven, %a[2 * %i] : memref<?xi64>
    affine.store %x, %a[2 * %i + 1] : memref<?xi64>
  }
  return
}

// CHECK: ( 7, 7, 7, 7 )
func.func @main() {
  %c0 = arith.constant 0 : index
  %pairs = arith.constant 512 : index
  %size = arith.constant 1024 : index
  %zero = arith.constant 0 : i64
  %a = memref.alloc(%size) : memref<?xi64>
  linalg.fill ins(%zero : i64) outs(%a : memref<?xi64>)
  func.call @reads_between(%a, %pairs, %c0) : (memref<?xi64>, index, index) -> ()
  %v = vector.load %a[%c0] : memref<?xi64>, vector<4xi64>
  vector.print %v : vector<4xi64>
  return
}
