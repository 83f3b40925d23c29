// One saved module is finished for three GPUs, and for a CPU.
// RUN: pragmata-opt %s --pragmata-seal --canonicalize --emit-bytecode -o %t
// RUN: for level in 0 3; do for gpu in gfx90a gfx942 gfx1200; do \
// RUN:   pragmata build %t --target amdgcn-amd-amdhsa --cpu $gpu -O$level --strict --emit asm -o - | \
// RUN:   FileCheck %s --check-prefix=$gpu --implicit-check-not=v_mfma --implicit-check-not=s_sleep --implicit-check-not=v_dot4; \
// RUN: done; done
// RUN: pragmata build %t --emit obj -o %t.o && pragmata build %t --target spirv-vulkan -o %t.spv

// gfx90a: v_mfma_f32_4x4x1f32
// gfx90a: v_dot4
// gfx942: v_mfma_f32_4x4x1_16b_f32
// gfx942: v_dot4
// gfx942: s_sleep 7
// gfx1200: s_sleep_var
func.func @work(%a: memref<?xvector<4xf32>>, %b: memref<?xi32>, %x: f32, %n: index) {
  %zero = arith.constant 0 : i32
  %seven = arith.constant 7 : i32
  %false = arith.constant false
  %matrices = feature.supports "mai-insts"
  %dots = feature.invocable "llvm.amdgcn.sdot4"
  %mi300 = feature.processor_is "gfx942"
  %newer = feature.invocable "llvm.amdgcn.s.sleep.var"
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to %n {
      %k = affine.load %b[%i] : memref<?xi32>
      feature.if %matrices {
        %c = affine.load %a[%i] : memref<?xvector<4xf32>>
        %d = llvm.call_intrinsic "llvm.amdgcn.mfma.f32.4x4x1f32"(%x, %x, %c, %zero, %zero, %zero)
            : (f32, f32, vector<4xf32>, i32, i32, i32) -> vector<4xf32>
        affine.store %d, %a[%i] : memref<?xvector<4xf32>>
      }
      feature.if %dots {
        %d = llvm.call_intrinsic "llvm.amdgcn.sdot4"(%k, %k, %k, %false) : (i32, i32, i32, i1) -> i32
        affine.store %d, %b[%i] : memref<?xi32>
      }
      feature.if %mi300 {
        llvm.call_intrinsic "llvm.amdgcn.s.sleep"(%seven) : (i32) -> ()
      }
      feature.if %newer {
        llvm.call_intrinsic "llvm.amdgcn.s.sleep.var"(%k) : (i32) -> ()
      }
    }
  }
  return
}
