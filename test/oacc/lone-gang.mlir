// Constructs that one gang runs.
// RUN: same-as-plain %s
// RUN: pragmata explain %s | FileCheck %s

// The workers go on from what the gang's loop has summed so far.
// CHECK: gangs: 1
func.func @sum(%n: index) -> index {
  %zero = arith.constant 0 : index
  %total = oacc.parallel_loop [gang, num_gangs(1), num_workers(3)] -> index {
    %rows = affine.for %i = 0 to %n iter_args(%outer = %zero) -> index {
      %row = oacc.loop [worker] -> index {
        %columns = affine.for %j = 0 to %n iter_args(%inner = %outer) -> index {
          %new = arith.addi %inner, %j : index
          affine.yield %new : index
        }
        oacc.yield %columns : index
      }
      affine.yield %row : index
    }
    oacc.yield %rows : index
  }
  return %total : index
}

// CHECK: one gang, since more would only repeat its work
// CHECK-NOT: a gang for each thread
func.func @main() {
  %n = arith.constant 10 : index
  %total = func.call @sum(%n) : (index) -> index
  oacc.parallel {
    vector.print %total : index
  }
  return
}
