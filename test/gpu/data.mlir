// A device has memory of its own, and each clause moves what OpenACC says.
// RUN: pragmata-opt %s --oacc-check -o /dev/null
// DEVICE: exits 1 pragmata run %s --device %d 2>&1 | FileCheck %s

!all = memref<4xi32>
!half = memref<2xi32, strided<[2], offset: ?>>

func.func private @show(%a: !all) {
  %c0 = arith.constant 0 : index
  %one = arith.constant 1 : i32
  %all = vector.load %a[%c0] : !all, vector<4xi32>
  vector.print %all : vector<4xi32>
  linalg.fill ins(%one : i32) outs(%a : !all)
  return
}

func.func private @add(%a: !all, %x: i32) {
  oacc.parallel_loop {
    affine.for %i = 0 to 4 {
      %old = affine.load %a[%i] : !all
      %new = arith.addi %old, %x : i32
      affine.store %new, %a[%i] : !all
    }
  }
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1 : i32
  %ten = arith.constant 10 : i32
  %false = arith.constant false
  %a = memref.alloca() : !all
  %b = memref.alloca() : !all
  linalg.fill ins(%one : i32) outs(%a : !all)

  // With no clause, it moves both ways.
  // CHECK: ( 11, 11, 11, 11 )
  func.call @add(%a, %ten) : (!all, i32) -> ()
  func.call @show(%a) : (!all) -> ()

  // Within a region, the host sees nothing of the device's, nor the device of the host's.
  // CHECK-NEXT: ( 1, 1, 1, 1 )
  // CHECK-NEXT: ( 21, 21, 21, 21 )
  oacc.data [copy(%a : !all)] {
    func.call @add(%a, %ten) : (!all, i32) -> ()
    oacc.data [copy(%a : !all)] {
      func.call @add(%a, %ten) : (!all, i32) -> ()
    }
    func.call @show(%a) : (!all) -> ()
  }
  func.call @show(%a) : (!all) -> ()

  // CHECK-NEXT: ( 1, 1, 1, 1 )
  // CHECK-NEXT: ( 10, 10, 10, 10 )
  oacc.data [copyin(%a : !all), copyout(zero: %b : !all)] {
    func.call @add(%a, %ten) : (!all, i32) -> ()
    func.call @add(%b, %ten) : (!all, i32) -> ()
  }
  func.call @show(%a) : (!all) -> ()
  func.call @show(%b) : (!all) -> ()

  // What is created stays on the device, and a firstprivate starts from the host's value.
  // CHECK-NEXT: ( 1, 1, 1, 1 )
  // CHECK-NEXT: ( 10, 1, 1, 1 )
  oacc.data [create(zero: %a : !all)] {
    func.call @add(%a, %ten) : (!all, i32) -> ()
    oacc.serial [present(%a : !all)] {
      %x = affine.load %a[0] : !all
      affine.store %x, %b[0] : !all
    }
    oacc.serial [firstprivate(%a : !all)] {
      %x = affine.load %a[1] : !all
      affine.store %x, %b[1] : !all
    }
  }
  func.call @show(%a) : (!all) -> ()
  func.call @show(%b) : (!all) -> ()

  // Views that interleave each move only their own elements.
  // CHECK-NEXT: ( 10, 1, 10, 1 )
  %even = memref.subview %a[%c0] [2] [2] : !all to !half
  %odd = memref.subview %a[%c1] [2] [2] : !all to !half
  oacc.kernels [copyout(%even : !half), copyin(%odd : !half)] {
    linalg.fill ins(%ten : i32) outs(%even : !half)
    linalg.fill ins(%ten : i32) outs(%odd : !half)
  }
  func.call @show(%a) : (!all) -> ()

  // With `if` false, a construct works on the host's memory, and a region moves nothing.
  // CHECK-NEXT: ( 10, 1, 1, 1 )
  // CHECK-NEXT: ( 11, 11, 11, 11 )
  oacc.data [copyin(%a : !all)] {
    oacc.parallel [if(%false : i1)] {
      affine.store %ten, %a[0] : !all
    }
  }
  func.call @show(%a) : (!all) -> ()
  oacc.data [copyin(%a : !all), if(%false : i1)] {
    func.call @add(%a, %ten) : (!all, i32) -> ()
  }
  func.call @show(%a) : (!all) -> ()

  // CHECK-NEXT: error: {{.*}}data.mlir:[[@LINE+2]]:5: the memref<4xi32> of line 34 is only partly present on the device: 8 of its 16 bytes are
  oacc.data [copy(%even : !half)] {
    oacc.serial [default(present)] {
      affine.store %ten, %a[0] : !all
    }
  }
  return
}
