// Builds and installs the plugin. Cargo's own folder has most of what that needs.
// RUN: cmake -S %S/../../cmake -B build -DCMAKE_BUILD_TYPE=Debug -DCARGO_TARGET_DIR="$(dirname "$(command -v pragmata)")/.."
// RUN: cmake --build build && cmake --install build --prefix %t
// RUN: test -e %t/include/pragmata/Oacc.td

// Stock mlir-opt then does what pragmata-opt does, on a sample of each folder.
// RUN: %S/same-as-ours %t/lib/libPragmataPlugin.so %S/..

// So does a program in C++.
// RUN: cmake -S %S/../../examples/cmake -B user -DCMAKE_PREFIX_PATH=%t -DCMAKE_CXX_COMPILER=clang++
// RUN: cmake --build user && user/lower %s | FileCheck %s
// RUN: sed 's/\[gang\]/[gang, seq]/' %s >broken.mlir && exits 1 user/lower broken.mlir 2>&1 | grep seq-with-level

// A program in C links too.
// RUN: cmake -S %S -B c -DCMAKE_PREFIX_PATH=%t && cmake --build c && c/register | grep -x oacc

// CHECK: omp.parallel
// CHECK: loop_annotation
func.func @fill(%a: memref<100xindex>) {
  oacc.parallel_loop [gang] {
    affine.for %i = 0 to 100 {
      hint.loop [unroll(4)]
      affine.store %i, %a[%i] : memref<100xindex>
    }
  }
  return
}
