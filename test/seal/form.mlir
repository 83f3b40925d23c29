// The sealed form prints, parses and seals to itself.
// RUN: pragmata-opt %s --pragmata-seal -o %t
// RUN: FileCheck %s < %t
// RUN: pragmata-opt %t --pragmata-seal | diff %t -
// RUN: pragmata-opt %t --emit-bytecode | pragmata-opt | diff %t -
// RUN: pragmata-opt %t --mlir-print-op-generic | pragmata-opt | diff %t -

// CHECK: module attributes {pragmata.report = [{at = #{{.*}}, directive = "oacc.routine [vector]", id = 0

// CHECK-LABEL: func.func @routine() attributes {oacc.routine = [{name = "vector"}]}
func.func @routine() {
  oacc.routine [vector]
  return
}

// CHECK: func.func private @declared() attributes {oacc.routine = [{name = "seq"}]}
func.func private @declared()
oacc.routine @declared [seq]

// CHECK-LABEL: @combined(
// CHECK-SAME: %[[N:.*]]: index, %[[T:.*]]: memref<4xf32>, %[[F:.*]]: memref<f32>, %[[X:.*]]: f32)
// CHECK: %[[ANCHOR:.*]] = hint.anchor
// CHECK-NEXT: oacc.nest [counter(from: %[[N]], to: %[[N]], step: %[[N]]), counter(from: %[[N]], below: %[[N]], step: %[[N]]),
// CHECK-SAME: carry(%[[X]] : f32), gang, collapse(2), private(%[[T]] : memref<4xf32>)] -> f32 {
// CHECK-NEXT: ^bb0(%[[I:.*]]: index, %[[J:.*]]: index, %[[SUM:.*]]: f32, %[[OWN:.*]]: memref<4xf32>):
// CHECK-NEXT: %[[LOOP:.*]] = hint.bind %[[ANCHOR]] to %[[J]]
// CHECK-NEXT: hint.loop %[[LOOP]] [unroll(2)]
// CHECK-NEXT: %[[VIEW:.*]] = memref.cast %[[OWN]]
func.func @combined(%n: index, %t: memref<4xf32>, %f: memref<f32>, %x: f32) -> f32 {
  %r = oacc.parallel_loop [num_gangs(2), gang, collapse(2), private(%t : memref<4xf32>), firstprivate(%f : memref<f32>)] -> f32 {
    %view = memref.cast %t : memref<4xf32> to memref<?xf32>
    %outer = scf.for %i = %n to %n step %n iter_args(%a = %x) -> f32 {
      %inner = scf.for unsigned %j = %n to %n step %n iter_args(%b = %a) -> f32 {
        %y = memref.load %f[] : memref<f32>
        memref.store %y, %view[%i] : memref<?xf32>
        %c = arith.addf %b, %y : f32
        hint.loop [unroll(2)]
        scf.yield %c : f32
      }
      scf.yield %inner : f32
    }
    oacc.yield %outer : f32
  }
  return %r : f32
}

// CHECK-LABEL: @hints(
// CHECK-NEXT: %[[ANCHOR:.*]] = hint.anchor
// CHECK-NEXT: scf.for %[[I:.*]] =
// CHECK-NEXT: %[[LOOP:.*]] = hint.bind %[[ANCHOR]] to %[[I]] : index
// CHECK-NEXT: hint.loop %[[LOOP]] [ivdep] {id =
// CHECK-NEXT: %[[OUTER:.*]], %[[INNER:.*]] = hint.split %[[LOOP]] by 4 {id =
// CHECK-NEXT: hint.loop %[[INNER]] [vectorize] {id =
// CHECK-NEXT: scf.if
// CHECK-NEXT: }
// CHECK-NEXT: hint.end %[[LOOP]]
func.func @hints(%n: index, %flag: i1) {
  scf.for %i = %n to %n step %n {
    scf.if %flag {
      hint.loop %i [ivdep]
      %outer, %inner = hint.split %i by 4
      hint.loop %inner [vectorize]
    }
  }
  return
}
