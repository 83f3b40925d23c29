// What a hint allocates, and what LLVM is asked to make of it, stays in proportion.
// RUN: pragmata explain %s --cpu znver3 | FileCheck %s
// RUN: pragmata build %s --cpu znver3 --emit llvm-ir -o %t.ll 2>/dev/null
// RUN: test $(wc -l <%t.ll) -lt 8000
// RUN: sed -n '/^define.*@triangle(/,/^}/p' %t.ll | grep -o 'alloc(i64.* [0-9]*)' | grep -o '[0-9]*)' | tr -d ')' >%t.sizes
// RUN: test $(sort -n %t.sizes | tail -1) -lt 3000000
// RUN: same-as-plain %s

!square = memref<500x500xi64>
!strided = memref<?x?xi64, strided<[?, ?], offset: ?>>
!row = memref<?xi64>

func.func @triangle(%c: !square {llvm.noalias}, %a: !square {llvm.noalias}) attributes {no_inline} {
  affine.for %i = 0 to 500 {
    // CHECK: :[[@LINE+2]]:5: applied
    // CHECK: apart from its diagonal
    hint.loop %i [auto]
    affine.for %k = 0 to 500 {
      affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
        %x = affine.load %a[%i, %k] : !square
        %y = affine.load %a[%j, %k] : !square
        %z = affine.load %c[%i, %j] : !square
        %p = arith.muli %x, %y : i64
        %s = arith.addi %z, %p : i64
        affine.store %s, %c[%i, %j] : !square
      }
    }
  }
  return
}

func.func @packed(%c: !square {llvm.noalias}, %a: !square {llvm.noalias}) attributes {no_inline} {
  affine.for %once = 0 to 2 {
    affine.for %i = 0 to 500 {
      affine.for %j = 0 to affine_map<(i) -> (i + 1)>(%i) {
        affine.for %k = 0 to 40 {
          // CHECK: :[[@LINE+2]]:11: refused
          // CHECK: would hold elements many times over
          hint.pack %a at %once : !square
          // CHECK: :[[@LINE+1]]:11: applied
          hint.pack %a at %i : !square
          %y = affine.load %a[%j, %k] : !square
          %z = affine.load %c[%i, %j] : !square
          %s = arith.addi %z, %y : i64
          affine.store %s, %c[%i, %j] : !square
        }
      }
    }
  }
  return
}

// With the sizes that it is given, the buffer would take 800 MB.
func.func @window(%a: !row {llvm.noalias}, %n: index) -> i64 attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %sum = memref.alloca() : memref<i64>
  affine.store %zero, %sum[] : memref<i64>
  affine.for %once = 0 to 2 {
    affine.for %i = 0 to %n {
      affine.for %k = 0 to %n {
        // CHECK: :[[@LINE+2]]:9: applied
        // CHECK: if that does not dwarf the array
        hint.pack %a at %once : !row
        %x = affine.load %a[%i + %k] : !row
        %old = affine.load %sum[] : memref<i64>
        %new = arith.addi %old, %x : i64
        affine.store %new, %sum[] : memref<i64>
      }
    }
  }
  %total = affine.load %sum[] : memref<i64>
  return %total : i64
}

func.func @transpose(%a: !strided, %c: !strided, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %n {
    // CHECK: :[[@LINE+2]]:5: applied
    // CHECK-NOT: jam(
    hint.loop %i [auto]
    affine.for %j = 0 to %n {
      %x = affine.load %a[%j, %i] : !strided
      affine.store %x, %c[%i, %j] : !strided
    }
  }
  return
}

func.func @by_lanes(%a: !strided {llvm.noalias}, %c: memref<500x500xi64> {llvm.noalias}, %n: index) attributes {no_inline} {
  affine.for %i = 0 to %n {
    // CHECK: :[[@LINE+1]]:5: applied
    hint.loop %i [jam(16)]
    affine.for %j = 0 to %n {
      %block, %lane = hint.split %j by 64
      // CHECK: :[[@LINE+2]]:7: {{refused|adjusted}}
      // CHECK: lane by lane
      hint.loop %lane [vectorize]
      %x = affine.load %a[%j, %i] : !strided
      affine.store %x, %c[%i, %j] : memref<500x500xi64>
    }
  }
  return
}

// LLVM alone would unroll both loops, to over 4,000 stores.
func.func @fill(%m: memref<32x1024xf32>, %x: f32) {
  affine.for %i = 0 to 32 {
    affine.for %j = 0 to 1024 {
      affine.store %x, %m[%i, %j] : memref<32x1024xf32>
    }
  }
  return
}

func.func @main() {
  %n = arith.constant 500 : index
  %a = memref.alloc() : !square
  %c = memref.alloc() : !square
  affine.for %i = 0 to 500 {
    affine.for %j = 0 to 500 {
      %at = affine.apply affine_map<(i, j) -> ((3 * i + 7 * j) mod 11)>(%i, %j)
      %x = arith.index_cast %at : index to i64
      affine.store %x, %a[%i, %j] : !square
      affine.store %x, %c[%i, %j] : !square
    }
  }
  call @triangle(%c, %a) : (!square, !square) -> ()
  call @packed(%c, %a) : (!square, !square) -> ()
  %from = memref.cast %c : !square to !strided
  %into = memref.cast %a : !square to !strided
  call @transpose(%from, %into, %n) : (!strided, !strided, index) -> ()
  call @by_lanes(%into, %c, %n) : (!strided, !square, index) -> ()
  %flat = memref.collapse_shape %c [[0, 1]] : !square into memref<250000xi64>
  %all = memref.cast %flat : memref<250000xi64> to !row
  %long = arith.constant 10000 : index
  %few = arith.constant 30 : index
  %wide = call @window(%all, %long) : (!row, index) -> i64
  %narrow = call @window(%all, %few) : (!row, index) -> i64
  vector.print %wide : i64
  vector.print %narrow : i64
  return
}
