// An element that is kept in a register is fetched and stored whenever any of its accesses runs, and not only the first.
// RUN: same-as-plain %s
// DEVICE: same-on-device %s %d

func.func @after_empty_loop(%a: memref<8xi32>, %total: memref<i32>, %n: index) attributes {no_inline} {
  oacc.serial {
    affine.for %i = 0 to 8 {
      hint.loop %i [jam(2)]
      affine.for %j = 0 to %n {
        %x = affine.load %a[%j] : memref<8xi32>
        %old = affine.load %total[] : memref<i32>
        %new = arith.addi %old, %x : i32
        affine.store %new, %total[] : memref<i32>
      }
      %x = affine.load %a[%i] : memref<8xi32>
      %old = affine.load %total[] : memref<i32>
      %new = arith.addi %old, %x : i32
      affine.store %new, %total[] : memref<i32>
    }
  }
  return
}

func.func @beside_branch(%a: memref<8xi32>, %total: memref<i32>, %is_taken: i1) attributes {no_inline} {
  oacc.serial {
    affine.for %i = 0 to 8 {
      hint.loop %i [unroll(2), vectorize]
      %x = affine.load %a[%i] : memref<8xi32>
      scf.if %is_taken {
        memref.store %x, %total[] : memref<i32>
      }
      %old = affine.load %total[] : memref<i32>
      %new = arith.addi %old, %x : i32
      affine.store %new, %a[%i] : memref<8xi32>
    }
  }
  return
}

func.func @main() {
  %none = arith.constant 0 : index
  %false = arith.constant false
  %five = arith.constant 5 : i32
  %a = memref.alloc() : memref<8xi32>
  %total = memref.alloc() : memref<i32>
  linalg.fill ins(%five : i32) outs(%a : memref<8xi32>)
  affine.store %five, %total[] : memref<i32>
  func.call @after_empty_loop(%a, %total, %none) : (memref<8xi32>, memref<i32>, index) -> ()
  func.call @beside_branch(%a, %total, %false) : (memref<8xi32>, memref<i32>, i1) -> ()
  %sum = affine.load %total[] : memref<i32>
  %last = affine.load %a[7] : memref<8xi32>
  vector.print %sum : i32
  vector.print %last : i32
  return
}
