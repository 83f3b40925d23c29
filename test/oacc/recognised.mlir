// The ways to spell a reduction in iter_args, and near twins that are none.
// RUN: split-file %s %t
// RUN: same-as-plain %t/reductions.mlir
// RUN: exits 1 pragmata-opt %t/others.mlir --oacc-check 2>&1 | FileCheck %s

//--- reductions.mlir
func.func private @larger(%x: i64, %y: i64) -> i64 {
  %z = arith.maxui %y, %x : i64
  return %z : i64
}

func.func @main() {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %five = arith.constant 5 : i64
  %seventy = arith.constant 70 : i64
  %true = arith.constant true
  %false = arith.constant false
  %nought = arith.constant 0.0 : f32
  %all:7 = oacc.parallel_loop [gang, num_gangs(4)] -> (i64, i64, i64, i1, i1, f32, i64) {
    %r:7 = affine.for %i = 0 to 101 iter_args(%called = %five, %latched = %seventy, %land = %five, %eqv = %true,
                                             %short = %true, %lor = %nought, %counted = %one) -> (i64, i64, i64, i1, i1, f32, i64) {
      %x = arith.index_cast %i : index to i64
      %rare = arith.cmpi eq, %x, %seventy : i64
      %odd = arith.trunci %x : i64 to i1
      %0 = func.call @larger(%called, %x) : (i64, i64) -> i64
      %1 = arith.select %rare, %five, %latched : i64
      %so_far = arith.cmpi ne, %land, %zero : i64
      %both = arith.andi %so_far, %true : i1
      %2 = arith.extui %both : i1 to i64
      %3 = arith.cmpi eq, %eqv, %odd : i1
      %4 = arith.select %short, %odd, %false : i1
      %any = arith.cmpf une, %lor, %nought : f32
      %either = arith.ori %any, %rare : i1
      %5 = arith.uitofp %either : i1 to f32
      %6:2 = scf.while (%left = %x, %count = %counted) : (i64, i64) -> (i64, i64) {
        %more = arith.cmpi ne, %left, %zero : i64
        scf.condition(%more) %left, %count : i64, i64
      } do {
      ^bb0(%left: i64, %count: i64):
        %half = arith.shrui %left, %one : i64
        %next = arith.addi %count, %one : i64
        scf.yield %half, %next : i64, i64
      }
      affine.yield %0, %1, %2, %3, %4, %5, %6#1 : i64, i64, i64, i1, i1, f32, i64
    }
    oacc.yield %r#0, %r#1, %r#2, %r#3, %r#4, %r#5, %r#6 : i64, i64, i64, i1, i1, f32, i64
  }
  vector.print %all#0 : i64
  vector.print %all#1 : i64
  vector.print %all#2 : i64
  vector.print %all#3 : i1
  vector.print %all#4 : i1
  vector.print %all#5 : f32
  vector.print %all#6 : i64
  return
}

//--- others.mlir
func.func private @minus(%x: i64, %y: i64) -> i64 {
  %z = arith.subi %y, %x : i64
  return %z : i64
}

// CHECK-COUNT-7: error: carried value {{[0-6]}} is no reduction
func.func @f(%x: i64, %c: i1, %a: memref<i64>) {
  %zero = arith.constant 0 : i64
  oacc.parallel_loop {
    %r:7 = affine.for %i = 0 to 101 iter_args(%flipped = %x, %doubled = %x, %mixed = %x, %seen = %x, %last = %x,
                                             %masked = %x, %guarding = %x) -> (i64, i64, i64, i64, i64, i64, i64) {
      %0 = func.call @minus(%flipped, %x) : (i64, i64) -> i64
      %1 = arith.addi %doubled, %doubled : i64
      %scaled = arith.muli %mixed, %x : i64
      %2 = arith.addi %scaled, %x : i64
      %3 = arith.addi %seen, %x : i64
      memref.store %3, %a[] : memref<i64>
      %4 = arith.select %c, %x, %last : i64
      %bits = arith.andi %masked, %x : i64
      %some = arith.cmpi ne, %bits, %zero : i64
      %5 = arith.extui %some : i1 to i64
      %small = arith.cmpi slt, %guarding, %x : i64
      %grown = arith.addi %guarding, %x : i64
      %6 = arith.select %small, %grown, %guarding : i64
      affine.yield %0, %1, %2, %3, %4, %5, %6 : i64, i64, i64, i64, i64, i64, i64
    }
  }
  return
}
