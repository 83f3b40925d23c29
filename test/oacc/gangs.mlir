// What gangs do that no serial program shows.
// RUN: pragmata build %s -o %t && for threads in 1 2 7; do OMP_NUM_THREADS=$threads %t | FileCheck %s --check-prefixes=CHECK,CPU; done
// DEVICE: pragmata run %s --device %d | FileCheck %s --check-prefixes=CHECK,GPU
// SPIRV: pragmata build %s --device %d -o %t && valid-spirv %t %d

func.func private @show(%a: memref<8xindex>) {
  %c0 = arith.constant 0 : index
  %all = vector.load %a[%c0] : memref<8xindex>, vector<8xindex>
  vector.print %all : vector<8xindex>
  linalg.fill ins(%c0 : index) outs(%a : memref<8xindex>)
  return
}

func.func private @tick(%counter: memref<i64>) -> index {
  %one = arith.constant 1 : i64
  %old = memref.atomic_rmw addi %one, %counter[] : (i64, memref<i64>) -> i64
  %index = arith.index_cast %old : i64 to index
  return %index : index
}

func.func private @print_and_clear(%counter: memref<i64>) {
  %zero = arith.constant 0 : i64
  %count = memref.load %counter[] : memref<i64>
  vector.print %count : i64
  memref.store %zero, %counter[] : memref<i64>
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %false = arith.constant false
  %a = memref.alloc() : memref<8xindex>
  %count = memref.alloca() : memref<i64>
  %own = memref.alloca() : memref<index>
  memref.store %zero, %count[] : memref<i64>
  memref.store %c0, %own[] : memref<index>

  // Code outside gang loops runs once in each gang, and once in all if `if` is false.
  // CHECK: {{^}}9{{$}}
  oacc.parallel [num_gangs(8), reduction(add: %count : memref<i64>)] {
    %old = memref.load %count[] : memref<i64>
    %new = arith.addi %old, %one : i64
    memref.store %new, %count[] : memref<i64>
  }
  oacc.parallel [num_gangs(8), if(%false : i1)] {
    func.call @tick(%count) : (memref<i64>) -> index
  }
  func.call @print_and_clear(%count) : (memref<i64>) -> ()

  // A loop along dimension 2 is repeated along the others: 2 times 4 times 5.
  // CHECK-NEXT: 40
  oacc.parallel_loop [num_gangs(2, 3, 4), gang(dim: 2)] {
    affine.for %i = 0 to 5 {
      func.call @tick(%count) : (memref<i64>) -> index
    }
  }
  func.call @print_and_clear(%count) : (memref<i64>) -> ()

  // With all three shared out, and the last unasked, each iteration runs once.
  // CHECK-NEXT: 105
  oacc.parallel_loop [num_gangs(2, 3, 4), gang(dim: 3)] {
    affine.for %i = 0 to 3 {
      oacc.loop [gang(dim: 2)] {
        affine.for %j = 0 to 5 {
          oacc.loop {
            affine.for %k = 0 to 7 {
              func.call @tick(%count) : (memref<i64>) -> index
            }
          }
        }
      }
    }
  }
  func.call @print_and_clear(%count) : (memref<i64>) -> ()

  // Chunks are dealt out in turn. Each gang keeps a running sum of its iterations.
  // CHECK-NEXT: ( 0, 1, 2, 5, 4, 9, 7, 14 )
  oacc.parallel [num_gangs(3), firstprivate(%own : memref<index>)] {
    oacc.loop [gang(static: 2)] {
      affine.for %i = 0 to 8 {
        %old = affine.load %own[] : memref<index>
        %new = arith.addi %old, %i : index
        affine.store %new, %own[] : memref<index>
        affine.store %new, %a[%i] : memref<8xindex>
      }
    }
  }
  func.call @show(%a) : (memref<8xindex>) -> ()

  // The first size is the innermost loop's: a tile is two rows of three. These are the turns.
  // CHECK-NEXT: ( 0, 1, 2, 6, 3, 4, 5, 7 )
  oacc.parallel_loop [num_gangs(1), vector_length(1), tile(3, 2)] {
    affine.for %i = 0 to 2 {
      affine.for %j = 0 to 4 {
        %turn = func.call @tick(%count) : (memref<i64>) -> index
        affine.store %turn, %a[4 * %i + %j] : memref<8xindex>
      }
    }
  }
  func.call @show(%a) : (memref<8xindex>) -> ()
  memref.store %zero, %count[] : memref<i64>

  // A CPU takes the clauses for `host` over the defaults and over `*`.
  // CPU-NEXT: {{^}}5{{$}}
  // GPU-NEXT: {{^}}3{{$}}
  oacc.parallel [num_gangs(2), device_type(*), num_gangs(3), device_type(host), num_gangs(5)] {
    func.call @tick(%count) : (memref<i64>) -> index
  }
  func.call @print_and_clear(%count) : (memref<i64>) -> ()
  return
}
