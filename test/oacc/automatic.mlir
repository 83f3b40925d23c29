// `--auto` takes loops and `linalg` operations, apart from those that a construct or a hint has.
// RUN: same-as-plain %s --auto
// RUN: pragmata explain %s --auto --strict --cpu x86-64-v3 | FileCheck %s --implicit-check-not=--auto
// RUN: pragmata-opt %s --pragmata-to-llvm=auto | grep omp.parallel

!matrix = memref<96x96xi64>

func.func @product(%c: !matrix, %a: !matrix) attributes {no_inline} {
  // CHECK: :[[@LINE+3]]:3: applied: --auto
  // CHECK: gangs share it
  // CHECK: hint.order
  linalg.matmul ins(%a, %a : !matrix, !matrix) outs(%c : !matrix)
  return
}

func.func @fill_row(%a: !matrix, %i: index) attributes {no_inline} {
  affine.for %j = 0 to 96 {
    %k = arith.muli %i, %j : index
    %x = arith.index_cast %k : index to i64
    memref.store %x, %a[%i, %j] : !matrix
  }
  return
}

func.func @main() {
  %a = memref.alloc() : !matrix
  %c = memref.alloc() : !matrix
  oacc.parallel_loop [gang] {
    affine.for %i = 0 to 96 {
      func.call @fill_row(%a, %i) : (!matrix, index) -> ()
    }
  }
  affine.for %i = 0 to 96 {
    hint.loop %i [unroll(2)]
    affine.for %j = 0 to 96 {
      %x = affine.load %a[%j, %i] : !matrix
      affine.store %x, %c[%i, %j] : !matrix
    }
  }
  affine.for %round = 0 to 2 {
    func.call @product(%c, %a) : (!matrix, !matrix) -> ()
    %zero = arith.constant 0 : i64
    // CHECK: :[[@LINE+1]]:12: applied: --auto
    %sum = affine.for %i = 0 to 96 iter_args(%old = %zero) -> i64 {
      %x = affine.load %c[%i, 95 - %i] : !matrix
      %new = arith.addi %old, %x : i64
      affine.yield %new : i64
    }
    vector.print %sum : i64
  }
  return
}
