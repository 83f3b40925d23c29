// Where whole registers slow the clock, a loop that waits for the divider takes half of each.
// RUN: same-as-plain %s
// RUN: pragmata explain %s --cpu icelake-server | FileCheck %s -DLANES=8
// RUN: pragmata explain %s --cpu znver4 | FileCheck %s -DLANES=16

!line = memref<?xf32>

// CHECK: vector: vectorized with [[LANES]] lanes
func.func @roots(%a: !line, %n: index) attributes {no_inline} {
  oacc.loop [vector, independent] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : !line
      %last = affine.for %k = 0 to %n iter_args(%old = %x) -> f32 {
        %sum = arith.addf %old, %x : f32
        %new = math.sqrt %sum : f32
        affine.yield %new : f32
      }
      affine.store %last, %a[%i] : !line
    }
  }
  return
}

// Its twin takes one root, after the inner loop.
// CHECK: vector: vectorized with 16 lanes
func.func @one_root(%a: !line, %n: index) attributes {no_inline} {
  oacc.loop [vector, independent] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : !line
      %last = affine.for %k = 0 to %n iter_args(%old = %x) -> f32 {
        %sum = arith.addf %old, %x : f32
        affine.yield %sum : f32
      }
      %root = math.sqrt %last : f32
      affine.store %root, %a[%i] : !line
    }
  }
  return
}

func.func @main() {
  %n = arith.constant 150 : index
  %a = memref.alloc(%n) : !line
  affine.for %i = 0 to %n {
    %whole = arith.index_cast %i : index to i32
    %x = arith.sitofp %whole : i32 to f32
    affine.store %x, %a[%i] : !line
  }
  func.call @roots(%a, %n) : (!line, index) -> ()
  func.call @one_root(%a, %n) : (!line, index) -> ()
  affine.for %i = 0 to %n {
    %x = affine.load %a[%i] : !line
    %bits = arith.bitcast %x : f32 to i32
    vector.print %bits : i32
  }
  return
}
