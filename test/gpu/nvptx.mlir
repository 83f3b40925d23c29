// An NVIDIA GPU has the features of the earlier ones, and an intrinsic only from its own generation on.
// CUDA: for sm in 70 80 90; do POSE=sm_$sm pragmata run %s --device cuda; done | FileCheck %s
// CUDA: pragmata build %s --offload=cuda -o %t && for sm in 75 86 120; do POSE=sm_$sm %t; done | FileCheck %s
// RUN: pragmata build %s --target nvptx64-nvidia-cuda --cpu sm_90a --emit llvm-ir -o - | grep 'i32 1, i32 1, i32 1, i32 0'

// CHECK: ( 1, 0, 0, 0 )
// CHECK-NEXT: ( 1, 1, 0, 0 )
// CHECK-NEXT: ( 1, 1, 1, 0 )
func.func @main() {
  %a = memref.alloc() : memref<4xi32>
  oacc.serial {
    %volta = feature.supports "sm_70"
    %ampere = feature.invocable "llvm.nvvm.redux.sync.add"
    %hopper = feature.invocable "llvm.nvvm.read.ptx.sreg.clusterid.x"
    %gone = feature.invocable "llvm.nvvm.shfl.down.i32"
    %0 = feature.to_i1 %volta
    %1 = feature.to_i1 %ampere
    %2 = feature.to_i1 %hopper
    %3 = feature.to_i1 %gone
    %bits = vector.from_elements %0, %1, %2, %3 : vector<4xi1>
    %all = arith.extui %bits : vector<4xi1> to vector<4xi32>
    affine.vector_store %all, %a[0] : memref<4xi32>, vector<4xi32>
  }
  %all = affine.vector_load %a[0] : memref<4xi32>, vector<4xi32>
  vector.print %all : vector<4xi32>
  return
}
