// LLVM would compute both in more than 64 bits, which SPIR-V lacks.
// RUN: for level in 1 2 3; do pragmata build %s --target spirv64 -O$level -o %t.spv && valid-spirv %t.spv opencl; done
// RUN: pragmata build %s --target amdgcn-amd-amdhsa --cpu generic -o %t.o

func.func @sums_and_products(%a: memref<?xi64>, %b: memref<?xi64>, %n: index) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : memref<?xi64>
      %y = affine.load %b[%i] : memref<?xi64>
      %low, %high = arith.mului_extended %x, %y : i64
      %sum = scf.for %k = %zero to %x step %one iter_args(%old = %low) -> i64 : i64 {
        %square = arith.muli %k, %k : i64
        %new = arith.addi %old, %square : i64
        scf.yield %new : i64
      }
      affine.store %high, %a[%i] : memref<?xi64>
      affine.store %sum, %b[%i] : memref<?xi64>
    }
  }
  return
}
