// `same-transformed` adds these to a test. They make arrays of irregular numbers, and print checksums
// that depend on the place of each element.

func.func private @mix(%old: i32, %x: i32) -> i32 {
  %prime = arith.constant 1000003 : i32
  %half = arith.constant 15 : i32
  %sum = arith.addi %old, %x : i32
  %product = arith.muli %sum, %prime : i32
  %high = arith.shrui %product, %half : i32
  %new = arith.xori %product, %high : i32
  return %new : i32
}

// Each row has other numbers, and starts at a cache line.
memref.global "private" @seed : memref<i32> = dense<1>
func.func private @row(%n: index) -> memref<?xi32> attributes {no_inline} {
  %a = memref.alloc(%n) {alignment = 64} : memref<?xi32>
  %seed = memref.get_global @seed : memref<i32>
  affine.for %i = 0 to %n {
    %old = memref.load %seed[] : memref<i32>
    %x = arith.index_cast %i : index to i32
    %new = func.call @mix(%old, %x) : (i32, i32) -> i32
    memref.store %new, %seed[] : memref<i32>
    memref.store %new, %a[%i] : memref<?xi32>
  }
  return %a : memref<?xi32>
}

func.func private @grid(%m: index, %n: index) -> memref<?x?xi32> attributes {no_inline} {
  %size = arith.muli %m, %n : index
  %a = func.call @row(%size) : (index) -> memref<?xi32>
  %grid = memref.reinterpret_cast %a to offset: [0], sizes: [%m, %n], strides: [%n, 1] : memref<?xi32> to memref<?x?xi32>
  return %grid : memref<?x?xi32>
}

func.func private @show_row(%a: memref<?xi32>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0 : i32
  %n = memref.dim %a, %c0 : memref<?xi32>
  %sum = affine.for %i = 0 to %n iter_args(%old = %zero) -> i32 {
    %x = memref.load %a[%i] : memref<?xi32>
    %new = func.call @mix(%old, %x) : (i32, i32) -> i32
    affine.yield %new : i32
  }
  vector.print %sum : i32
  return
}

func.func private @show_grid(%a: memref<?x?xi32>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.dim %a, %c0 : memref<?x?xi32>
  %n = memref.dim %a, %c1 : memref<?x?xi32>
  %size = arith.muli %m, %n : index
  %row = memref.reinterpret_cast %a to offset: [0], sizes: [%size], strides: [1] : memref<?x?xi32> to memref<?xi32>
  func.call @show_row(%row) : (memref<?xi32>) -> ()
  return
}
