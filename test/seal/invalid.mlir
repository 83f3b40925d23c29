// RUN: pragmata-opt %s --split-input-file --verify-diagnostics

func.func @f(%n: index) {
  // expected-error @below {{needs a block argument of the same type for each counter, carry and variable}}
  oacc.nest [counter(from: %n, to: %n, step: %n)] {
    oacc.yield
  }
  return
}

// -----

func.func @f() {
  // expected-error @below {{oacc.launch needs a kind}}
  oacc.launch {
    oacc.yield
  }
  return
}

// -----

func.func @f(%p: !llvm.ptr) {
  // expected-error @below {{needs a type in 'pointees' for each variable that is a pointer}}
  oacc.launch [parallel, private(%p : !llvm.ptr)] {
  ^bb0(%own: !llvm.ptr):
    oacc.yield
  }
  return
}

// -----

func.func @f(%s: memref<f32>) {
  // expected-error @below {{needs a func.func for each recipe}}
  oacc.launch [parallel, reduction(init: @a, combine: @b, %s : memref<f32>)] {
  ^bb0(%own: memref<f32>):
    oacc.yield
  }
  return
}
