// A pass may rewrite a sealed reduction past recognition. The loop then runs in order, and says so.
// RUN: pragmata-opt %s --convert-scf-to-cf -o %t
// RUN: OMP_NUM_THREADS=3 pragmata run %t | FileCheck %s
// RUN: pragmata explain %t | FileCheck %s --check-prefix=REPORT
// RUN: pragmata run %s | FileCheck %s
// DEVICE: same-on-device %s %d

// CHECK: {{^}}2500{{$}}
// REPORT: adjusted: oacc.parallel_loop
// REPORT: runs in order, since it carries a value that is not recognised as a reduction
func.func @main() {
  %c0 = arith.constant 0 : index
  %total = oacc.parallel_loop [gang, num_gangs(4)] -> index {
    %sum = affine.for %i = 0 to 100 iter_args(%s = %c0) -> index {
      %odd = arith.index_cast %i : index to i1
      %next = scf.if %odd -> index {
        %t = arith.addi %s, %i : index
        scf.yield %t : index
      } else {
        scf.yield %s : index
      }
      affine.yield %next : index
    }
    oacc.yield %sum : index
  }
  vector.print %total : index
  return
}
