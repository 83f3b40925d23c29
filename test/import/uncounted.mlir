// An acc.loop with no counters cannot be shared out, and must not be repeated by each gang.
// RUN: pragmata run %s | FileCheck %s
// RUN: pragmata explain %s | FileCheck %s --check-prefix=REPORT
// DEVICE: same-on-device %s %d

// CHECK: {{^}}15{{$}}
// REPORT: applied: acc.cache
// REPORT: adjusted: acc.loop [gang, independent]
// REPORT: runs in order, since it has no induction variable to share out
func.func @main() {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %four = arith.constant 4 : i32
  %sum = memref.alloca() : memref<i32>
  memref.store %zero, %sum[] : memref<i32>
  acc.parallel num_gangs({%four : i32}) {
    %cached = acc.cache varPtr(%sum : memref<i32>) -> memref<i32>
    acc.loop gang cache(%cached : memref<i32>) {
      cf.br ^again(%one : i32)
    ^again(%i: i32):
      %old = memref.atomic_rmw addi %i, %sum[] : (i32, memref<i32>) -> i32
      %next = arith.addi %i, %one : i32
      %more = arith.cmpi sle, %i, %four : i32
      cf.cond_br %more, ^again(%next : i32), ^done
    ^done:
      acc.yield
    } attributes {independent = [#acc.device_type<none>], unstructured}
    acc.yield
  }
  %total = memref.load %sum[] : memref<i32>
  vector.print %total : i32
  return
}
