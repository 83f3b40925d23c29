// Gangs are dealt out by what OpenMP's runtime answers, so nothing else may answer in its name.
// RUN: pragmata-opt %s --split-input-file --verify-diagnostics --pragmata-to-llvm -o /dev/null

// expected-error @below {{@omp_get_thread_num hides a function of OpenMP's runtime}}
// expected-note @below {{rename it}}
func.func private @omp_get_thread_num() -> i32 {
  %zero = arith.constant 0 : i32
  return %zero : i32
}

// expected-error @below {{@omp_get_num_threads hides}}
// expected-note @below {{rename it}}
func.func private @omp_get_num_threads() -> index

// expected-error @below {{@omp_get_max_threads hides}}
// expected-note @below {{rename it}}
memref.global @omp_get_max_threads : memref<i32>

func.func @clear(%a: memref<?xi32>, %n: index, %x: i32) {
  oacc.parallel_loop [gang] {
    affine.for %i = 0 to %n {
      affine.store %x, %a[%i] : memref<?xi32>
    }
  }
  return
}

// -----

func.func private @omp_get_thread_num() -> i32
llvm.func @omp_get_num_threads() -> i32

func.func @declared(%a: memref<?xi32>, %n: index, %x: i32) {
  oacc.parallel_loop [gang] {
    affine.for %i = 0 to %n {
      affine.store %x, %a[%i] : memref<?xi32>
    }
  }
  return
}

// -----

func.func private @omp_get_num_threads() -> index

func.func @one_gang(%a: memref<i32>, %x: i32) {
  oacc.serial {
    memref.store %x, %a[] : memref<i32>
  }
  return
}
