// The schedule that auto prints can be pasted in its place, and then gives the same code.
// RUN: same-as-plain %s
// RUN: pragmata explain %s -O1 --cpu znver4 | FileCheck %s
// RUN: sed -n '/^!grid/p; /^func.func @product/,/^}/p' %s > %t.mlir
// RUN: pragmata explain %t.mlir -O0 --cpu znver4 | grep '^        .*hint\.' > %t.hints
// RUN: sed -e '/auto/d' -e '/for .k/r %t.hints' %t.mlir > %t.pasted.mlir
// RUN: code() { pragmata build "$1" --cpu znver4 --strict --emit asm -o - | grep 'vmulps\|vaddps' | wc -l; }; \
// RUN: count=$(code %t.mlir) && test "$count" = "$(code %t.pasted.mlir)" && test "$count" -ge 48
// RUN: pragmata explain %t.mlir -O0 --cpu znver3 | FileCheck %s --check-prefix WIDE
// RUN: sed 's/%j = 0 to %n/%j = 0 to 512/' %t.mlir | pragmata explain - -O0 --cpu znver3 | FileCheck %s --check-prefix NARROW
// RUN: block() { pragmata build %t.mlir --cpu skylake-avx512 "$@" --emit llvm-dialect -o -; }; \
// RUN: block | grep 'fadd.*<16xf32>' && block --tune :prefer-256-bit | not grep 'fadd.*<16xf32>'
// RUN: agrees %s 'run -O0 --cpu x86-64 --tune znver3'
// DEVICE: same-on-device %s %d

!grid = memref<?x?xf32>

// CHECK: applied: hint.loop [auto]
// CHECK: %j.o, %j.i = hint.split %j by 64
// CHECK: hint.order %j.oo, %k.o, %i.o, %j.oi, %k.i, %i.i, %j.i
// CHECK: hint.pack %b at %k.o : memref<?x?xf32>
// CHECK-NOT: hint.pack %a
// CHECK: hint.loop %k.i [unroll(4)]

// Where the third cache can hold the slab, many panels read each strip, so that is packed too.
// WIDE: %j.oo, %j.oi = hint.split %j.o by 64
// WIDE: hint.pack %a at %i.o
// NARROW: hint.pack %b at %k.o
// NARROW-NOT: hint.pack %a
func.func @product(%c: !grid, %a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  %zero = arith.constant 0.0 : f32
  affine.for %i = 0 to %n {
    hint.loop %i [auto]
    affine.for %j = 0 to %n {
      %sum = affine.for %k = 0 to %n iter_args(%old = %zero) -> f32 {
        %x = affine.load %a[%i, %k] : !grid
        %y = affine.load %b[%k, %j] : !grid
        %term = arith.mulf %x, %y : f32
        %new = arith.addf %old, %term : f32
        affine.yield %new : f32
      }
      affine.store %sum, %c[%i, %j] : !grid
    }
  }
  return
}

// CHECK: applied: oacc.parallel_loop [gang]
// CHECK: applied: hint.loop [auto]
// CHECK: hint.pack %a at %row.o
func.func @shared_by_gangs(%c: !grid, %a: !grid, %b: !grid, %n: index) attributes {no_inline} {
  oacc.parallel_loop [gang] {
    affine.for %row = 0 to %n {
      hint.loop %row [auto]
      affine.for %k = 0 to %n {
        affine.for %j = 0 to %n {
          %x = affine.load %a[%k, %row] : !grid
          %y = affine.load %b[%k, %j] : !grid
          %old = affine.load %c[%row, %j] : !grid
          %term = arith.mulf %x, %y : f32
          %new = arith.subf %old, %term : f32
          affine.store %new, %c[%row, %j] : !grid
        }
      }
    }
  }
  return
}

// CHECK: hint.loop %i [jam(8)]
func.func @rows(%c: !grid, %a: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %n {
    hint.loop %i [auto]
    affine.for %k = 0 to %n {
      %x = affine.load %a[%i, %k] : !grid
      %old = affine.load %c[0, %i] : !grid
      %new = arith.addf %old, %x : f32
      affine.store %new, %c[0, %i] : !grid
    }
  }
  return
}

// CHECK: hint.order %i.o, %j.o, %i.i, %j.i
func.func @across(%c: !grid, %a: !grid, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %n {
    hint.loop %i [auto]
    affine.for %j = 0 to %n {
      %x = affine.load %a[%j, %i] : !grid
      affine.store %x, %c[%i, %j] : !grid
    }
  }
  return
}

// Walking along the rows would reverse a dependence.
// CHECK: applied: hint.loop [auto]
// CHECK-NOT: hint.order
// CHECK: refused: hint.loop [auto, unroll(2)]
// CHECK: its nest has a schedule of its own
func.func @skewed(%a: !grid, %n: index) attributes {no_inline} {
  affine.for %j = 1 to %n {
    hint.loop %j [auto]
    affine.for %i = 1 to %n {
      %x = affine.load %a[%i + 1, %j - 1] : !grid
      affine.store %x, %a[%i, %j] : !grid
    }
  }
  affine.for %j = 1 to %n {
    hint.loop %j [auto, unroll(2)]
    %x = affine.load %a[0, %j - 1] : !grid
    affine.store %x, %a[1, %j] : !grid
  }
  return
}

func.func private @grid(%seed: f32) -> !grid {
  %size = arith.constant 80 : index
  %grid = memref.alloc(%size, %size) : !grid
  affine.for %k = 0 to 6400 {
    %number = arith.index_cast %k : index to i32
    %real = arith.sitofp %number : i32 to f32
    %x = arith.mulf %real, %seed : f32
    affine.store %x, %grid[%k floordiv 80, %k mod 80] : !grid
  }
  return %grid : !grid
}

func.func private @show(%grid: !grid) {
  %zero = arith.constant 0 : i32
  %prime = arith.constant 1000003 : i32
  %hash = affine.for %k = 0 to 6400 iter_args(%old = %zero) -> i32 {
    %x = affine.load %grid[%k floordiv 80, %k mod 80] : !grid
    %bits = arith.bitcast %x : f32 to i32
    %scaled = arith.muli %old, %prime : i32
    %new = arith.addi %scaled, %bits : i32
    affine.yield %new : i32
  }
  vector.print %hash : i32
  return
}

func.func @main() {
  %n = arith.constant 77 : index
  %three = arith.constant 3 : index
  %small = arith.constant 0.001 : f32
  %large = arith.constant 0.37 : f32
  %a = func.call @grid(%small) : (f32) -> !grid
  %b = func.call @grid(%large) : (f32) -> !grid
  %c = func.call @grid(%large) : (f32) -> !grid
  func.call @product(%c, %a, %b, %n) : (!grid, !grid, !grid, index) -> ()
  func.call @shared_by_gangs(%c, %a, %b, %n) : (!grid, !grid, !grid, index) -> ()
  func.call @rows(%c, %a, %n) : (!grid, !grid, index) -> ()
  func.call @across(%b, %c, %n) : (!grid, !grid, index) -> ()
  func.call @skewed(%b, %n) : (!grid, index) -> ()
  func.call @show(%b) : (!grid) -> ()
  func.call @product(%a, %a, %a, %three) : (!grid, !grid, !grid, index) -> ()
  func.call @show(%a) : (!grid) -> ()
  return
}
