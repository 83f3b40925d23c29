// Copies of any size and layout. The large one would overflow a thread's stack.
// RUN: ulimit -s 2048 && same-as-plain %s
// DEVICE: same-on-device %s %d

!huge = memref<12500000xi64>
!strided = memref<3x?xi64, strided<[100, ?], offset: ?>>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c5 = arith.constant 5 : index
  %zero = arith.constant 0 : i64
  %huge = memref.alloc() : !huge
  %table = memref.alloc() : memref<10x100xi64>
  %sums = memref.alloc() : memref<10x100xi64>
  linalg.fill ins(%zero : i64) outs(%sums : memref<10x100xi64>)
  affine.for %i = 0 to 10 {
    affine.for %j = 0 to 100 {
      %k = affine.apply affine_map<(i, j) -> (i * 100 + j)>(%i, %j)
      %x = arith.index_cast %k : index to i64
      affine.store %x, %table[%i, %j] : memref<10x100xi64>
    }
  }
  %from = memref.subview %table[%c2, %c5] [3, %c5] [1, %c2] : memref<10x100xi64> to !strided
  %into = memref.subview %sums[%c2, %c5] [3, %c5] [1, %c2] : memref<10x100xi64> to !strided

  oacc.parallel [num_gangs(3), firstprivate(%from : !strided)] {
    oacc.loop [gang, private(%huge : !huge), reduction(add: %into : !strided)] {
      affine.for %i = 0 to 60 {
        %x = affine.load %from[%i mod 3, %i mod 5] : !strided
        affine.store %x, %huge[%i * 200000] : !huge
        affine.store %zero, %huge[12499999] : !huge
        %y = affine.load %huge[%i * 200000] : !huge
        %old = affine.load %into[%i mod 2, %i mod 5] : !strided
        %new = arith.addi %old, %y : i64
        affine.store %new, %into[%i mod 2, %i mod 5] : !strided
      }
    }
  }
  %all = vector.transfer_read %sums[%c2, %c0], %zero : memref<10x100xi64>, vector<3x16xi64>
  vector.print %all : vector<3x16xi64>
  return
}
