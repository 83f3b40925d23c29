// Upstream's acc dialect on memrefs: constructs, loops, recipes, routines and atomics.
// RUN: pragmata build %s -o %t 2>&1 | count 0
// RUN: for threads in 1 2 7; do OMP_NUM_THREADS=$threads %t | FileCheck %s; done
// RUN: pragmata-opt %s --oacc-import | FileCheck %s --check-prefix=FORM --implicit-check-not=" acc."
// RUN: diff <(pragmata-opt %s --canonicalize) <(mlir-opt %s --canonicalize)
// DEVICE: same-on-device %s %d

acc.reduction.recipe @add : memref<i32> reduction_operator <add> init {
^bb0(%original: memref<i32>):
  %zero = arith.constant 0 : i32
  %copy = memref.alloca() : memref<i32>
  memref.store %zero, %copy[] : memref<i32>
  acc.yield %copy : memref<i32>
} combiner {
^bb0(%into: memref<i32>, %from: memref<i32>):
  %a = memref.load %into[] : memref<i32>
  %b = memref.load %from[] : memref<i32>
  %c = arith.addi %a, %b : i32
  memref.store %c, %into[] : memref<i32>
  acc.yield %into : memref<i32>
}

// It starts where flang's does, which is wrong when every input is negative.
acc.reduction.recipe @max : memref<f32> reduction_operator <max> init {
^bb0(%original: memref<f32>):
  %tiny = arith.constant -1.4e-45 : f32
  %copy = memref.alloca() : memref<f32>
  memref.store %tiny, %copy[] : memref<f32>
  acc.yield %copy : memref<f32>
} combiner {
^bb0(%into: memref<f32>, %from: memref<f32>):
  %a = memref.load %into[] : memref<f32>
  %b = memref.load %from[] : memref<f32>
  %c = arith.maximumf %a, %b : f32
  memref.store %c, %into[] : memref<f32>
  acc.yield %into : memref<f32>
}

// Addition modulo 7, which no operator of ours does.
acc.reduction.recipe @modular : memref<i32> reduction_operator <add> init {
^bb0(%original: memref<i32>):
  %zero = arith.constant 0 : i32
  %copy = memref.alloca() : memref<i32>
  memref.store %zero, %copy[] : memref<i32>
  acc.yield %copy : memref<i32>
} combiner {
^bb0(%into: memref<i32>, %from: memref<i32>):
  %seven = arith.constant 7 : i32
  %a = memref.load %into[] : memref<i32>
  %b = memref.load %from[] : memref<i32>
  %c = arith.addi %a, %b : i32
  %d = arith.remui %c, %seven : i32
  memref.store %d, %into[] : memref<i32>
  acc.yield %into : memref<i32>
}

// A private copy with a default value.
acc.private.recipe @hundred : memref<i32> init {
^bb0(%original: memref<i32>):
  %hundred = arith.constant 100 : i32
  %copy = memref.alloc() : memref<i32>
  memref.store %hundred, %copy[] : memref<i32>
  acc.yield %copy : memref<i32>
} destroy {
^bb0(%original: memref<i32>, %copy: memref<i32>):
  memref.dealloc %copy : memref<i32>
  acc.terminator
}

acc.firstprivate.recipe @copied : memref<i32> init {
^bb0(%original: memref<i32>):
  %copy = memref.alloca() : memref<i32>
  acc.yield %copy : memref<i32>
} copy {
^bb0(%original: memref<i32>, %copy: memref<i32>):
  memref.copy %original, %copy : memref<i32> to memref<i32>
  acc.terminator
}

