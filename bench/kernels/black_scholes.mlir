// The price of a call with strike 1, rate 0.05 and volatility 0.5. a and b give the spot and the time.

!line = memref<?xf32>

func.func private @normal(%x: f32) -> f32 {
  %half = arith.constant 0.5 : f32
  %scale = arith.constant 0.70710678 : f32
  %scaled = arith.mulf %x, %scale : f32
  %erf = math.erf %scaled fastmath<afn> : f32
  %part = arith.mulf %half, %erf fastmath<contract> : f32
  %chance = arith.addf %half, %part fastmath<contract> : f32
  return %chance : f32
}

func.func @kernel(%out: !line {llvm.noalias},
                  %a: !line {llvm.noalias},
                  %b: !line {llvm.noalias}) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1.0 : f32
  %half = arith.constant 0.5 : f32
  %drift = arith.constant 0.175 : f32
  %decay = arith.constant -0.05 : f32
  %n = memref.dim %out, %c0 : !line
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : !line
      %y = affine.load %b[%i] : !line
      %spot = arith.addf %x, %one : f32
      %time = arith.addf %y, %half : f32
      %root = math.sqrt %time : f32
      %spread = arith.mulf %half, %root fastmath<contract> : f32
      %gain = math.log %spot fastmath<afn> : f32
      %trend = arith.mulf %drift, %time fastmath<contract> : f32
      %lead = arith.addf %gain, %trend fastmath<contract> : f32
      %d1 = arith.divf %lead, %spread : f32
      %d2 = arith.subf %d1, %spread fastmath<contract> : f32
      %p1 = func.call @normal(%d1) : (f32) -> f32
      %p2 = func.call @normal(%d2) : (f32) -> f32
      %exponent = arith.mulf %decay, %time : f32
      %discount = math.exp %exponent fastmath<afn> : f32
      %asset = arith.mulf %spot, %p1 fastmath<contract> : f32
      %cash = arith.mulf %discount, %p2 fastmath<contract> : f32
      %price = arith.subf %asset, %cash fastmath<contract> : f32
      affine.store %price, %out[%i] : !line
    }
  }
  return
}
