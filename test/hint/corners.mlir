// RUN: same-as-plain %s
// RUN: pragmata explain %s --cpu x86-64-v3 | FileCheck %s

// Upstream would let these divisions run ahead of their guard.
func.func @guarded(%a: memref<64xindex>, %x: index, %divisor: index) {
  %zero = arith.constant 0 : index
  %can_divide = arith.cmpi ne, %divisor, %zero : index
  affine.for %i = 0 to 8 {
    // CHECK: applied: hint.split
    %outer, %inner = hint.split %i by 3
    affine.for %j = 0 to 8 {
      scf.if %can_divide {
        %floor = arith.floordivsi %x, %divisor : index
        %rest = arith.remsi %x, %divisor : index
        %both = arith.addi %floor, %rest : index
        affine.store %both, %a[8 * %i + %j] : memref<64xindex>
      }
    }
  }
  return
}

// The length of the buffer comes from bounds that are computed within the loop.
func.func @packed(%a: memref<8x8xindex>, %c: memref<8x8xindex>, %m: index, %n: index) {
  scf.forall (%i, %j) = (1, 2) to (%m, %n) step (2, 3) {
    // CHECK: applied: hint.pack
    hint.pack %a at %i : memref<8x8xindex>
    %x = memref.load %a[%j, %i] : memref<8x8xindex>
    %y = arith.addi %x, %i : index
    memref.store %y, %c[%j, %i] : memref<8x8xindex>
  }
  return
}

func.func @falsely_promised(%a: memref<64xindex>) {
  affine.for %i = 1 to 64 {
    // CHECK: refused: hint.loop [ivdep]
    // CHECK: another certainly touches
    hint.loop %i [ivdep]
    %x = affine.load %a[%i - 1] : memref<64xindex>
    %y = arith.addi %x, %i : index
    affine.store %y, %a[%i] : memref<64xindex>
  }
  return
}

func.func @stepping(%a: memref<64xindex>, %n: index) {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  scf.for %i = %zero to %n step %two {
    // CHECK: applied: hint.loop [vectorize
    hint.loop %i [vectorize(width: 4)]
    memref.store %i, %a[%i] : memref<64xindex>
  }
  return
}

func.func @bulky(%a: memref<64xindex>, %n: index) {
  affine.for %i = 0 to %n {
    // CHECK: refused: hint.loop [jam(64)]
    // CHECK: bytes of the stack
    hint.loop %i [jam(64)]
    %own = memref.alloca() : memref<4000xindex>
    affine.for %j = 0 to 4000 {
      affine.store %j, %own[%j] : memref<4000xindex>
    }
    %x = affine.load %own[%i] : memref<4000xindex>
    affine.store %x, %a[%i] : memref<64xindex>
  }
  return
}

func.func @show(%a: memref<64xindex>) {
  affine.for %i = 0 to 64 {
    %x = affine.load %a[%i] : memref<64xindex>
    vector.print %x : index
  }
  return
}

func.func @main() {
  %zero = arith.constant 0 : index
  %eight = arith.constant 8 : index
  %all = arith.constant 64 : index
  %a = memref.alloca() : memref<64xindex>
  %square = memref.expand_shape %a [[0, 1]] output_shape [8, 8] : memref<64xindex> into memref<8x8xindex>
  func.call @bulky(%a, %all) : (memref<64xindex>, index) -> ()
  func.call @guarded(%a, %eight, %zero) : (memref<64xindex>, index, index) -> ()
  func.call @packed(%square, %square, %eight, %eight) : (memref<8x8xindex>, memref<8x8xindex>, index, index) -> ()
  func.call @falsely_promised(%a) : (memref<64xindex>) -> ()
  func.call @stepping(%a, %all) : (memref<64xindex>, index) -> ()
  func.call @show(%a) : (memref<64xindex>) -> ()
  return
}
