// The steady temperature of a square plate whose top edge is held at 100 degrees and whose other
// edges are held at 0. Jacobi sweeps repeat until no point changes by more than 1e-8.
//
// RUN: pragmata run %s --strict | FileCheck %s
// RUN: run-plain %s > %t && pragmata run %s | diff %t -
// DEVICE: sed 's/constant 101/constant 15/; s/constant 50/constant 7/' %s > %t.mlir && same-on-device %t.mlir %d
// DEVICE: PRAGMATA_LOG=info pragmata run %t.mlir --device %d 2>&1 | grep -v ' 8 bytes' | FileCheck %s \
// DEVICE:   --check-prefix=TRACE --implicit-check-not=bytes --implicit-check-not=compiling
//
// TRACE-COUNT-2: 1800 bytes at {{.*}} to the device
// TRACE: compiling 2 kernels
// TRACE-COUNT-600: run sweep_kernel0
// TRACE-COUNT-2: 1800 bytes at {{.*}} to the host

!plate = memref<?x?xf64>

// One sweep from %old into %new. It returns the largest change.
func.func @sweep(%old: !plate, %new: !plate) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f64
  %quarter = arith.constant 0.25 : f64
  %size = memref.dim %old, %c0 : !plate
  %last = arith.subi %size, %c1 : index
  %change = memref.alloca() : memref<f64>
  memref.store %zero, %change[] : memref<f64>

  oacc.parallel_loop [gang, reduction(max: %change : memref<f64>)] {
    scf.for %i = %c1 to %last step %c1 {
      %above = arith.subi %i, %c1 : index
      %below = arith.addi %i, %c1 : index
      oacc.loop [vector, reduction(max: %change : memref<f64>)] {
        scf.for %j = %c1 to %last step %c1 {
          %left = arith.subi %j, %c1 : index
          %right = arith.addi %j, %c1 : index
          %north = memref.load %old[%above, %j] : !plate
          %south = memref.load %old[%below, %j] : !plate
          %west = memref.load %old[%i, %left] : !plate
          %east = memref.load %old[%i, %right] : !plate
          %column = arith.addf %north, %south : f64
          %row = arith.addf %west, %east : f64
          %sum = arith.addf %column, %row : f64
          %mean = arith.mulf %sum, %quarter : f64
          memref.store %mean, %new[%i, %j] : !plate

          %before = memref.load %old[%i, %j] : !plate
          %step = arith.subf %mean, %before : f64
          %distance = math.absf %step : f64
          %so_far = memref.load %change[] : memref<f64>
          %largest = arith.maximumf %so_far, %distance : f64
          memref.store %largest, %change[] : memref<f64>
        }
      }
    }
  }
  %result = memref.load %change[] : memref<f64>
  return %result : f64
}

func.func private @plate(%size: index) -> !plate {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %cold = arith.constant 0.0 : f64
  %hot = arith.constant 100.0 : f64
  %plate = memref.alloc(%size, %size) : !plate
  linalg.fill ins(%cold : f64) outs(%plate : !plate)
  scf.for %j = %c0 to %size step %c1 {
    memref.store %hot, %plate[%c0, %j] : !plate
  }
  return %plate : !plate
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %size = arith.constant 101 : index
  %middle = arith.constant 50 : index
  %tolerance = arith.constant 1.0e-8 : f64
  %first = func.call @plate(%size) : (index) -> !plate
  %second = func.call @plate(%size) : (index) -> !plate

  // On a GPU, the plates cross once each way. Only the largest change crosses for each sweep.
  %sweeps, %plate = oacc.data [copy(%first : !plate, %second : !plate)] -> (index, !plate) {
    %last:3 = scf.while (%count = %c1, %old = %first, %new = %second)
        : (index, !plate, !plate) -> (index, !plate, !plate) {
      %change = func.call @sweep(%old, %new) : (!plate, !plate) -> f64
      %again = arith.cmpf ogt, %change, %tolerance : f64
      scf.condition(%again) %count, %new, %old : index, !plate, !plate
    } do {
    ^bb0(%count: index, %old: !plate, %new: !plate):
      %next = arith.addi %count, %c1 : index
      scf.yield %next, %old, %new : index, !plate, !plate
    }
    oacc.yield %last#0, %last#1 : index, !plate
  }

  // CHECK: sweeps: 29396
  vector.print str "sweeps: "
  vector.print %sweeps : index
  // CHECK: temperature in the middle: 25{{$}}
  %temperature = memref.load %plate[%middle, %middle] : !plate
  vector.print str "temperature in the middle: "
  vector.print %temperature : f64

  memref.dealloc %first : !plate
  memref.dealloc %second : !plate
  return
}
