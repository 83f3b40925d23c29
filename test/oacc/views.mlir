// Gangs that reduce into a view which the construct picks for itself take turns at it.
// RUN: same-as-plain %s
// DEVICE: same-on-device %s %d

!cell = memref<i64, strided<[], offset: ?>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i64
  %sums = memref.alloc() : memref<2000xi64>
  linalg.fill ins(%zero : i64) outs(%sums : memref<2000xi64>)
  oacc.parallel [num_gangs(7)] {
    affine.for %row = 0 to 2000 {
      %sum = memref.subview %sums[%row] [1] [1] : memref<2000xi64> to !cell
      oacc.loop [seq, reduction(add: %sum : !cell)] {
        affine.for %round = 0 to 2 {
          oacc.loop [gang, reduction(add: %sum : !cell)] {
            affine.for %i = 0 to 20 {
              %x = arith.index_cast %i : index to i64
              %old = affine.load %sum[] : !cell
              %new = arith.addi %old, %x : i64
              affine.store %new, %sum[] : !cell
            }
          }
        }
      }
    }
  }

  // An inner loop's copy, which a select hides, must not take more stack on each outer trip.
  %t = memref.alloca() : memref<100xi64>
  %total = oacc.parallel_loop [gang] -> i64 {
    %all = affine.for %i = 0 to 200000 iter_args(%s = %zero) -> i64 {
      %part = oacc.loop [vector, private(%t : memref<100xi64>)] -> i64 {
        %inner = affine.for %j = 0 to 2 iter_args(%p = %s) -> i64 {
          %x = affine.load %sums[%i mod 2000] : memref<2000xi64>
          %first = arith.cmpi eq, %j, %c0 : index
          %either = arith.select %first, %t, %t : memref<100xi64>
          affine.store %x, %either[%i mod 100] : memref<100xi64>
          %y = affine.load %t[%i mod 100] : memref<100xi64>
          %q = arith.addi %p, %y : i64
          affine.yield %q : i64
        }
        oacc.yield %inner : i64
      }
      affine.yield %part : i64
    }
    oacc.yield %all : i64
  }
  vector.print %total : i64
  return
}
