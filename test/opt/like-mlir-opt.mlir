// On input without our dialects, pragmata-opt prints what mlir-opt prints.
// RUN: same() { diff <(pragmata-opt %s "$@") <(mlir-opt %s "$@"); pragmata-opt %s "$@" | grep -aq .; }; \
// RUN: same; \
// RUN: same --canonicalize --cse; \
// RUN: same --cse --canonicalize=max-iterations=1 --lower-affine --mlir-print-op-generic; \
// RUN: same --affine-loop-tile=tile-size=2 --mlir-print-debuginfo; \
// RUN: same --pass-pipeline='builtin.module(func.func(cse,canonicalize),symbol-dce)'; \
// RUN: same --split-input-file --inline; \
// RUN: same --emit-bytecode
// RUN: pragmata-opt --cse -o %t < %s && mlir-opt %s --cse | diff %t -

func.func @first(%a: memref<8xi32>, %x: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %y = arith.addi %x, %zero : i32
  %p = arith.muli %y, %x : i32
  %q = arith.muli %x, %x : i32
  affine.for %i = 0 to 8 {
    affine.store %p, %a[%i] : memref<8xi32>
  }
  return %q : i32
}

// -----

func.func private @second() {
  return
}
