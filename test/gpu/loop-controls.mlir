// Hints reach the binary as loop controls, each count on its own loop.
// SPIRV: pragmata build %s --target spirv-%d -o %t 2>/dev/null && spirv-dis %t | FileCheck %s
// DEVICE: same-on-device %s %d
// RUN: pragmata explain %s --target spirv-opencl | FileCheck %s --check-prefix=REPORT
// MLIR's own serializer writes no count, so the dialect must have none.
// RUN: pragmata-opt %s --pragmata-to-spirv 2>/dev/null | sed -n '/^  spirv.module/,/^  }/p' \
// RUN:   | mlir-translate --no-implicit-module --serialize-spirv -o %t.stock && valid-spirv %t.stock opencl

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : memref<40x12xindex>
  // REPORT: refused: hint.loop [unroll(2)]
  // REPORT: it is in no kernel
  affine.for %i = 0 to 40 {
    hint.loop [unroll(2)]
    affine.store %i, %a[%i, 0] : memref<40x12xindex>
  }
  oacc.parallel_loop [gang, vector] {
    // CHECK: OpLoopMerge {{.*}} PartialCount 2{{$}}
    affine.for %i = 0 to 40 {
      hint.loop [unroll(2)]
      %is_some = arith.cmpi sge, %i, %c0 : index
      scf.if %is_some {
        // CHECK: OpLoopMerge {{.*}} DependencyInfinite|PartialCount 5{{$}}
        affine.for %j = 1 to 12 {
          // REPORT: applied: hint.loop [ivdep, unroll(5)]
          hint.loop [ivdep, unroll(5)]
          affine.store %j, %a[%i, %j] : memref<40x12xindex>
        }
      } else {
        // CHECK: OpLoopMerge {{.*}} PartialCount 7{{$}}
        affine.for %j = 1 to 12 {
          hint.loop [unroll(7)]
          affine.store %c1, %a[%i, %j] : memref<40x12xindex>
        }
      }
      // CHECK: OpLoopMerge {{.*}} Unroll{{$}}
      affine.for %j = 1 to 12 {
        // REPORT: refused: hint.loop [interleave(2), unroll(full)]
        // REPORT: interleave(2): SPIR-V has no loop control for it; unroll(full) (applied)
        hint.loop [interleave(2), unroll(full)]
        %x = affine.load %a[%i, %j - 1] : memref<40x12xindex>
        %y = affine.load %a[%i, %j] : memref<40x12xindex>
        %z = arith.addi %x, %y : index
        affine.store %z, %a[%i, %j] : memref<40x12xindex>
      }
      // CHECK: OpLoopMerge {{.*}} DontUnroll{{$}}
      %last = scf.while (%x = %i) : (index) -> index {
        hint.loop [unroll(off)]
        %half = arith.shrui %x, %c1 : index
        %again = arith.cmpi sgt, %half, %c1 : index
        scf.condition(%again) %half : index
      } do {
      ^bb0(%x: index):
        scf.yield %x : index
      }
      // CHECK: OpLoopMerge {{.*}} None{{$}}
      affine.for %j = 0 to 2 {
        // REPORT: refused: hint.loop [ivdep]
        // REPORT: would cover the variables that its iterations reuse
        hint.loop [ivdep]
        %own = memref.alloca() : memref<index>
        affine.store %last, %own[] : memref<index>
        %x = affine.load %own[] : memref<index>
        affine.store %x, %a[%i, %j] : memref<40x12xindex>
      }
    }
  }
  %row = affine.vector_load %a[39, 0] : memref<40x12xindex>, vector<12xindex>
  vector.print %row : vector<12xindex>
  return
}
