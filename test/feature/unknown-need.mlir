// Where no table knows what an intrinsic needs, LLVM's selector finds it, and that is a plain error.
// RUN: exits 1 pragmata build %s --target nvptx64-nvidia-cuda --cpu sm_60 -o %t.ptx 2>&1 | FileCheck %s
// RUN: test ! -e %t.ptx
// RUN: pragmata build %s --target nvptx64-nvidia-cuda --cpu sm_80 -o - --emit asm | grep dp4a
// CHECK: error: llvm.nvvm.idp4a.s.s needs a feature

func.func @sum(%x: i32, %out: memref<i32>) {
  %r = llvm.call_intrinsic "llvm.nvvm.idp4a.s.s"(%x, %x, %x) : (i32, i32, i32) -> i32
  memref.store %r, %out[] : memref<i32>
  return
}
