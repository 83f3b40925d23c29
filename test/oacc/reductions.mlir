// Every operator, on a scalar and on an array, by gangs and by lanes. The terms are negative and
// odd, which no wrong identity survives, and so small that sums of floats are exact.
// RUN: reduces() { sed "s/OPERATOR/$1/; s/TYPE/$2/g; s/COMBINE/$3/; s/START/$4/; s/CONVERT/$5/" %s > %t.mlir; same-as-plain %t.mlir; }; \
// RUN: reduces add i32 arith.addi 5 arith.trunci; \
// RUN: reduces mul i64 arith.muli 3 arith.trunci; \
// RUN: reduces max i8 arith.maxsi -128 arith.trunci; \
// RUN: reduces min i16 arith.minsi 500 arith.trunci; \
// RUN: reduces umax i32 arith.maxui 0 arith.trunci; \
// RUN: reduces umin i8 arith.minui -1 arith.trunci; \
// RUN: reduces and i32 arith.andi -1 arith.trunci; \
// RUN: reduces or index arith.ori 0 arith.index_cast; \
// RUN: reduces xor i64 arith.xori 9 arith.trunci; \
// RUN: reduces add f64 arith.addf 0.5 arith.sitofp; \
// RUN: reduces max f32 arith.maximumf -1.0e30 arith.sitofp; \
// RUN: reduces min f64 arith.minimumf 1.0e30 arith.sitofp; \
// RUN: reduces max f64 arith.maxnumf 0x7FF8000000000000 arith.sitofp; \
// RUN: reduces min f16 arith.minnumf 0.0 arith.sitofp; \
// RUN: reduces land i1 arith.andi 1 arith.trunci; \
// RUN: reduces lor i1 arith.ori 0 arith.trunci; \
// RUN: reduces neqv i1 arith.xori 1 arith.trunci

func.func private @update(%old: TYPE, %i: index) -> TYPE {
  %odd = affine.apply affine_map<(i) -> (-2 * ((i * 7) mod 23) - 3)>(%i)
  %wide = arith.index_cast %odd : index to i128
  %term = CONVERT %wide : i128 to TYPE
  %new = COMBINE %old, %term : TYPE
  return %new : TYPE
}

func.func @main() {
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
          %t = func.call @update(%s, %j) : (TYPE, index) -> TYPE
          affine.store %t, %scalar[] : memref<TYPE>
          %a = affine.load %array[%j mod 3] : memref<3xTYPE>
          %b = func.call @update(%a, %j) : (TYPE, index) -> TYPE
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
