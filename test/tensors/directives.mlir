// Directives around and within operations on tensors.
// RUN: same-as-plain %s
// RUN: pragmata explain %s --cpu x86-64-v3 --strict | FileCheck %s
// RUN: sed '/hint.pack/d' %s | pragmata-opt --canonicalize --cse -o %t.sealed.mlir
// RUN: pragmata-opt %t.sealed.mlir --convert-elementwise-to-linalg --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" -o %t.mlir
// RUN: pragmata run %t.mlir --strict | diff - <(run-plain %s)
// DEVICE: pragmata run %s --device %d | diff - <(run-plain %s)

!grid = tensor<48x40xi32>
!square = tensor<40x40xi32>
!row = tensor<40xi32>
#each = affine_map<(i, j) -> (i, j)>

func.func private @show(%t: !grid) attributes {no_inline} {
  %zero = arith.constant 0 : i32
  %prime = arith.constant 31 : i32
  %hash = affine.for %i = 0 to 48 iter_args(%outer = %zero) -> i32 {
    %next = affine.for %j = 0 to 40 iter_args(%old = %outer) -> i32 {
      %x = tensor.extract %t[%i, %j] : !grid
      %scaled = arith.muli %old, %prime : i32
      %new = arith.addi %scaled, %x : i32
      affine.yield %new : i32
    }
    affine.yield %next : i32
  }
  vector.print %hash : i32
  return
}

// CHECK: applied: oacc.kernels
// CHECK: gangs share it
// CHECK: hint.split %d1_[[#]] by
func.func private @kernels(%a: !grid, %b: !square) -> !grid {
  %r = oacc.kernels -> !grid {
    %zero = arith.constant 0 : i32
    %e = tensor.empty() : !grid
    %z = linalg.fill ins(%zero : i32) outs(%e : !grid) -> !grid
    %p = linalg.matmul ins(%a, %b : !grid, !square) outs(%z : !grid) -> !grid
    %q = linalg.add ins(%p, %a : !grid, !grid) outs(%e : !grid) -> !grid
    oacc.yield %q : !grid
  }
  return %r : !grid
}

// Each iteration needs a temporary of its own, though its tensor.empty stands outside.
// CHECK: applied: oacc.parallel_loop [gang]
// CHECK: the gangs share the iterations
func.func private @rows(%a: !grid, %b: !square) -> !grid {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c48 = arith.constant 48 : index
  %e = tensor.empty() : !row
  %r = oacc.parallel_loop [gang] -> !grid {
    %s = scf.for %i = %c0 to %c48 step %c1 iter_args(%t = %a) -> !grid {
      %zero = arith.constant 0 : i32
      %x = tensor.extract_slice %a[%i, 0] [1, 40] [1, 1] : !grid to !row
      %z = linalg.fill ins(%zero : i32) outs(%e : !row) -> !row
      %y = linalg.matvec ins(%b, %x : !square, !row) outs(%z : !row) -> !row
      %w = linalg.vecmat ins(%y, %b : !row, !square) outs(%x : !row) -> !row
      %u = tensor.insert_slice %w into %t[%i, 0] [1, 40] [1, 1] : !row into !grid
      scf.yield %u : !grid
    }
    oacc.yield %s : !grid
  }
  return %r : !grid
}

// The loop of one trip must not leave its directive to the recurrence within it.
// CHECK: oacc.parallel_loop [gang, vector]
// CHECK: one lane, since an inner loop
func.func private @one_trip(%a: !grid) -> !grid {
  %c1 = arith.constant 1 : index
  %c40 = arith.constant 40 : index
  %r = oacc.parallel_loop [gang, vector] -> !grid {
    %s = scf.forall (%i) in (1) shared_outs(%o = %a) -> !grid {
      %x = tensor.extract_slice %o[%i, 0] [1, 40] [1, 1] : !grid to !row
      %y = scf.for %j = %c1 to %c40 step %c1 iter_args(%t = %x) -> !row {
        %k = arith.subi %j, %c1 : index
        %left = tensor.extract %t[%k] : !row
        %own = tensor.extract %t[%j] : !row
        %sum = arith.addi %left, %own : i32
        %u = tensor.insert %sum into %t[%j] : !row
        scf.yield %u : !row
      }
      scf.forall.in_parallel {
        tensor.parallel_insert_slice %y into %o[%i, 0] [1, 40] [1, 1] : !row into !grid
      }
    }
    oacc.yield %s : !grid
  }
  return %r : !grid
}

