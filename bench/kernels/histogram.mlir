// Adds to out how many of a fall in each of 256 bins.

!line = memref<?xf32>
!bins = memref<256xi32>

func.func @kernel(%out: !bins {llvm.noalias},
                  %a: !line {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %scale = arith.constant 255.0 : f32
  %n = memref.dim %a, %c0 : !line
  oacc.parallel_loop [gang, reduction(add: %out : !bins)] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : !line
      %scaled = arith.mulf %x, %scale : f32
      %whole = arith.fptosi %scaled : f32 to i32
      %bin = arith.index_cast %whole : i32 to index
      %old = memref.load %out[%bin] : !bins
      %new = arith.addi %old, %one : i32
      memref.store %new, %out[%bin] : !bins
    }
  }
  return
}
