// Which `auto` loops are proved independent. Each that is has a near twin that is not.
// RUN: pragmata explain %s | FileCheck %s

// CHECK: applied: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: the iterations are independent;
func.func @odd_from_even(%a: memref<?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %y = affine.load %a[2 * %i] : memref<?xi32>
      affine.store %y, %a[2 * %i + 1] : memref<?xi32>
    }
  }
  return
}

// CHECK: adjusted: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: runs in order, since what one iteration writes
func.func @even_from_even(%a: memref<?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %y = affine.load %a[2 * %i] : memref<?xi32>
      affine.store %y, %a[2 * %i + 2] : memref<?xi32>
    }
  }
  return
}

// CHECK: applied: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: the iterations are independent;
func.func @other_half(%a: memref<?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %y = affine.load %a[%i + symbol(%n)] : memref<?xi32>
      affine.store %y, %a[%i] : memref<?xi32>
    }
  }
  return
}

// CHECK: adjusted: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: runs in order, since what one iteration writes
func.func @halves_meet(%a: memref<?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %y = affine.load %a[%i + symbol(%n) - 1] : memref<?xi32>
      affine.store %y, %a[%i] : memref<?xi32>
    }
  }
  return
}

// CHECK: applied: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: the iterations are independent;
func.func @steps_over(%a: memref<?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n step 2 {
      %y = affine.load %a[%i + 1] : memref<?xi32>
      affine.store %y, %a[%i] : memref<?xi32>
    }
  }
  return
}

// CHECK: adjusted: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: runs in order, since what one iteration writes
func.func @steps_on(%a: memref<?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n step 2 {
      %y = affine.load %a[%i + 2] : memref<?xi32>
      affine.store %y, %a[%i] : memref<?xi32>
    }
  }
  return
}

// CHECK: applied: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: the iterations are independent;
func.func @along_rows(%a: memref<?x?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %n {
        %y = affine.load %a[%i, %j + 1] : memref<?x?xi32>
        affine.store %y, %a[%i, %j] : memref<?x?xi32>
      }
    }
  }
  return
}

// CHECK: adjusted: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: runs in order, since what one iteration writes
func.func @across_rows(%a: memref<?x?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %n {
        %y = affine.load %a[%i + 1, %j] : memref<?x?xi32>
        affine.store %y, %a[%i, %j] : memref<?x?xi32>
      }
    }
  }
  return
}

// CHECK: applied: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: the iterations are independent;
func.func @mirror_triangle(%a: memref<?x?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to affine_map<(i) -> (i)>(%i) {
        %y = affine.load %a[%j, %i] : memref<?x?xi32>
        affine.store %y, %a[%i, %j] : memref<?x?xi32>
      }
    }
  }
  return
}

// CHECK: adjusted: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: runs in order, since what one iteration writes
func.func @mirror_square(%a: memref<?x?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %n {
        %y = affine.load %a[%j, %i] : memref<?x?xi32>
        affine.store %y, %a[%i, %j] : memref<?x?xi32>
      }
    }
  }
  return
}

// CHECK: applied: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: the iterations are independent;
func.func @flat_rows(%a: memref<?xi32>, %m: index, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %m {
        %row = arith.muli %i, %m : index
        %at = arith.addi %row, %j : index
        memref.store %x, %a[%at] : memref<?xi32>
      }
    }
  }
  return
}

// CHECK: adjusted: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: runs in order, since two iterations may write one element
func.func @flat_rows_too_long(%a: memref<?xi32>, %m: index, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      affine.for %j = 0 to %n {
        %row = arith.muli %i, %m : index
        %at = arith.addi %row, %j : index
        memref.store %x, %a[%at] : memref<?xi32>
      }
    }
  }
  return
}

// CHECK: applied: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: the iterations are independent;
func.func @own_row(%a: memref<?x?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %row = memref.subview %a[%i, 0] [1, %n] [1, 1] : memref<?x?xi32> to memref<?xi32, strided<[1], offset: ?>>
      memref.store %x, %row[%n] : memref<?xi32, strided<[1], offset: ?>>
    }
  }
  return
}

// CHECK: adjusted: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: runs in order, since two iterations may write one element
func.func @same_row(%a: memref<?x?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %row = memref.subview %a[%n, 0] [1, %n] [1, 1] : memref<?x?xi32> to memref<?xi32, strided<[1], offset: ?>>
      memref.store %x, %row[%n] : memref<?xi32, strided<[1], offset: ?>>
    }
  }
  return
}

// CHECK: applied: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: the iterations are independent;
func.func @counts_atomically(%a: memref<?xi32> {llvm.noalias}, %at: memref<?xindex>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %k = affine.load %at[%i] : memref<?xindex>
      memref.atomic_rmw addi %x, %a[%k] : (i32, memref<?xi32>) -> i32
    }
  }
  return
}

// CHECK: adjusted: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: runs in order, since two iterations may write one element
func.func @scatters(%a: memref<?xi32> {llvm.noalias}, %at: memref<?xindex>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %k = affine.load %at[%i] : memref<?xindex>
      memref.store %x, %a[%k] : memref<?xi32>
    }
  }
  return
}

// CHECK: applied: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: the iterations are independent;
func.func @distinct_arrays(%a: memref<?xi32> {llvm.noalias}, %b: memref<?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %y = affine.load %b[%i + 1] : memref<?xi32>
      affine.store %y, %a[%i] : memref<?xi32>
    }
  }
  return
}

// CHECK: applied: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: independent unless arrays overlap, which is tested at run time
func.func @arrays_may_overlap(%a: memref<?xi32>, %b: memref<?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %y = affine.load %b[%i + 1] : memref<?xi32>
      affine.store %y, %a[%i] : memref<?xi32>
    }
  }
  return
}

func.func private @square(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}

func.func private @unknown(i32) -> i32

// CHECK: applied: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}auto: the iterations are independent;
func.func @calls_pure(%a: memref<?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %y = func.call @square(%x) : (i32) -> i32
      affine.store %y, %a[%i] : memref<?xi32>
    }
  }
  return
}

// CHECK: adjusted: oacc.kernels_loop
// CHECK-NEXT: oacc.kernels_loop
// CHECK-NEXT: = {{.*}}the call at line {{[0-9]+}} may touch anything
func.func @calls_unknown(%a: memref<?xi32>, %n: index, %x: i32) {
  oacc.kernels_loop {
    affine.for %i = 0 to %n {
      %y = func.call @unknown(%x) : (i32) -> i32
      affine.store %y, %a[%i] : memref<?xi32>
    }
  }
  return
}
