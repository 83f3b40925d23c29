// Vectors and variables cross between functions with different features, and between host and device
// each question keeps its side.
// RUN: for flags in -O0 -O3 --clones=x86-64-v3; do pragmata build %s $flags -o %t; emulate x86_64 Haswell %t | FileCheck %s; done
// SPIRV: pragmata run %s --device %d | FileCheck %s --check-prefix=APART
// SPIRV: pragmata-opt %s --cse | pragmata run - --device %d | FileCheck %s --check-prefix=APART
// RUN: pragmata build %s --target spirv-vulkan -o %t.spv 2>/dev/null && grep -q guarded_by_host_kernel0 %t.spv.json

func.func private @twice(%v: vector<8xf32>) -> vector<8xf32> {
  %r = arith.addf %v, %v : vector<8xf32>
  return %r : vector<8xf32>
}

func.func private @wide(%v: vector<8xf32>) -> vector<8xf32> attributes {target_cpu = "haswell"} {
  %r = arith.addf %v, %v : vector<8xf32>
  return %r : vector<8xf32>
}

func.func @vectors() {
  %ones = arith.constant dense<1.0> : vector<8xf32>
  %count = llvm.mlir.constant(1 : i64) : i64
  %pointer = func.constant @twice : (vector<8xf32>) -> vector<8xf32>
  %avx2 = feature.supports "avx2"
  %cell = feature.if %avx2 -> !llvm.ptr {
    %twos = func.call_indirect %pointer(%ones) : (vector<8xf32>) -> vector<8xf32>
    %own = llvm.alloca %count x vector<8xf32> : (i64) -> !llvm.ptr
    llvm.store %twos, %own : vector<8xf32>, !llvm.ptr
    feature.yield %own : !llvm.ptr
  } else {
    %none = llvm.mlir.zero : !llvm.ptr
    feature.yield %none : !llvm.ptr
  }
  // CHECK: ( 2, 2, 2, 2, 2, 2, 2, 2 )
  %direct = func.call @wide(%ones) : (vector<8xf32>) -> vector<8xf32>
  vector.print %direct : vector<8xf32>
  // CHECK: ( 2, 2, 2, 2, 2, 2, 2, 2 )
  %kept = llvm.load %cell : !llvm.ptr -> vector<8xf32>
  vector.print %kept : vector<8xf32>
  return
}

func.func @guarded_by_host(%a: memref<4xi32>) {
  %one = arith.constant 1 : i32
  %sse2 = feature.supports "sse2"
  feature.if %sse2 {
    oacc.serial {
      affine.store %one, %a[3] : memref<4xi32>
    }
  }
  return
}

func.func @sides(%a: memref<4xi32>) {
  %one = arith.constant 1 : i32
  %doubles = feature.supports "fp64"
  %on_host = feature.to_i1 %doubles
  // APART: {{^0$}}
  vector.print %on_host : i1
  oacc.serial {
    %answer = feature.to_i1 %doubles
    %x = arith.extui %answer : i1 to i32
    affine.store %x, %a[0] : memref<4xi32>
  }
  oacc.parallel_loop [gang] {
    %answer = feature.to_i1 %doubles
    %x = arith.extui %answer : i1 to i32
    affine.for %i = 1 to 2 {
      affine.store %x, %a[%i] : memref<4xi32>
    }
  }
  oacc.kernels {
    feature.if %doubles {
      affine.for %i = 2 to 3 {
        affine.store %one, %a[%i] : memref<4xi32>
      }
    }
  }
  return
}

func.func @main() {
  func.call @vectors() : () -> ()
  %zero = arith.constant 0 : i32
  %a = memref.alloc() : memref<4xi32>
  linalg.fill ins(%zero : i32) outs(%a : memref<4xi32>)
  func.call @guarded_by_host(%a) : (memref<4xi32>) -> ()
  func.call @sides(%a) : (memref<4xi32>) -> ()
  // CHECK: ( 0, 0, 0, 1 )
  // APART: ( 1, 1, 1, 1 )
  %all = affine.vector_load %a[0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}
