// RUN: pragmata-opt %s --pragmata-to-llvm | mlir-translate --mlir-to-llvmir | FileCheck %s
// RUN: pragmata explain %s --cpu x86-64-v4 | FileCheck %s --check-prefix=REPORT
// RUN: same-as-plain %s

// Every access is tagged, in branches and inner loops too, once for each promise around it.
// CHECK-LABEL: @every_access(
// CHECK: load i32, {{.*}} !llvm.access.group ![[OUTER:[0-9]+]]
// CHECK: load <4 x i32>, {{.*}} !llvm.access.group ![[BOTH:[0-9]+]]
// CHECK: store <4 x i32> {{.*}} !llvm.access.group ![[BOTH]]
// CHECK: store i32 {{.*}} !llvm.access.group ![[OUTER]]
// CHECK: store i32 {{.*}}, align 4{{$}}
// REPORT-COUNT-2: applied: hint.loop [ivdep]
func.func @every_access(%a: memref<?x16xi32>, %n: index, %flag: i1, %after: i32) {
  affine.for %i = 0 to %n {
    hint.loop %i [ivdep]
    %x = affine.load %a[%i, 0] : memref<?x16xi32>
    affine.for %j = 0 to 16 step 4 {
      hint.loop %j [ivdep]
      %v = vector.load %a[%i, %j] : memref<?x16xi32>, vector<4xi32>
      vector.store %v, %a[%i, %j] : memref<?x16xi32>, vector<4xi32>
    }
    scf.if %flag {
      affine.store %x, %a[%i, 1] : memref<?x16xi32>
    }
  }
  affine.store %after, %a[0, 0] : memref<?x16xi32>
  return
}

// The promise is what lets LLVM vectorize an indirect update.
// REPORT: applied: hint.loop [ivdep, vectorize]
// REPORT: refused: hint.loop [vectorize]
func.func @indirect(%a: memref<?xi32>, %at: memref<?xindex>, %n: index) {
  affine.for %i = 0 to %n {
    hint.loop %i [ivdep, vectorize]
    %k = affine.load %at[%i] : memref<?xindex>
    %x = memref.load %a[%k] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    memref.store %y, %a[%k] : memref<?xi32>
  }
  affine.for %i = 0 to %n {
    hint.loop %i [vectorize]
    %k = affine.load %at[%i] : memref<?xindex>
    %x = memref.load %a[%k] : memref<?xi32>
    %y = arith.muli %x, %x : i32
    memref.store %y, %a[%k] : memref<?xi32>
  }
  return
}

func.func private @pick(%k: index) -> index {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %table = memref.alloca() : memref<4xindex>
  %slot = arith.andi %k, %c3 : index
  %other = arith.xori %slot, %c1 : index
  memref.store %c1, %table[%slot] : memref<4xindex>
  memref.store %k, %table[%other] : memref<4xindex>
  %wanted = arith.ori %slot, %c1 : index
  %x = memref.load %table[%wanted] : memref<4xindex>
  return %x : index
}

// Each iteration has a table of its own, in the body or in a callee. Lanes must not share it.
// REPORT-COUNT-2: ivdep (adjusted): it covers every access but those of local variables
func.func @main() {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %out = memref.alloc() : memref<128xindex>
  affine.for %i = 0 to 64 {
    hint.loop %i [ivdep, vectorize(width: 8)]
    %table = memref.alloca() : memref<4xindex>
    %slot = arith.andi %i, %c3 : index
    %other = arith.xori %slot, %c1 : index
    memref.store %c1, %table[%slot] : memref<4xindex>
    memref.store %i, %table[%other] : memref<4xindex>
    %wanted = arith.ori %slot, %c1 : index
    %x = memref.load %table[%wanted] : memref<4xindex>
    affine.store %x, %out[%i] : memref<128xindex>
  }
  affine.for %i = 64 to 128 {
    hint.loop %i [ivdep, vectorize(width: 8)]
    %x = func.call @pick(%i) : (index) -> index
    affine.store %x, %out[%i] : memref<128xindex>
  }
  affine.for %i = 0 to 128 {
    %x = affine.load %out[%i] : memref<128xindex>
    vector.print %x : index
  }
  return
}
