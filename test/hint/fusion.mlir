// `fuse` and `skew`, each beside a twin that must be refused.
// RUN: same-as-plain %s
// RUN: pragmata explain %s | FileCheck %s

!grid = memref<24x24xi64>

// CHECK: applied: hint.loop [fuse]
// CHECK: fused with the loop at line [[@LINE+4]], and delayed by 2
// CHECK: applied: hint.loop [fuse, unroll(2)]
func.func @chain(%a: !grid, %n: index) -> i64 attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %sum = affine.for %i = 0 to %n iter_args(%old = %zero) -> i64 {
    %x = affine.load %a[0, %i] : !grid
    affine.store %x, %a[1, %i] : !grid
    %new = arith.addi %old, %x : i64
    affine.yield %new : i64
  }
  affine.for %j = 3 to 20 {
    hint.loop %j [fuse]
    %x = affine.load %a[1, %j + 2] : !grid
    affine.store %x, %a[2, %j] : !grid
  }
  affine.for %k = 1 to %n {
    hint.loop %k [fuse, unroll(2)]
    %x = affine.load %a[2, %k - 1] : !grid
    affine.store %x, %a[0, %k] : !grid
  }
  return %sum : i64
}

// CHECK: refused: hint.loop [fuse]
// CHECK: the load at line [[@LINE+8]] may depend on the store at line [[@LINE+4]]
func.func @reversed(%a: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %n {
    %x = affine.load %a[3, %i] : !grid
    affine.store %x, %a[4, %i] : !grid
  }
  affine.for %j = 0 to %n {
    hint.loop %j [fuse]
    %x = affine.load %a[4, symbol(%n) - %j] : !grid
    affine.store %x, %a[5, %j] : !grid
  }
  return
}

// CHECK: refused: hint.loop [fuse]
// CHECK: no counted loop stands ahead of it
// CHECK: refused: hint.loop [fuse]
// CHECK: it needs a result of the loop
// CHECK: refused: hint.loop [fuse]
// CHECK: the store at line {{.*}} stands between it and the loop
func.func @apart(%a: !grid, %n: index) attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %last = affine.for %i = 0 to %n iter_args(%old = %zero) -> i64 {
    hint.loop %i [fuse]
    %x = affine.load %a[6, %i] : !grid
    affine.yield %x : i64
  }
  affine.for %j = 0 to %n {
    hint.loop %j [fuse]
    affine.store %last, %a[7, %j] : !grid
  }
  affine.store %zero, %a[7, 5] : !grid
  affine.for %k = 0 to %n {
    hint.loop %k [fuse]
    %x = affine.load %a[7, %k] : !grid
    affine.store %x, %a[8, %k] : !grid
  }
  return
}

// CHECK: applied: hint.loop [skew(2)]
// CHECK: applied: hint.order
func.func @wavefront(%a: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 10 to 17 {
    affine.for %j = 0 to %n {
      hint.loop %j [skew(2)]
      hint.order %j, %i
      %x = affine.load %a[%i - 1, %j + 2] : !grid
      affine.store %x, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: applied: hint.loop [skew(1)]
// CHECK: refused: hint.order
func.func @too_steep(%a: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 18 to 24 {
    affine.for %j = 0 to %n {
      hint.loop %j [skew(1)]
      hint.order %j, %i
      %x = affine.load %a[%i - 1, %j + 2] : !grid
      affine.store %x, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: refused: hint.loop [skew(1)]
// CHECK: no counted loop stands around it
func.func @main() {
  %a = memref.alloca() : !grid
  affine.for %i = 0 to 24 {
    hint.loop %i [skew(1)]
    affine.for %j = 0 to 24 {
      %k = affine.apply affine_map<(i, j) -> (i * 100 + j)>(%i, %j)
      %x = arith.index_cast %k : index to i64
      affine.store %x, %a[%i, %j] : !grid
    }
  }
  affine.for %n = 0 to 23 step 11 {
    %sum = func.call @chain(%a, %n) : (!grid, index) -> i64
    vector.print %sum : i64
    func.call @reversed(%a, %n) : (!grid, index) -> ()
    func.call @apart(%a, %n) : (!grid, index) -> ()
    func.call @wavefront(%a, %n) : (!grid, index) -> ()
    func.call @too_steep(%a, %n) : (!grid, index) -> ()
    affine.for %i = 0 to 24 {
      %row = affine.vector_load %a[%i, 0] : !grid, vector<24xi64>
      vector.print %row : vector<24xi64>
    }
  }
  return
}
