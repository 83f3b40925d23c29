// `vector` gives lanes to loops that hold others, whatever the lanes do there.
// RUN: same-as-plain %s
// RUN: same-as-plain %s --features=-avx512f
// RUN: pragmata explain %s --cpu x86-64-v3 | grep -c 'vector: vectorized with' | grep -x 5
// RUN: pragmata build %s --cpu x86-64-v3 --emit llvm-ir -o - | FileCheck %s
// RUN: pragmata build %s --cpu x86-64-v3 -O0 --emit llvm-ir -o - | grep -c 'store <8 x i32>.*!nontemporal' | grep -x 2
// RUN: pragmata build %s --target aarch64-linux-gnu -o %t && diff <(emulate aarch64 cortex-a72 %t) <(pragmata run %s)

!line = memref<?xi32>

// CHECK-LABEL: define {{.*}}@collatz
// CHECK: select <8 x i1>
func.func @collatz(%out: !line, %n: index) -> i32 attributes {no_inline} {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %longest = oacc.parallel_loop [gang, vector] -> i32 {
    %most = affine.for %i = 1 to %n iter_args(%so_far = %zero) -> i32 {
      %start = arith.index_cast %i : index to i32
      %end:2 = scf.while (%x = %start, %steps = %zero) : (i32, i32) -> (i32, i32) {
        %goes_on = arith.cmpi ne, %x, %one : i32
        scf.condition(%goes_on) %x, %steps : i32, i32
      } do {
      ^bb0(%x: i32, %steps: i32):
        %is_odd = arith.trunci %x : i32 to i1
        %next = scf.if %is_odd -> i32 {
          %tripled = arith.muli %x, %three : i32
          %up = arith.addi %tripled, %one : i32
          scf.yield %up : i32
        } else {
          %down = arith.shrui %x, %one : i32
          scf.yield %down : i32
        }
        %more = arith.addi %steps, %one : i32
        scf.yield %next, %more : i32, i32
      }
      affine.store %end#1, %out[%i] : !line
      %new = arith.maxsi %so_far, %end#1 : i32
      affine.yield %new : i32
    }
    oacc.yield %most : i32
  }
  return %longest : i32
}

func.func private @quotient(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %can = arith.cmpi ne, %y, %zero : i32
  %result = scf.if %can -> i32 {
    %q = arith.divsi %x, %y : i32
    scf.yield %q : i32
  } else {
    scf.yield %x : i32
  }
  return %result : i32
}

// Inner loops of each lane's own length, a gather, a routine that must not divide by an idle lane's
// zero, a private array and a reduction in memory.
// CHECK-LABEL: define {{.*}}@ragged
// CHECK: sdiv <8 x i32>
func.func @ragged(%out: !line, %a: !line, %n: index, %total: memref<i32>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %big = arith.constant 1000 : i32
  %own = memref.alloca() : memref<3xi32>
  oacc.parallel_loop [gang, vector, private(%own : memref<3xi32>), reduction(add: %total : memref<i32>)] {
    scf.for %i = %c0 to %n step %c1 {
      affine.for %k = 0 to 3 {
        affine.store %big, %own[%k] : memref<3xi32>
      }
      %length = memref.load %a[%i] : !line
      %end = arith.index_cast %length : i32 to index
      scf.for %k = %c1 to %end step %c3 {
        %mixed = arith.muli %k, %i : index
        %far = arith.remui %mixed, %n : index
        %slot = arith.remui %mixed, %c3 : index
        %x = memref.load %a[%far] : !line
        %old = memref.load %own[%slot] : memref<3xi32>
        %q = func.call @quotient(%old, %x) : (i32, i32) -> i32
        %new = arith.addi %old, %q : i32
        memref.store %new, %own[%slot] : memref<3xi32>
      }
      %last = memref.load %own[%c1] : memref<3xi32>
      memref.store %last, %out[%i] : !line
      %before = memref.load %total[] : memref<i32>
      %after = arith.addi %before, %last : i32
      memref.store %after, %total[] : memref<i32>
    }
  }
  return
}

// Backwards, by twos, scattered, and atomically.
// CHECK-LABEL: define {{.*}}@strides
// CHECK: load <15 x i32>
func.func @strides(%out: !line, %a: !line, %half: index, %total: memref<i32>) attributes {no_inline} {
  %zero = arith.constant 0 : i32
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 0 to %half {
      %sum = affine.for %k = 0 to 2 iter_args(%old = %zero) -> i32 {
        %x = affine.load %a[2 * %i + %k] : !line
        %y = affine.load %a[symbol(%half) - %i + %k] : !line
        %z = arith.muli %x, %y : i32
        %new = arith.addi %old, %z : i32
        affine.yield %new : i32
      }
      affine.store %sum, %out[2 * %i] : !line
      memref.atomic_rmw addi %sum, %total[] : (i32, memref<i32>) -> i32
    }
  }
  return
}

// An array that fits no cache is written past them, from wherever it starts, in whole lines.
// Its twin reads it too.
// CHECK-LABEL: define {{.*}}@fill
// CHECK: call void @llvm.prefetch
// CHECK: store <8 x i32> {{.*}} align 32, {{.*}}!nontemporal
// CHECK: fence seq_cst
// CHECK-LABEL: define {{.*}}@update
// CHECK-NOT: !nontemporal
// CHECK: ret void
func.func @fill(%out: !line, %n: index) attributes {no_inline} {
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 3 to %n {
      %x = arith.index_cast %i : index to i32
      affine.store %x, %out[%i] : !line
    }
  }
  return
}

func.func @update(%out: !line, %n: index) attributes {no_inline} {
  oacc.parallel_loop [gang, vector] {
    affine.for %i = 3 to %n {
      %x = affine.load %out[%i] : !line
      %y = arith.muli %x, %x : i32
      affine.store %y, %out[%i] : !line
    }
  }
  return
}

func.func private @show(%a: !line, %n: index) {
  %zero = arith.constant 0 : i32
  %prime = arith.constant 1000003 : i32
  %hash = affine.for %i = 3 to %n iter_args(%old = %zero) -> i32 {
    %x = affine.load %a[%i] : !line
    %scaled = arith.muli %old, %prime : i32
    %new = arith.addi %scaled, %x : i32
    affine.yield %new : i32
  }
  vector.print %hash : i32
  return
}

func.func @main() {
  %zero = arith.constant 0 : i32
  %n = arith.constant 1003 : index
  %half = arith.constant 501 : index
  %a = memref.alloc(%n) : !line
  %b = memref.alloc(%n) : !line
  %total = memref.alloca() : memref<i32>
  memref.store %zero, %total[] : memref<i32>
  affine.store %zero, %a[0] : !line
  %longest = func.call @collatz(%a, %n) : (!line, index) -> i32
  vector.print %longest : i32
  func.call @ragged(%b, %a, %n, %total) : (!line, !line, index, memref<i32>) -> ()
  func.call @show(%b, %n) : (!line, index) -> ()
  func.call @strides(%b, %a, %half, %total) : (!line, !line, index, memref<i32>) -> ()
  func.call @show(%b, %n) : (!line, index) -> ()
  %sum = memref.load %total[] : memref<i32>
  vector.print %sum : i32

  %many = arith.constant 13000001 : index
  %huge = memref.alloc(%many) : !line
  func.call @fill(%huge, %many) : (!line, index) -> ()
  func.call @update(%huge, %n) : (!line, index) -> ()
  func.call @show(%huge, %many) : (!line, index) -> ()
  return
}
