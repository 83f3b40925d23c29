// An imported loop has the right trips at the ends of its type, in both directions, and across all of it.
// RUN: has() { sed "s/TYPE/$1/g; s/FROM/$2/; s/LAST/$3/; s/STEP/$4/" %s | pragmata run - | grep -x "$5"; }; \
// RUN: has i32 10 1 -3 4; \
// RUN: has i32 1 10 -3 0; \
// RUN: has i32 2147483640 2147483647 3 3; \
// RUN: has i32 -2147483641 -2147483648 -1 8; \
// RUN: has i32 -2147483648 2147483647 1073741824 4; \
// RUN: has i32 2147483647 -2147483648 -2147483648 2; \
// RUN: has i64 9223372036854775800 9223372036854775807 7 2; \
// RUN: has i64 -9223372036854775801 -9223372036854775808 -2 4; \
// RUN: has i64 -9223372036854775808 9223372036854775807 4611686018427387904 4; \
// RUN: has i64 9223372036854775807 -9223372036854775808 1 0

func.func @main() {
  %from = arith.constant FROM : TYPE
  %last = arith.constant LAST : TYPE
  %step = arith.constant STEP : TYPE
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %trips = memref.alloca() : memref<i32>
  memref.store %zero, %trips[] : memref<i32>
  acc.parallel {
    acc.loop gang vector control(%i : TYPE) = (%from : TYPE) to (%last : TYPE) step (%step : TYPE) {
      %old = memref.atomic_rmw addi %one, %trips[] : (i32, memref<i32>) -> i32
      acc.yield
    } attributes {inclusiveUpperbound = array<i1: true>, independent = [#acc.device_type<none>]}
    acc.yield
  }
  %count = memref.load %trips[] : memref<i32>
  vector.print %count : i32
  return
}
