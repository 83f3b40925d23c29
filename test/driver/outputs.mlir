// Each kind of output, chosen by its ending or by --emit.
// RUN: pragmata build %s -o %t && env -i %t | FileCheck %s
// RUN: pragmata build %s -o %t.o && cc %t.o -o %t.linked $(llvm-config --libdir)/libomp.so && %t.linked | FileCheck %s
// RUN: pragmata build %s -o %t.s && FileCheck %s --check-prefix=ASM < %t.s
// RUN: pragmata build %s -o %t.ll && opt -passes=verify -disable-output %t.ll
// RUN: pragmata build %s -o %t.mlir && mlir-translate --mlir-to-llvmir %t.mlir | FileCheck %s --check-prefix=IR
// RUN: pragmata build %s -o %t.so && llvm-nm -D --defined-only %t.so | FileCheck %s --check-prefix=SYMBOLS
// RUN: pragmata build - --emit obj -o - < %s | llvm-objdump -r - | FileCheck %s --check-prefix=ASM
// RUN: pragmata-opt %s --emit-bytecode | pragmata run - | FileCheck %s
// RUN: for level in 0 1 2 3; do pragmata run %s -O$level -g | FileCheck %s; done
// RUN: pragmata build %s -o %t.again.o && cmp %t.o %t.again.o

// `build` is for the baseline unless told otherwise.
// RUN: not grep -q ymm %t.s
// RUN: pragmata build %s --features +avx2 -o - --emit asm | grep ymm
// RUN: pragmata build %s --target aarch64-linux-gnu -o - --emit asm | grep 'fadd.*\.4s'
// RUN: pragmata build %s --target riscv64-linux-gnu -o %t.riscv.o

// RUN: pragmata build %s -g -o %t.debug && llvm-dwarfdump --debug-line %t.debug | FileCheck %s --check-prefix=LINES
// RUN: llvm-dwarfdump --verify %t.debug

// CHECK: 3
// ASM: __kmpc_fork_call
// IR: define void @_mlir_ciface_double(
// SYMBOLS: _mlir_ciface_double
// SYMBOLS-NOT: gang

func.func @double(%a: memref<?xf32> {llvm.noalias}, %n: index) attributes {llvm.emit_c_interface} {
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : memref<?xf32>
      // LINES: name: "outputs.mlir"
      // LINES: 0x{{[0-9a-f]+ +}}[[@LINE+1]] 12
      %y = arith.addf %x, %x : f32
      affine.store %y, %a[%i] : memref<?xf32>
    }
  }
  return
}

func.func @main() {
  %n = arith.constant 100 : index
  %x = arith.constant 1.5 : f32
  %a = memref.alloc(%n) : memref<?xf32>
  linalg.fill ins(%x : f32) outs(%a : memref<?xf32>)
  func.call @double(%a, %n) : (memref<?xf32>, index) -> ()
  %y = affine.load %a[99] : memref<?xf32>
  vector.print %y : f32
  return
}

// RUN: for command in pragmata pragmata-opt pragmata-lsp; do $command --version | grep "LLVM $(llvm-config --version)"; done
// RUN: for shell in bash zsh fish; do pragmata completions $shell | grep -c explain; done
