// Each result reaches the buffer that the caller has for it.
// RUN: split-file %s %t
// RUN: for flags in -O3 --auto; do \
// RUN:   pragmata build %t/library.mlir $flags -o %t/library.o && \
// RUN:   pragmata-cc %t/caller.c %t/library.o -o %t/caller && %t/caller | FileCheck %s; done

//--- library.mlir
!square = tensor<2x2xi32>

// CHECK: products: 2 2 2 2, 20 20 20 20
func.func @products(%x: !square, %a: !square, %b: !square) -> (!square, !square) {
  %zero = arith.constant 0 : i32
  %e = tensor.empty() : !square
  %z = linalg.fill ins(%zero : i32) outs(%e : !square) -> !square
  %p = linalg.matmul ins(%x, %a : !square, !square) outs(%z : !square) -> !square
  %q = linalg.matmul ins(%x, %b : !square, !square) outs(%z : !square) -> !square
  return %p, %q : !square, !square
}

// Both start from one computed tensor, and the second is finished in the buffer of the first.
// CHECK: updates: 3 3 3 3, 21 21 21 21
func.func @updates(%x: !square, %a: !square, %b: !square) -> (!square, !square) {
  %e = tensor.empty() : !square
  %z = linalg.mul ins(%x, %x : !square, !square) outs(%e : !square) -> !square
  %p = linalg.matmul ins(%x, %a : !square, !square) outs(%z : !square) -> !square
  %q = linalg.matmul ins(%x, %b : !square, !square) outs(%z : !square) -> !square
  return %p, %q : !square, !square
}

// The types are equal, and the sizes are not.
// CHECK: reshaped: 0 1 4 9 16 25
func.func @reshaped(%x: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xi32>
  %n = tensor.dim %x, %c1 : tensor<?x?xi32>
  %e = tensor.empty(%m, %n) : tensor<?x?xi32>
  %squares = linalg.mul ins(%x, %x : tensor<?x?xi32>, tensor<?x?xi32>) outs(%e : tensor<?x?xi32>) -> tensor<?x?xi32>
  %shape = tensor.from_elements %n, %m : tensor<2xindex>
  %r = tensor.reshape %squares(%shape) : (tensor<?x?xi32>, tensor<2xindex>) -> tensor<?x?xi32>
  return %r : tensor<?x?xi32>
}

// CHECK: carried: 0 1 4 9 16 25
func.func @carried(%x: tensor<?x?xi32>) -> tensor<?x?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = tensor.dim %x, %c0 : tensor<?x?xi32>
  %n = tensor.dim %x, %c1 : tensor<?x?xi32>
  %e = tensor.empty(%m, %n) : tensor<?x?xi32>
  %squares = linalg.mul ins(%x, %x : tensor<?x?xi32>, tensor<?x?xi32>) outs(%e : tensor<?x?xi32>) -> tensor<?x?xi32>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%old = %squares) -> tensor<?x?xi32> {
    %rows = tensor.dim %old, %c0 : tensor<?x?xi32>
    %columns = tensor.dim %old, %c1 : tensor<?x?xi32>
    %flat = tensor.collapse_shape %old [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
    %new = tensor.expand_shape %flat [[0, 1]] output_shape [%columns, %rows] : tensor<?xi32> into tensor<?x?xi32>
    scf.yield %new : tensor<?x?xi32>
  }
  return %r : tensor<?x?xi32>
}

//--- caller.c
#include <stdio.h>

typedef struct {
  int *allocated, *aligned;
  long offset, sizes[2], strides[2];
} Matrix;
#define MATRIX(data, m, n) (&(Matrix){data, data, 0, {m, n}, {n, 1}})

typedef void Pair(Matrix *, Matrix *, Matrix *, Matrix *, Matrix *);
Pair _mlir_ciface_products, _mlir_ciface_updates;
typedef void Reshape(Matrix *, Matrix *);
Reshape _mlir_ciface_reshaped, _mlir_ciface_carried;

static void show(const char *name, Pair *function) {
  int ones[] = {1, 1, 1, 1}, tens[] = {10, 10, 10, 10}, p[4], q[4];
  function(MATRIX(ones, 2, 2), MATRIX(ones, 2, 2), MATRIX(tens, 2, 2), MATRIX(p, 2, 2), MATRIX(q, 2, 2));
  printf("%s: %d %d %d %d, %d %d %d %d\n", name, p[0], p[1], p[2], p[3], q[0], q[1], q[2], q[3]);
}

static void show_reshaped(const char *name, Reshape *function) {
  int x[] = {0, 1, 2, 3, 4, 5}, r[6] = {0};
  function(MATRIX(x, 2, 3), MATRIX(r, 3, 2));
  printf("%s: %d %d %d %d %d %d\n", name, r[0], r[1], r[2], r[3], r[4], r[5]);
}

int main(void) {
  show("products", _mlir_ciface_products);
  show("updates", _mlir_ciface_updates);
  show_reshaped("reshaped", _mlir_ciface_reshaped);
  show_reshaped("carried", _mlir_ciface_carried);
}
