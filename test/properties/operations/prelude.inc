memref.global "private" @hash : memref<i64> = dense<0>

func.func private @mix(%bits: i64) attributes {no_inline} {
  %prime = arith.constant 1099511628211 : i64
  %hash = memref.get_global @hash : memref<i64>
  %old = memref.load %hash[] : memref<i64>
  %sum = arith.addi %old, %bits : i64
  %new = arith.muli %sum, %prime : i64
  memref.store %new, %hash[] : memref<i64>
  return
}

func.func private @show() attributes {no_inline} {
  %zero = arith.constant 0 : i64
  %hash = memref.get_global @hash : memref<i64>
  %value = memref.load %hash[] : memref<i64>
  vector.print %value : i64
  memref.store %zero, %hash[] : memref<i64>
  return
}
