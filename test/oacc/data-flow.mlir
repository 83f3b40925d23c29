// Each warning of data flow has a correct twin that gets none. An error elsewhere hides nothing.
// RUN: exits 1 pragmata-opt %s --oacc-check 2>&1 | FileCheck %s --implicit-check-not=warning: --implicit-check-not=error:

func.func @has_an_error() {
  // CHECK: :[[@LINE+1]]:3: error: {{.*}} [loop-needs-for]
  oacc.parallel_loop {}
  return
}

func.func private @peek(%t: memref<f32>) -> f32 {
  %x = memref.load %t[] : memref<f32>
  return %x : f32
}

func.func private @set(%t: memref<f32>, %x: f32) {
  memref.store %x, %t[] : memref<f32>
  return
}

func.func @private(%t: memref<f32>, %a: memref<?xf32>, %x: f32, %n: index) {
  // CHECK: :[[@LINE+1]]:3: warning: {{.*}} [private-uninit]
  oacc.parallel_loop [private(%t : memref<f32>)] {
    affine.for %i = 0 to %n {
      %y = func.call @peek(%t) : (memref<f32>) -> f32
      func.call @set(%t, %x) : (memref<f32>, f32) -> ()
    }
  }
  oacc.parallel_loop [private(%t : memref<f32>)] {
    affine.for %i = 0 to %n {
      func.call @set(%t, %x) : (memref<f32>, f32) -> ()
      %y = func.call @peek(%t) : (memref<f32>) -> f32
    }
  }
  return
}

func.func @partial_results(%m: memref<f32>, %where: memref<index>, %a: memref<?xf32>, %n: index) {
  // CHECK: :[[@LINE+2]]:3: warning: {{.*}} [reduction-use]
  // CHECK: note: this uses its partial result
  oacc.parallel_loop [reduction(max: %m : memref<f32>)] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : memref<?xf32>
      %old = affine.load %m[] : memref<f32>
      %is_larger = arith.cmpf ogt, %x, %old : f32
      scf.if %is_larger {
        affine.store %x, %m[] : memref<f32>
        affine.store %i, %where[] : memref<index>
      }
    }
  }
  oacc.parallel_loop [reduction(max: %m : memref<f32>)] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : memref<?xf32>
      %old = affine.load %m[] : memref<f32>
      %is_larger = arith.cmpf ogt, %x, %old : f32
      scf.if %is_larger {
        affine.store %x, %m[] : memref<f32>
      }
    }
  }
  // CHECK: :[[@LINE+2]]:3: warning: {{.*}} [reduction-use]
  // CHECK: note: this applies arith.mulf to its partial result
  oacc.parallel_loop [reduction(add: %m : memref<f32>)] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : memref<?xf32>
      %old = affine.load %m[] : memref<f32>
      %scaled = arith.mulf %old, %x : f32
      %new = arith.addf %scaled, %x : f32
      affine.store %new, %m[] : memref<f32>
    }
  }
  // Through accessors the update cannot be seen, and is not doubted.
  oacc.parallel_loop [reduction(add: %m : memref<f32>)] {
    affine.for %i = 0 to %n {
      %x = affine.load %a[%i] : memref<?xf32>
      %old = func.call @peek(%m) : (memref<f32>) -> f32
      %new = arith.addf %old, %x : f32
      func.call @set(%m, %new) : (memref<f32>, f32) -> ()
    }
  }
  return
}

func.func @races(%a: memref<?xf32>, %t: memref<f32>, %x: f32, %n: index, %m: index, %flag: i1) {
  // CHECK: :[[@LINE+1]]:3: warning: {{.*}} [independent-race]
  oacc.parallel_loop {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %m {
        affine.store %x, %a[%i + %j] : memref<?xf32>
      }
    }
  }
  // These race only for some sizes or some data.
  oacc.parallel_loop {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %m {
        affine.store %x, %a[4 * %i + %j] : memref<?xf32>
      }
    }
  }
  oacc.parallel_loop {
    affine.for %i = 0 to %n {
      %y = affine.load %a[%i + symbol(%m)] : memref<?xf32>
      affine.store %y, %a[%i] : memref<?xf32>
      scf.if %flag {
        affine.store %y, %t[] : memref<f32>
      }
      affine.for %never = 0 to 0 {
        affine.store %y, %t[] : memref<f32>
      }
    }
  }
  // A gang's own variable is shared by its lanes, but not by other gangs.
  oacc.parallel [private(%t : memref<f32>)] {
    oacc.loop [gang] {
      affine.for %i = 0 to %n {
        affine.store %x, %t[] : memref<f32>
      }
    }
    // CHECK: :[[@LINE+1]]:5: warning: {{.*}} [independent-race]
    oacc.loop [vector] {
      affine.for %i = 0 to %n {
        affine.store %x, %t[] : memref<f32>
      }
    }
  }
  return
}