// The second loop reads what other gangs have written in the first.
// CHECK: applied: oacc.parallel
// CHECK: applied: oacc.loop [gang]
// CHECK: applied: oacc.loop [gang, vector, collapse(2)]
func.func private @two_loops(%a: !grid) -> !grid {
  %r = oacc.parallel [num_gangs(3)] -> !grid {
    %e = tensor.empty() : tensor<40x48xi32>
    %t = oacc.loop [gang] -> tensor<40x48xi32> {
      %s = linalg.transpose ins(%a : !grid) outs(%e : tensor<40x48xi32>) permutation = [1, 0]
      oacc.yield %s : tensor<40x48xi32>
    }
    %flat = tensor.collapse_shape %t [[0, 1]] : tensor<40x48xi32> into tensor<1920xi32>
    %bent = tensor.expand_shape %flat [[0, 1]] output_shape [48, 40] : tensor<1920xi32> into !grid
    %u = oacc.loop [gang, vector, collapse(2)] -> !grid {
      %s = linalg.sub ins(%a, %bent : !grid, !grid) outs(%a : !grid) -> !grid
      oacc.yield %s : !grid
    }
    oacc.yield %u : !grid
  }
  return %r : !grid
}

// CHECK: applied: hint.split by 8
// CHECK: applied: hint.order
// CHECK: applied: hint.pack
// CHECK: applied: hint.loop [vectorize]
func.func private @named(%a: !grid, %b: !square) -> !grid {
  %i, %j, %k = hint.loops
  %jo, %ji = hint.split %j by 8
  hint.order %jo, %i, %k, %ji
  hint.pack %b at %jo : !square
  hint.loop %ji [vectorize]
  %p = linalg.matmul ins(%a, %b : !grid, !square) outs(%a : !grid) -> !grid
  return %p : !grid
}

// CHECK: applied: hint.loop [jam(2)]
// CHECK: applied: hint.loop [vectorize(width: 4)]
func.func private @within(%a: !grid) -> !grid {
  %r = linalg.generic {indexing_maps = [#each], iterator_types = ["parallel", "parallel"]} outs(%a : !grid) {
  ^bb0(%x: i32):
    %i = linalg.index 0 : index
    hint.loop %i [jam(2)]
    hint.loop [vectorize(width: 4)]
    %row = arith.index_cast %i : index to i32
    %y = arith.xori %x, %row : i32
    linalg.yield %y : i32
  } -> !grid
  return %r : !grid
}

// CHECK: applied: feature.supports
// CHECK: applied: hint.loop [unroll(off)]
func.func private @guarded(%a: !grid, %b: !square) -> !grid {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %wide = feature.supports "avx2"
  %twice = feature.if %wide -> !grid {
    %s = arith.addi %a, %a : !grid
    feature.yield %s : !grid
  } else {
    %two = arith.constant dense<2> : !grid
    %s = arith.muli %a, %two : !grid
    feature.yield %s : !grid
  }
  %r = scf.for %step = %c0 to %c3 step %c1 iter_args(%x = %twice) -> !grid {
    hint.loop [unroll(off)]
    %y = linalg.matmul ins(%x, %b : !grid, !square) outs(%a : !grid) -> !grid
    scf.yield %y : !grid
  }
  return %r : !grid
}

func.func @main() {
  %a = tensor.generate {
  ^bb0(%i: index, %j: index):
    %n = affine.apply affine_map<(i, j) -> (i * 7 + j * 3)>(%i, %j)
    %x = arith.index_cast %n : index to i32
    tensor.yield %x : i32
  } : !grid
  %b = tensor.extract_slice %a[3, 0] [40, 40] [1, 1] : !grid to !square
  %0 = call @kernels(%a, %b) : (!grid, !square) -> !grid
  call @show(%0) : (!grid) -> ()
  %1 = call @rows(%a, %b) : (!grid, !square) -> !grid
  call @show(%1) : (!grid) -> ()
  %2 = call @one_trip(%a) : (!grid) -> !grid
  call @show(%2) : (!grid) -> ()
  %3 = call @two_loops(%a) : (!grid) -> !grid
  call @show(%3) : (!grid) -> ()
  %4 = call @named(%a, %b) : (!grid, !square) -> !grid
  call @show(%4) : (!grid) -> ()
  %5 = call @within(%a) : (!grid) -> !grid
  call @show(%5) : (!grid) -> ()
  %6 = call @guarded(%a, %b) : (!grid, !square) -> !grid
  call @show(%6) : (!grid) -> ()
  call @show(%a) : (!grid) -> ()
  return
}
