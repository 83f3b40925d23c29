// out += a b, with a written schedule. A block of sums must fit the registers: 8 by 48 takes 24 of
// AVX-512's 32, and 6 by 16 takes 12 of AVX2's 16.

func.func @kernel(%out: memref<?x?xf32>, %a: memref<?x?xf32>, %b: memref<?x?xf32>)
    attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %rows = memref.dim %out, %c0 : memref<?x?xf32>
  %columns = memref.dim %out, %c1 : memref<?x?xf32>
  %depth = memref.dim %a, %c1 : memref<?x?xf32>
  %wide = feature.supports "avx512f"
  feature.if %wide {
    scf.for %i = %c0 to %rows step %c1 {
      scf.for %j = %c0 to %columns step %c1 {
        scf.for %k = %c0 to %depth step %c1 {
          %io, %ii = hint.split %i by 8
          %jo, %ji = hint.split %j by 48
          hint.order %jo, %io, %k, %ii, %ji
          hint.pack %b at %jo : memref<?x?xf32>
          hint.loop %ii [unroll(full)]
          hint.loop %ji [vectorize]
          %x = memref.load %a[%i, %k] : memref<?x?xf32>
          %y = memref.load %b[%k, %j] : memref<?x?xf32>
          %old = memref.load %out[%i, %j] : memref<?x?xf32>
          %product = arith.mulf %x, %y fastmath<contract> : f32
          %new = arith.addf %old, %product fastmath<contract> : f32
          memref.store %new, %out[%i, %j] : memref<?x?xf32>
        }
      }
    }
  } else {
    scf.for %i = %c0 to %rows step %c1 {
      scf.for %j = %c0 to %columns step %c1 {
        scf.for %k = %c0 to %depth step %c1 {
          %io, %ii = hint.split %i by 6
          %jo, %ji = hint.split %j by 16
          hint.order %jo, %io, %k, %ii, %ji
          hint.pack %b at %jo : memref<?x?xf32>
          hint.loop %ii [unroll(full)]
          hint.loop %ji [vectorize]
          %x = memref.load %a[%i, %k] : memref<?x?xf32>
          %y = memref.load %b[%k, %j] : memref<?x?xf32>
          %old = memref.load %out[%i, %j] : memref<?x?xf32>
          %product = arith.mulf %x, %y fastmath<contract> : f32
          %new = arith.addf %old, %product fastmath<contract> : f32
          memref.store %new, %out[%i, %j] : memref<?x?xf32>
        }
      }
    }
  }
  return
}
