// What real GPUs need, and an emulated one hides.
//
// A discrete GPU comes first, unless it lacks a type that the kernels need.
// VULKAN: split-file %s %t; export PRAGMATA_LOG=info; \
// VULKAN: on() { posing $1 pragmata run $2 --device vulkan 2>&1; }; sed s/f64/f32/g %t/steps.mlir > %t/single.mlir; \
// VULKAN: on laptop %t/steps.mlir | grep 'kernels for Discrete' && on tablet %t/single.mlir | grep 'kernels for Discrete' && \
// VULKAN: on tablet %t/steps.mlir | grep 'kernels for Integrated'
// VULKAN: exits 1 posing tablet pragmata run %t/steps.mlir --device vulkan:0 2>&1 | grep 'Discrete has no f64'
//
// Each kernel is a submission of its own.
// VULKAN: posing gpu pragmata run %t/steps.mlir --device vulkan > %t/log 2>&1 && grep -x 100 %t/log
// VULKAN: grep '^submit' %t/log | uniq -c | grep -x ' *200 submit 1'
// VULKAN: exits 1 posing lost pragmata run %t/steps.mlir --device vulkan 2>&1 | grep 'device has been lost'
//
// Only a column's own elements move, once each way.
// VULKAN: posing gpu pragmata run %t/column.mlir --device vulkan 2>&1 | awk '/^copy/ { n += $2 } END { print n }' | grep -x 8192
// DEVICE: split-file %s %t && same-on-device %t/column.mlir %d
//
// Parts of one array that touch share a buffer, so that a view can span them.
// DEVICE: same-on-device %t/halves.mlir %d
// VULKAN: exits 1 posing small pragmata run %t/halves.mlir --device vulkan 2>&1 | grep 'allows at most 1048576'
// VULKAN: exits 1 posing full pragmata run %t/halves.mlir --device vulkan 2>&1 | grep 'has no room for'
//
// OpenCL has no access to a vector that is not aligned.
// RUN: split-file %s %t && pragmata build %t/column.mlir --target spirv64 --emit llvm-dialect -o - | not grep "llvm.load.*vector"
// OPENCL: pragmata build %t/column.mlir --target spirv-opencl -o %t/kernels.spv && spirv-dis %t/kernels.spv | not grep 'OpLoad %v4float'

//--- steps.mlir
func.func @main() {
  %a = memref.alloc() : memref<1024xf64>
  %half = arith.constant 0.5 : f64
  oacc.data [copyout(zero: %a : memref<1024xf64>)] {
    oacc.kernels {
      affine.for %step = 0 to 200 {
        oacc.loop [gang, vector, independent] {
          affine.for %i = 0 to 1024 {
            %x = affine.load %a[%i] : memref<1024xf64>
            %y = arith.addf %x, %half : f64
            affine.store %y, %a[%i] : memref<1024xf64>
          }
        }
      }
    }
  }
  %last = affine.load %a[1023] : memref<1024xf64>
  vector.print %last : f64
  return
}

//--- column.mlir
!column = memref<256x4xf32, strided<[4096, 1], offset: 1>>
func.func @main() {
  %matrix = memref.alloc() : memref<256x4096xf32>
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%one : f32) outs(%matrix : memref<256x4096xf32>)
  %column = memref.subview %matrix[0, 1] [256, 4] [1, 1] : memref<256x4096xf32> to !column
  oacc.parallel_loop [gang, vector, copy(%column : !column)] {
    affine.for %i = 0 to 256 {
      %x = affine.vector_load %column[%i, 0] : !column, vector<4xf32>
      %y = arith.addf %x, %x : vector<4xf32>
      affine.vector_store %y, %column[%i, 0] : !column, vector<4xf32>
    }
  }
  %row = affine.vector_load %matrix[255, 0] : memref<256x4096xf32>, vector<8xf32>
  vector.print %row : vector<8xf32>
  return
}

//--- halves.mlir
!whole = memref<1048578xi32>
!low = memref<524289xi32, strided<[1]>>
!high = memref<524289xi32, strided<[1], offset: 524289>>
func.func @main() {
  %a = memref.alloc() {alignment = 64} : !whole
  %seven = arith.constant 7 : i32
  linalg.fill ins(%seven : i32) outs(%a : !whole)
  %low = memref.subview %a[0] [524289] [1] : !whole to !low
  %high = memref.subview %a[524289] [524289] [1] : !whole to !high
  oacc.data [copy(%low : !low, %high : !high)] {
    oacc.parallel_loop [gang, vector] {
      affine.for %i = 0 to 1048578 {
        %x = affine.load %a[%i] : !whole
        %own = arith.index_cast %i : index to i32
        %y = arith.addi %x, %own : i32
        affine.store %y, %a[%i] : !whole
      }
    }
  }
  %middle = affine.vector_load %a[524287] : !whole, vector<4xi32>
  vector.print %middle : vector<4xi32>
  return
}
