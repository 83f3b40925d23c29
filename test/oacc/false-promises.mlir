// A promise that is certainly false costs speed, and no result.
// RUN: same-as-plain %s
// RUN: pragmata explain %s 2>%t | FileCheck %s
// RUN: grep warning: %t | FileCheck %s --check-prefix=WARNING --implicit-check-not=memref
// DEVICE: same-on-device %s %d

!row = memref<20000xi64>

func.func @main() {
  %seven = arith.constant 7 : i64
  %a = memref.alloc() : !row
  %sum = memref.alloca() : memref<i64>
  %scale = memref.alloca() : memref<i64>
  affine.store %seven, %sum[] : memref<i64>
  affine.store %seven, %scale[] : memref<i64>

  // WARNING: :[[@LINE+2]]:3: warning: a private variable is read before it is written
  // CHECK: :[[@LINE+1]]:3: applied
  oacc.parallel_loop [num_gangs(4), gang, private(%scale : memref<i64>)] {
    affine.for %i = 0 to 20000 {
      %x = affine.load %scale[] : memref<i64>
      affine.store %x, %a[%i] : !row
    }
  }
  // WARNING: :[[@LINE+3]]:3: warning: {{.*}} so it runs in order
  // CHECK: :[[@LINE+2]]:3: adjusted
  // CHECK: runs in order, since what one iteration writes
  oacc.parallel_loop [num_gangs(4), gang] {
    affine.for %i = 0 to 20000 {
      %x = affine.load %a[%i] : !row
      %old = affine.load %sum[] : memref<i64>
      %new = arith.addi %old, %x : i64
      affine.store %new, %sum[] : memref<i64>
    }
  }
  // CHECK: :[[@LINE+1]]:3: adjusted
  oacc.parallel_loop [num_gangs(4), gang, vector] {
    affine.for %i = 1 to 20000 {
      %x = affine.load %a[%i - 1] : !row
      %y = arith.addi %x, %seven : i64
      affine.store %y, %a[%i] : !row
    }
  }
  // WARNING: :[[@LINE+3]]:3: warning: {{.*}} [reduction-use]
  // CHECK: :[[@LINE+2]]:3: adjusted
  // CHECK: its reduction does not allow
  oacc.parallel_loop [num_gangs(4), gang, reduction(add: %sum : memref<i64>, %scale : memref<i64>)] {
    affine.for %i = 0 to 20000 {
      %old = affine.load %sum[] : memref<i64>
      %new = arith.addi %old, %seven : i64
      affine.store %new, %sum[] : memref<i64>
      affine.store %new, %a[%i] : !row
      %count = affine.load %scale[] : memref<i64>
      %more = arith.addi %count, %seven : i64
      affine.store %more, %scale[] : memref<i64>
    }
  }
  oacc.parallel [num_gangs(4)] {
    // WARNING: :[[@LINE+1]]:5: warning: {{.*}} [reduction-early-read]
    oacc.loop [gang, reduction(add: %scale : memref<i64>)] {
      affine.for %i = 0 to 20000 {
        %count = affine.load %scale[] : memref<i64>
        %more = arith.addi %count, %seven : i64
        affine.store %more, %scale[] : memref<i64>
      }
    }
    %early = affine.load %scale[] : memref<i64>
    affine.store %early, %a[0] : !row
  }
  %first = affine.load %a[0] : !row
  vector.print %first : i64
  %total = affine.load %sum[] : memref<i64>
  %last = affine.load %a[19999] : !row
  vector.print %total : i64
  vector.print %last : i64
  return
}
