// Tensors are values, also where upstream's passes forget that.
// RUN: for flags in -O3 '--auto -O0'; do MALLOC_PERTURB_=165 pragmata run %s $flags 2>%t | FileCheck %s; done
// RUN: FileCheck %s --check-prefix=WARNING <%t
// DEVICE: pragmata run %s --auto --device %d | FileCheck %s

!four = tensor<4xi32>

func.func private @show(%t: !four) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0], %zero : !four, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

// An operation that skips elements of its output keeps those, though its body never reads them.
// CHECK: ( 1, 7, 2, 7 )
// CHECK: ( 1, 7, 7, 2 )
func.func private @partial(%x: tensor<2xi32>) attributes {no_inline} {
  %seven = arith.constant 7 : i32
  %e = tensor.empty() : !four
  %filled = linalg.fill ins(%seven : i32) outs(%e : !four) -> !four
  %spread = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (2 * i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%filled : !four) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> !four
  call @show(%spread) : (!four) -> ()
  %sevens = arith.constant dense<7> : tensor<2x2xi32>
  %diagonal = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]}
      ins(%x : tensor<2xi32>) outs(%sevens : tensor<2x2xi32>) {
  ^bb0(%in: i32, %out: i32):
    linalg.yield %in : i32
  } -> tensor<2x2xi32>
  %flat = tensor.collapse_shape %diagonal [[0, 1]] : tensor<2x2xi32> into !four
  call @show(%flat) : (!four) -> ()
  return
}

func.func private @twice(%x: !four) -> (!four, !four) attributes {no_inline} {
  %y = arith.addi %x, %x : !four
  return %y, %y : !four, !four
}

// CHECK: ( 2, 0, 6, 8 )
// CHECK: ( 2, 4, 6, 8 )
func.func private @two_results(%x: !four) attributes {no_inline} {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %r:2 = call @twice(%x) : (!four) -> (!four, !four)
  %changed = tensor.insert %zero into %r#0[%c1] : !four
  call @show(%changed) : (!four) -> ()
  call @show(%r#1) : (!four) -> ()
  return
}

// CHECK: ( 5000, 10000, 15000, 20000 )
// WARNING: warning: the iterations of this loop are not independent, so it runs in order
func.func private @accumulator(%x: !four) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = arith.constant 5000 : index
  %zeros = arith.constant dense<0> : !four
  %r = oacc.parallel_loop [gang] -> !four {
    %sum = scf.for %i = %c0 to %n step %c1 iter_args(%old = %zeros) -> !four {
      %new = arith.addi %old, %x : !four
      scf.yield %new : !four
    }
    oacc.yield %sum : !four
  }
  call @show(%r) : (!four) -> ()
  return
}

// Fusion must not move a read of the memref past the store.
// CHECK: ( 4, 16, 36, 64 )
func.func private @reused(%x: !four) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %other = arith.constant 100 : i32
  %m = memref.alloc() : memref<4xi32>
  bufferization.materialize_in_destination %x in writable %m : (!four, memref<4xi32>) -> ()
  %t = bufferization.to_tensor %m restrict : memref<4xi32> to !four
  %u = arith.addi %t, %t : !four
  memref.store %other, %m[%c0] : memref<4xi32>
  memref.dealloc %m : memref<4xi32>
  %v = arith.muli %u, %u : !four
  call @show(%v) : (!four) -> ()
  return
}

// CHECK: ( 200, 200, 200, 200 )
func.func private @unsigned(%x: tensor<4xui8>) attributes {no_inline} {
  %y = tosa.cast %x : (tensor<4xui8>) -> tensor<4xf32>
  %z = arith.fptosi %y : tensor<4xf32> to !four
  call @show(%z) : (!four) -> ()
  return
}

// CHECK: ( 4, 8, 12, 16 )
func.func private @branches(%x: !four) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  cf.br ^test(%x, %c0 : !four, index)
^test(%sum: !four, %i: index):
  %more = arith.cmpi slt, %i, %c3 : index
  cf.cond_br %more, ^body, ^end
^body:
  %next = arith.addi %sum, %x : !four
  %j = arith.addi %i, %c1 : index
  cf.br ^test(%next, %j : !four, index)
^end:
  call @show(%sum) : (!four) -> ()
  return
}

func.func @main() {
  %two = arith.constant dense<[1, 2]> : tensor<2xi32>
  %x = arith.constant dense<[1, 2, 3, 4]> : !four
  %bytes = "tosa.const"() {values = dense<200> : tensor<4xi8>} : () -> tensor<4xi8>
  %unsigned = tensor.bitcast %bytes : tensor<4xi8> to tensor<4xui8>
  call @partial(%two) : (tensor<2xi32>) -> ()
  call @two_results(%x) : (!four) -> ()
  call @accumulator(%x) : (!four) -> ()
  call @reused(%x) : (!four) -> ()
  call @unsigned(%unsigned) : (tensor<4xui8>) -> ()
  call @branches(%x) : (!four) -> ()
  return
}
