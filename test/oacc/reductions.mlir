// Every operator, on a scalar and on an array, by gangs and by lanes. The terms are negative and
// odd, which no wrong identity survives, and so small that sums of floats are exact.
// RUN: %S/each-operator %s > %t.mlir && same-as-plain %t.mlir
// VULKAN: %S/each-operator %s > %t.mlir && same-on-device %t.mlir vulkan
// PoCL has no f16.
// OPENCL: %S/each-operator %s | sed s/f16/f32/g > %t.mlir && same-on-device %t.mlir opencl
//
// CASE: add i32 arith.addi 5 arith.trunci
// CASE: mul i64 arith.muli 3 arith.bitcast
// CASE: max i8 arith.maxsi -128 arith.trunci
// CASE: min i16 arith.minsi 500 arith.trunci
// CASE: umax i32 arith.maxui 0 arith.trunci
// CASE: umin i8 arith.minui -1 arith.trunci
// CASE: and i32 arith.andi -1 arith.trunci
// CASE: or index arith.ori 0 arith.index_cast
// CASE: xor i64 arith.xori 9 arith.bitcast
// CASE: add f64 arith.addf 0.5 arith.sitofp
// CASE: max f32 arith.maximumf -1.0e30 arith.sitofp
// CASE: min f64 arith.minimumf 1.0e30 arith.sitofp
// CASE: max f64 arith.maxnumf 0x7FF8000000000000 arith.sitofp
// CASE: min f16 arith.minnumf 0.0 arith.sitofp
// CASE: land i1 arith.andi 1 arith.trunci
// CASE: lor i1 arith.ori 0 arith.trunci
// CASE: neqv i1 arith.xori 1 arith.trunci

func.func private @update_N(%old: TYPE, %i: index) -> TYPE {
  %odd = affine.apply affine_map<(i) -> (-2 * ((i * 7) mod 23) - 3)>(%i)
  %wide = arith.index_cast %odd : index to i64
  %term = CONVERT %wide : i64 to TYPE
  %new = COMBINE %old, %term : TYPE
  return %new : TYPE
}

func.func @case_N() {
  %c0 = arith.constant 0 : index
  %start = arith.constant START : TYPE
  %scalar = memref.alloca() : memref<TYPE>
  %array = memref.alloc() : memref<3xTYPE>
  linalg.fill ins(%start : TYPE) outs(%scalar : memref<TYPE>)
  linalg.fill ins(%start : TYPE) outs(%array : memref<3xTYPE>)
  oacc.parallel_loop [gang, reduction(OPERATOR: %scalar : memref<TYPE>, %array : memref<3xTYPE>)] {
    affine.for %i = 0 to 5 {
      oacc.loop [vector, reduction(OPERATOR: %scalar : memref<TYPE>, %array : memref<3xTYPE>)] {
        affine.for %j = 0 to 67 {
          %s = affine.load %scalar[] : memref<TYPE>
          %t = func.call @update_N(%s, %j) : (TYPE, index) -> TYPE
          affine.store %t, %scalar[] : memref<TYPE>
          %a = affine.load %array[%j mod 3] : memref<3xTYPE>
          %b = func.call @update_N(%a, %j) : (TYPE, index) -> TYPE
          affine.store %b, %array[%j mod 3] : memref<3xTYPE>
        }
      }
    }
  }
  %result = affine.load %scalar[] : memref<TYPE>
  vector.print %result : TYPE
  affine.for %k = 0 to 3 {
    %element = affine.load %array[%k] : memref<3xTYPE>
    vector.print %element : TYPE
  }
  return
}
