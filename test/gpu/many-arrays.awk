# Writes a program with one kernel over a hundred arrays, whose strides and offsets it must be told.
BEGIN {
  print "!view = memref<4xi32, strided<[?], offset: ?>>"
  printf "func.func @sum(%%a0: !view"
  for (at = 1; at < 100; at++) printf ", %%a%d: !view", at
  print ") {\noacc.parallel_loop [gang, vector] {\naffine.for %i = 0 to 4 {\n%s0 = arith.constant 0 : i32"
  for (at = 1; at < 100; at++)
    printf "%%x%d = affine.load %%a%d[%%i] : !view\n%%s%d = arith.addi %%s%d, %%x%d : i32\n", at, at, at, at - 1, at
  print "affine.store %s99, %a0[%i] : !view\n}\n}\nreturn\n}\nfunc.func @main() {"
  for (at = 0; at < 100; at++) {
    printf "%%m%d = memref.alloc() : memref<4xi32>\n%%c%d = arith.constant %d : i32\n", at, at, at * at
    printf "linalg.fill ins(%%c%d : i32) outs(%%m%d : memref<4xi32>)\n", at, at
    printf "%%a%d = memref.cast %%m%d : memref<4xi32> to !view\n", at, at
    values = values (at ? ", " : "") "%a" at
    types = types (at ? ", " : "") "!view"
  }
  print "func.call @sum(" values ") : (" types ") -> ()"
  print "%last = affine.load %m0[3] : memref<4xi32>\nvector.print %last : i32\nreturn\n}"
}
