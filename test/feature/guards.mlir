// Code under a guard gets its features, in and around OpenACC, and none of it leaks out.
// RUN: pragmata-opt %s --inline --canonicalize --cse --loop-invariant-code-motion -o %t.mlir
// RUN: for file in %s %t.mlir; do pragmata build "$file" --cpu x86-64 --emit asm -o %t.s; \
// RUN:   awk '/^[a-z_.0-9]+:/ && !/^\.L/ { name = $1 } /zmm/ { print name }' %t.s | uniq | FileCheck %s --implicit-check-not=:; \
// RUN:   pragmata build "$file" --cpu x86-64 -o %t; \
// RUN:   %t | FileCheck %s --check-prefix=RESULT; \
// RUN:   OMP_NUM_THREADS=3 emulate x86_64 Nehalem %t | FileCheck %s --check-prefix=RESULT; \
// RUN: done
// RUN: pragmata run %s | FileCheck %s --check-prefix=RESULT
// DEVICE: pragmata run %s --device %d | FileCheck %s --check-prefix=RESULT

// CHECK-DAG: plain.guarded{{[0-9]+}}:
// CHECK-DAG: around.{{.*(guarded|version).*}}:
// CHECK-DAG: inside.gang{{[0-9]+}}.guarded{{[0-9]+}}:
// CHECK-DAG: shared.guarded{{[0-9]+}}:
// CHECK-DAG: shared.guarded{{[0-9]+}}:

!rows = memref<8x512xi32>

func.func private @fill(%a: !rows, %i: index, %x: i32) {
  affine.for %j = 0 to 512 {
    %old = affine.load %a[%i, %j] : !rows
    %new = arith.addi %old, %x : i32
    affine.store %new, %a[%i, %j] : !rows
  }
  return
}

func.func @plain(%a: !rows, %i: index, %x: i32) attributes {no_inline} {
  %wide = feature.supports "avx512f"
  feature.if %wide {
    func.call @fill(%a, %i, %x) : (!rows, index, i32) -> ()
  } else {
    func.call @fill(%a, %i, %x) : (!rows, index, i32) -> ()
  }
  return
}

func.func @around(%a: !rows, %x: i32) attributes {no_inline} {
  %wide = feature.supports "avx512f"
  feature.if %wide {
    oacc.parallel_loop [gang] {
      affine.for %i = 0 to 8 {
        func.call @fill(%a, %i, %x) : (!rows, index, i32) -> ()
      }
    }
  } else {
    affine.for %i = 0 to 8 {
      func.call @fill(%a, %i, %x) : (!rows, index, i32) -> ()
    }
  }
  return
}

func.func @inside(%a: !rows) -> i32 attributes {no_inline} {
  %zero = arith.constant 0 : i32
  %wide = feature.supports "avx512f"
  %total = oacc.parallel_loop [gang] -> i32 {
    %sum = affine.for %i = 0 to 8 iter_args(%s = %zero) -> i32 {
      %next = feature.if %wide -> i32 {
        %row = oacc.loop [vector] -> i32 {
          %r = affine.for %j = 0 to 512 iter_args(%t = %s) -> i32 {
            %x = affine.load %a[%i, %j] : !rows
            %u = arith.addi %t, %x : i32
            affine.yield %u : i32
          }
          oacc.yield %r : i32
        }
        feature.yield %row : i32
      } else {
        %r = affine.for %j = 0 to 512 iter_args(%t = %s) -> i32 {
          %x = affine.load %a[%i, %j] : !rows
          %u = arith.addi %t, %x : i32
          affine.yield %u : i32
        }
        feature.yield %r : i32
      }
      affine.yield %next : i32
    }
    oacc.yield %sum : i32
  }
  return %total : i32
}

// Two guards share a constant and an operation, and vectors cross them both ways.
func.func @shared(%v: vector<16xi32>) -> vector<16xi32> attributes {no_inline} {
  %wide = feature.supports "avx512f"
  %first = feature.if %wide -> vector<16xi32> {
    %k = arith.constant dense<77> : vector<16xi32>
    %r = arith.muli %v, %k : vector<16xi32>
    feature.yield %r : vector<16xi32>
  } else {
    %k = arith.constant dense<77> : vector<16xi32>
    %r = arith.muli %v, %k : vector<16xi32>
    feature.yield %r : vector<16xi32>
  }
  %second = feature.if %wide -> vector<16xi32> {
    %k = arith.constant dense<77> : vector<16xi32>
    %r = arith.muli %first, %k : vector<16xi32>
    feature.yield %r : vector<16xi32>
  } else {
    %k = arith.constant dense<77> : vector<16xi32>
    %r = arith.muli %first, %k : vector<16xi32>
    feature.yield %r : vector<16xi32>
  }
  return %second : vector<16xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %a = memref.alloc() : !rows
  linalg.fill ins(%one : i32) outs(%a : !rows)
  func.call @plain(%a, %c0, %one) : (!rows, index, i32) -> ()
  func.call @around(%a, %one) : (!rows, i32) -> ()
  // RESULT: 8704
  %total = func.call @inside(%a) : (!rows) -> i32
  vector.print %total : i32
  // RESULT: 284592
  %v = vector.load %a[%c0, %c0] : !rows, vector<16xi32>
  %w = func.call @shared(%v) : (vector<16xi32>) -> vector<16xi32>
  %sum = vector.reduction <add>, %w : vector<16xi32> into i32
  vector.print %sum : i32
  return
}