// FORM: func.func @fill({{.*}}) attributes {oacc.routine = [{name = "vector"}]}
acc.routine @fill_routine func(@fill) vector
func.func @fill(%a: memref<4x8xindex>, %i: index) attributes {acc.routine_info = #acc.routine_info<[@fill_routine]>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c8 = arith.constant 8 : index
  acc.loop vector {
    scf.for %j = %c0 to %c8 step %c1 {
      memref.store %i, %a[%i, %j] : memref<4x8xindex>
    }
    acc.yield
  } attributes {independent = [#acc.device_type<none>]}
  return
}

func.func private @cell(%x: i32) -> memref<i32> {
  %cell = memref.alloc() : memref<i32>
  memref.store %x, %cell[] : memref<i32>
  return %cell : memref<i32>
}

func.func private @show(%cell: memref<i32>) {
  %x = memref.load %cell[] : memref<i32>
  vector.print %x : i32
  return
}

func.func @main() {
  %one = arith.constant 1 : i32
  %three = arith.constant 3 : i32
  %ten = arith.constant 10 : i32
  %down = arith.constant -3 : i32
  %low = arith.constant -99.0 : f32
  %sum = func.call @cell(%one) : (i32) -> memref<i32>
  %residue = func.call @cell(%one) : (i32) -> memref<i32>
  %base = func.call @cell(%ten) : (i32) -> memref<i32>
  %scratch = func.call @cell(%one) : (i32) -> memref<i32>
  %largest = memref.alloca() : memref<f32>
  memref.store %low, %largest[] : memref<f32>

  // FORM: oacc.launch [parallel, num_gangs(3), copy(%{{.*}} : memref<i32>), firstprivate(
  // FORM: oacc.nest [counter(from: %{{.*}} : i32, through: %{{.*}}), gang, independent, reduction(add: {{.*}}), reduction(max: {{.*}}), reduction(init: @modular.init, combine: @modular.combine,
  %mapped = acc.copyin varPtr(%sum : memref<i32>) -> memref<i32> {dataClause = #acc<data_clause acc_copy>}
  %own_base = acc.firstprivate varPtr(%base : memref<i32>) recipe(@copied) -> memref<i32>
  acc.parallel dataOperands(%mapped : memref<i32>) num_gangs({%three : i32}) firstprivate(%own_base : memref<i32>) {
    %s = acc.reduction varPtr(%mapped : memref<i32>) recipe(@add) -> memref<i32>
    %m = acc.reduction varPtr(%largest : memref<f32>) recipe(@max) -> memref<f32>
    %r = acc.reduction varPtr(%residue : memref<i32>) recipe(@modular) -> memref<i32>
    %t = acc.private varPtr(%scratch : memref<i32>) recipe(@hundred) -> memref<i32>
    acc.loop gang private(%t : memref<i32>) reduction(%s, %m, %r : memref<i32>, memref<f32>, memref<i32>)
        control(%i : i32) = (%ten : i32) to (%one : i32) step (%down : i32) {
      // The body may name the original where it means the copy.
      %hundred = memref.load %t[] : memref<i32>
      %b = memref.load %own_base[] : memref<i32>
      %scaled = arith.muli %i, %b : i32
      %term = arith.addi %scaled, %hundred : i32
      %old = memref.load %sum[] : memref<i32>
      %new = arith.addi %old, %term : i32
      memref.store %new, %s[] : memref<i32>
      %real = arith.sitofp %i : i32 to f32
      %negative = arith.negf %real : f32
      %was = memref.load %m[] : memref<f32>
      %is = arith.maximumf %was, %negative : f32
      memref.store %is, %m[] : memref<f32>
      %before = memref.load %r[] : memref<i32>
      %after = arith.addi %before, %i : i32
      memref.store %after, %r[] : memref<i32>
      acc.yield
    } attributes {inclusiveUpperbound = array<i1: true>, independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.copyout accPtr(%mapped : memref<i32>) to varPtr(%sum : memref<i32>) {dataClause = #acc<data_clause acc_copy>}
  // The counter takes 10, 7, 4 and 1.
  // CHECK: {{^}}621{{$}}
  // CHECK-NEXT: {{^}}-1{{$}}
  // CHECK-NEXT: {{^}}2{{$}}
  // CHECK-NEXT: {{^}}1{{$}}
  func.call @show(%sum) : (memref<i32>) -> ()
  %result = memref.load %largest[] : memref<f32>
  vector.print %result : f32
  func.call @show(%residue) : (memref<i32>) -> ()
  func.call @show(%scratch) : (memref<i32>) -> ()

  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %many = arith.constant 1000 : index
  %a = memref.alloc() : memref<4x8xindex>
  %present = acc.create varPtr(%a : memref<4x8xindex>) -> memref<4x8xindex>
  acc.data dataOperands(%present : memref<4x8xindex>) {
    acc.kernels {
      acc.loop gang control(%i : index) = (%c0 : index) to (%c4 : index) step (%c1 : index) {
        func.call @fill(%present, %i) : (memref<4x8xindex>, index) -> ()
        acc.yield
      } attributes {independent = [#acc.device_type<none>]}
      acc.terminator
    }
    acc.wait
    acc.terminator
  }
  acc.copyout accPtr(%present : memref<4x8xindex>) to varPtr(%a : memref<4x8xindex>)
  // CHECK-NEXT: {{^}}3{{$}}
  %corner = affine.load %a[3, 7] : memref<4x8xindex>
  vector.print %corner : index

  // 4000 tickets, from 2 up, are drawn and added up, twice each.
  // CHECK-NEXT: {{^}}4001{{$}}
  // CHECK-NEXT: {{^}}16012010{{$}}
  // CHECK-NEXT: {{^}}3{{$}}
  acc.parallel {
    acc.loop control(%i : index, %j : index) = (%c0, %c0 : index, index) to (%c4, %many : index, index) step (%c1, %c1 : index, index) {
      %ticket = memref.alloca() : memref<i32>
      acc.atomic.capture {
        acc.atomic.update %scratch : memref<i32> {
        ^bb0(%x: i32):
          %y = arith.addi %x, %one : i32
          acc.yield %y : i32
        }
        acc.atomic.read %ticket = %scratch : memref<i32>, memref<i32>, i32
      }
      %drawn = memref.load %ticket[] : memref<i32>
      acc.atomic.update %base : memref<i32> {
      ^bb0(%x: i32):
        %y = arith.addi %x, %drawn : i32
        %z = arith.addi %y, %drawn : i32
        acc.yield %z : i32
      }
      acc.atomic.write %residue = %three : memref<i32>, i32
      acc.yield
    } attributes {independent = [#acc.device_type<none>]}
    acc.yield
  }
  acc.atomic.read %sum = %residue : memref<i32>, memref<i32>, i32
  func.call @show(%scratch) : (memref<i32>) -> ()
  func.call @show(%base) : (memref<i32>) -> ()
  func.call @show(%sum) : (memref<i32>) -> ()
  return
}
