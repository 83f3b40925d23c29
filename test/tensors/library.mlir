// C and C++ call a library through its header. No call leaks, changes an input or allocates in a loop,
// apart from the buffer into which `auto` packs a matrix.
// RUN: split-file %s %t
// RUN: pragmata build %t/library.mlir -o %t/library.h 2>&1 | FileCheck %s --check-prefix=WARNING
// RUN: cc -std=c11 -Wall -Wextra -Werror -c %t/caller.c -o %t/caller.o
// RUN: c++ -Wall -Wextra -Werror -fsyntax-only -x c++ %t/twice.c
// RUN: for way in -O0:0 -O3:0 --auto:1; do \
// RUN:   pragmata build %t/library.mlir ${way%:*} -o %t/library.o && \
// RUN:   pragmata-cc %t/caller.o %t/library.o -Wl,--wrap=malloc,--wrap=free -o %t/caller && \
// RUN:   OMP_NUM_THREADS=1 MALLOC_PERTURB_=165 %t/caller | FileCheck %s -DPACKS=${way#*:}; done
// RUN: exits 2 pragmata build %t/caller.c --emit header -o -

// WARNING: library.mlir:[[#]]:1: warning: it is left out, since C has no type that is passed as vector<4xf32> is
// WARNING: warning: it is left out, since its results need llvm.emit_c_interface

// CHECK: steps: 1024 1024, input 1, unfreed 0, allocations in each step [[PACKS]]
// CHECK: growing: 10, unfreed 0
// CHECK: both: 2 2 1 7 0.5, unfreed 0
// CHECK: outside: 4, unfreed 0
// CHECK: on buffers: 3 42

//--- twice.c
#include "library.h"
#include "library.h"

//--- caller.c
#include <stdio.h>

#include "library.h"

static long made, freed;
void *__real_malloc(size_t);
void __real_free(void *);
void *__wrap_malloc(size_t size) { return made++, __real_malloc(size); }
void __wrap_free(void *memory) { freed += memory != 0, __real_free(memory); }

void _mlir_ciface_negate(const pragmata_memref_1d_f32 *from, const pragmata_memref_1d_f32 *to) {
  for (int i = 0; i < 4; i++)
    to->aligned[i] = -from->aligned[i];
}

static float a[100][100], twice[100][100], b[100][100];

int main(void) {
  for (int i = 0; i < 100; i++) {
    twice[i][i] = 2;
    for (int j = 0; j < 100; j++)
      a[i][j] = 1;
  }
  pragmata_memref_2d_f32 x = pragmata_dense_2d_f32(*a, 100, 100), y = pragmata_dense_2d_f32(*b, 100, 100),
                         w = pragmata_dense_2d_f32(*twice, 100, 100);
  _mlir_ciface_steps(&x, &w, 1, &y);
  long once = made;
  _mlir_ciface_steps(&x, &w, 10, &y);
  printf("steps: %g %g, input %g, unfreed %ld, allocations in each step %ld\n", b[0][0], b[99][99], a[5][5],
         made - freed, (made - 2 * once) / 9);

  int64_t length = _mlir_ciface_growing(9);
  printf("growing: %ld, unfreed %ld\n", length, made - freed);

  float u[4] = {1, 1, 1, 1}, v[3][4];
  pragmata_memref_1d_f32 in = pragmata_dense_1d_f32(u, 4), out[3];
  for (int i = 0; i < 3; i++)
    out[i] = pragmata_dense_1d_f32(v[i], 4);
  both_results results;
  _mlir_ciface_both(&results, &in, out, out + 1, out + 2);
  printf("both: %g %g %g %d %g, unfreed %ld\n", v[0][3], v[1][3], v[2][3], results.result0, results.result1,
         made - freed);
  _mlir_ciface_outside(&in, out);
  printf("outside: %g, unfreed %ld\n", v[0][0], made - freed);

  u[2] = 3;
  printf("on buffers: %g %d\n", _mlir_ciface_element(&in, 2), answer());
}

//--- library.mlir
!grid = tensor<100x100xf32>
!four = tensor<4xf32>

func.func private @step(%x: !grid, %w: !grid) -> !grid {
  %zero = arith.constant 0.0 : f32
  %e = tensor.empty() : !grid
  %z = linalg.fill ins(%zero : f32) outs(%e : !grid) -> !grid
  %y = linalg.matmul ins(%x, %w : !grid, !grid) outs(%z : !grid) -> !grid
  return %y : !grid
}

func.func @steps(%first: !grid, %w: !grid, %n: index) -> !grid {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %last = scf.for %i = %c0 to %n step %c1 iter_args(%x = %first) -> !grid {
    %y = func.call @step(%x, %w) : (!grid, !grid) -> !grid
    scf.yield %y : !grid
  }
  return %last : !grid
}

// Its tensor changes size, and it has memory of its own.
func.func @growing(%n: index) -> index attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %own = memref.alloc() : memref<index>
  %one = arith.constant dense<1> : tensor<1xindex>
  %first = tensor.cast %one : tensor<1xindex> to tensor<?xindex>
  %all = scf.for %i = %c0 to %n step %c1 iter_args(%x = %first) -> tensor<?xindex> {
    %y = tensor.concat dim(0) %x, %one : (tensor<?xindex>, tensor<1xindex>) -> tensor<?xindex>
    scf.yield %y : tensor<?xindex>
  }
  %zero = arith.constant dense<0> : tensor<index>
  %sum = linalg.reduce { arith.addi } ins(%all : tensor<?xindex>) outs(%zero : tensor<index>) dimensions = [0]
  %length = tensor.extract %sum[] : tensor<index>
  memref.store %length, %own[] : memref<index>
  %copy = bufferization.clone %own : memref<index> to memref<index>
  %result = memref.load %copy[] : memref<index>
  memref.dealloc %own : memref<index>
  memref.dealloc %copy : memref<index>
  return %result : index
}

func.func @both(%x: !four) -> (!four, i32, !four, f64, !four) {
  %seven = arith.constant 7 : i32
  %half = arith.constant 0.5 : f64
  %y = linalg.add ins(%x, %x : !four, !four) outs(%x : !four) -> !four
  return %y, %seven, %y, %half, %x : !four, i32, !four, f64, !four
}

func.func private @negate(!four) -> !four attributes {llvm.emit_c_interface}

func.func @outside(%x: !four) -> !four {
  %r:5 = call @both(%x) : (!four) -> (!four, i32, !four, f64, !four)
  %y = call @negate(%r#0) : (!four) -> !four
  %z = arith.subf %r#0, %y : !four
  return %z : !four
}

func.func @element(%a: memref<?xf32>, %i: index) -> f32 {
  %x = memref.load %a[%i] : memref<?xf32>
  return %x : f32
}

func.func @answer() -> i32 {
  %x = arith.constant 42 : i32
  return %x : i32
}

func.func @lanes(%v: vector<4xf32>) {
  return
}

func.func @same(%a: memref<?xf32>) -> memref<?xf32> {
  return %a : memref<?xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}
