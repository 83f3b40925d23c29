// Each step that is applied has a twin that must be refused, and none changes a result.
// RUN: pragmata explain %s | FileCheck %s
// RUN: same-as-plain %s

!grid = memref<40x40xi64>

// CHECK: applied: hint.loop [jam(2)]
func.func @jam_along(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      hint.loop %i [jam(2)]
      %x = affine.load %a[%i - 1, %j - 1] : !grid
      %y = arith.muli %x, %x : i64
      affine.store %y, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: refused: hint.loop [jam(2)]
// CHECK: it would reverse a dependence: what the store at line [[@LINE+7]] writes, the load at line [[@LINE+5]] reads in a later iteration, at distance (1, -1); neither 'ivdep' nor 'reassociate'
func.func @jam_against(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      hint.loop %i [jam(2)]
      %x = affine.load %a[%i - 1, %j + 1] : !grid
      %y = arith.muli %x, %x : i64
      affine.store %y, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: refused: hint.loop [ivdep, jam(2)]
func.func @false_promise(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      hint.loop %i [ivdep, jam(2)]
      %x = affine.load %a[%i - 1, %j + 1] : !grid
      %y = arith.muli %x, %x : i64
      affine.store %y, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: applied: hint.order
func.func @order_along(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      hint.order %j, %i
      %x = affine.load %a[%i - 1, %j - 1] : !grid
      %y = arith.muli %x, %x : i64
      affine.store %y, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: refused: hint.order
// CHECK: at distance (1, -1)
func.func @order_against(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      hint.order %j, %i
      %x = affine.load %a[%i - 1, %j + 1] : !grid
      %y = arith.muli %x, %x : i64
      affine.store %y, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: applied: hint.loop [vectorize]
func.func @lanes_along(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      hint.loop %i [vectorize]
      %x = affine.load %a[%i - 1, %j - 1] : !grid
      %y = arith.muli %x, %x : i64
      affine.store %y, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: refused: hint.loop [vectorize]
func.func @lanes_against(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      hint.loop %i [vectorize]
      %x = affine.load %a[%i - 1, %j + 1] : !grid
      %y = arith.muli %x, %x : i64
      affine.store %y, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: refused: hint.loop [jam(2)]
// CHECK: it may reverse a dependence{{.*}}'ivdep' on the loop at line [[@LINE+2]] would allow it
func.func @indirect(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %n {
    %k = affine.load %b[0, %i] : !grid
    %row = arith.index_cast %k : i64 to index
    affine.for %j = 0 to %n {
      hint.loop %i [jam(2)]
      memref.store %k, %a[%row, %row] : !grid
    }
  }
  return
}

// CHECK: applied: hint.loop [ivdep, jam(2)]
func.func @promised(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %n {
    %k = affine.load %b[0, %i] : !grid
    %row = arith.index_cast %k : i64 to index
    affine.for %j = 0 to %n {
      hint.loop %i [ivdep, jam(2)]
      memref.store %k, %a[%row, %row] : !grid
    }
  }
  return
}

// CHECK: refused: hint.order
// CHECK: floating-point reduction (arith.addf at line [[@LINE+8]]){{.*}}'reassociate' on the loop
func.func @strict_sum(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  %zero = arith.constant 0.0 : f64
  %total = affine.for %i = 0 to %n iter_args(%outer = %zero) -> f64 {
    %row = affine.for %j = 0 to %n iter_args(%old = %outer) -> f64 {
      hint.order %j, %i
      %k = affine.load %b[%i, %j] : !grid
      %x = arith.sitofp %k : i64 to f64
      %new = arith.addf %old, %x : f64
      affine.yield %new : f64
    }
    affine.yield %row : f64
  }
  vector.print %total : f64
  return
}

// CHECK: applied: hint.order
func.func @free_sum(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  %zero = arith.constant 0.0 : f64
  %total = affine.for %i = 0 to %n iter_args(%outer = %zero) -> f64 {
    %row = affine.for %j = 0 to %n iter_args(%old = %outer) -> f64 {
      hint.order %j, %i
      hint.loop %i [reassociate]
      %k = affine.load %b[%i, %j] : !grid
      %x = arith.sitofp %k : i64 to f64
      %new = arith.addf %old, %x : f64
      affine.yield %new : f64
    }
    affine.yield %row : f64
  }
  vector.print %total : f64
  return
}

// CHECK: applied: hint.loop [distribute]
// CHECK: into 2 loops
func.func @open_circle(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %j = 1 to %n {
    hint.loop %j [distribute]
    %x = affine.load %a[1, %j + 1] : !grid
    affine.store %x, %a[0, %j] : !grid
    %y = affine.load %a[0, %j - 1] : !grid
    %z = arith.addi %y, %y : i64
    affine.store %z, %a[1, %j] : !grid
  }
  return
}

// CHECK: refused: hint.loop [distribute]
// CHECK: at distance (1)
func.func @closed_circle(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %j = 1 to %n {
    hint.loop %j [distribute]
    %x = affine.load %a[1, %j - 1] : !grid
    affine.store %x, %a[0, %j] : !grid
    %y = affine.load %a[0, %j - 1] : !grid
    %z = arith.addi %y, %y : i64
    affine.store %z, %a[1, %j] : !grid
  }
  return
}

// CHECK: applied: hint.order
func.func @within_rows(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.addi %n, %c0 : index
  %flat = memref.collapse_shape %a [[0, 1]] : !grid into memref<1600xi64>
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %end step %c1 {
      hint.order %j, %i
      %start = arith.muli %i, %n : index
      %at = arith.addi %start, %j : index
      %x = arith.index_cast %j : index to i64
      memref.store %x, %flat[%at] : memref<1600xi64>
    }
  }
  return
}

// CHECK: refused: hint.order
func.func @beyond_rows(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.addi %n, %c1 : index
  %flat = memref.collapse_shape %a [[0, 1]] : !grid into memref<1600xi64>
  scf.for %i = %c0 to %n step %c1 {
    scf.for %j = %c0 to %end step %c1 {
      hint.order %j, %i
      %start = arith.muli %i, %n : index
      %at = arith.addi %start, %j : index
      %x = arith.index_cast %j : index to i64
      memref.store %x, %flat[%at] : memref<1600xi64>
    }
  }
  return
}

// CHECK: applied: hint.pack
// CHECK: copied into a buffer of shape [?] and a buffer of shape [?]
func.func @pack_row_above(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      hint.pack %a at %i : !grid
      %x = affine.load %a[%i - 1, %j] : !grid
      %y = arith.addi %x, %x : i64
      affine.store %y, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: refused: hint.pack
// CHECK: a copy would miss the write
func.func @pack_own_row(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 1 to %n {
    affine.for %j = 1 to %n {
      hint.pack %a at %i : !grid
      %x = affine.load %a[%i, %j - 1] : !grid
      %y = arith.addi %x, %x : i64
      affine.store %y, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: applied: hint.loop [jam(3)]
func.func @prints_behind(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 0 to 3 {
    hint.loop %i [jam(3)]
    affine.for %j = 0 to 2 {
      %x = affine.load %b[%i, %j] : !grid
      affine.store %x, %b[%i, %j + 2] : !grid
    }
    vector.print %i : index
  }
  return
}

// CHECK: refused: hint.loop [jam(3)]
// CHECK: the print at line
func.func @prints_within(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 0 to 3 {
    hint.loop %i [jam(3)]
    affine.for %j = 0 to 2 {
      %x = affine.load %b[%i, %j] : !grid
      vector.print %x : i64
    }
    vector.print %i : index
  }
  return
}

// CHECK: applied: hint.order
func.func @triangle(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %end = arith.minsi %i, %n : index
    scf.for %j = %c0 to %end step %c1 {
      hint.order %j, %i
      %x = arith.index_cast %end : index to i64
      memref.store %x, %a[%i, %j] : !grid
    }
  }
  return
}

// CHECK: refused: hint.order
// CHECK: are not affine
func.func @curve(%a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %end = arith.andi %i, %n : index
    scf.for %j = %c0 to %end step %c1 {
      hint.order %j, %i
      %x = arith.index_cast %end : index to i64
      memref.store %x, %a[%i, %j] : !grid
    }
  }
  return
}

func.func private @renew(%a: !grid) {
  %zero = arith.constant 0 : i64
  %prime = arith.constant 1000003 : i64
  %hash = affine.for %k = 0 to 1600 iter_args(%old = %zero) -> i64 {
    %x = affine.load %a[%k floordiv 40, %k mod 40] : !grid
    %fresh = arith.index_cast %k : index to i64
    affine.store %fresh, %a[%k floordiv 40, %k mod 40] : !grid
    %scaled = arith.muli %old, %prime : i64
    %new = arith.addi %scaled, %x : i64
    affine.yield %new : i64
  }
  vector.print %hash : i64
  return
}

func.func @main() {
  %n = arith.constant 37 : index
  %zero = arith.constant 0 : i64
  %a = memref.alloc() : !grid
  %b = memref.alloc() : !grid
  linalg.fill ins(%zero : i64) outs(%a : !grid)
  linalg.fill ins(%zero : i64) outs(%b : !grid)
  func.call @renew(%a) : (!grid) -> ()
  func.call @renew(%b) : (!grid) -> ()
  func.call @jam_along(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @jam_against(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @order_along(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @order_against(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @lanes_along(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @lanes_against(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @indirect(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @promised(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @strict_sum(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @free_sum(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @open_circle(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @closed_circle(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @within_rows(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @beyond_rows(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @pack_row_above(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @pack_own_row(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @prints_behind(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @prints_within(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @triangle(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  func.call @curve(%a, %b, %n) : (!grid, !grid, index) -> ()
  func.call @renew(%a) : (!grid) -> ()
  return
}
