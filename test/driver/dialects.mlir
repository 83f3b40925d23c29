// The upstream dialects that compile, and all that vector.print prints.
// RUN: same-as-plain %s
// RUN: pragmata build %s -o %t && llvm-readelf -d %t | FileCheck %s

// Printing and copying do not need MLIR's own libraries.
// CHECK-NOT: runner_utils

memref.global "private" constant @table : memref<2x3xf32> = dense<[[1.0, -2.5, 3.0], [4.0, 5.0, 6.5]]>

llvm.func @halve(%x: i64) -> i64 {
  %one = llvm.mlir.constant(1 : i64) : i64
  %y = llvm.ashr %x, %one : i64
  llvm.return %y : i64
}

func.func @main() {
  %c0 = index.constant 0
  %c1 = index.constant 1
  %c7 = index.constant 7
  %zero = arith.constant 0.0 : f32
  %table = memref.get_global @table : memref<2x3xf32>
  %all = vector.transfer_read %table[%c0, %c1], %zero : memref<2x3xf32>, vector<2x4xf32>
  vector.print %all : vector<2x4xf32>
  %sum = vector.multi_reduction <add>, %all, %zero [0, 1] : vector<2x4xf32> to f32
  vector.print %sum : f32

  %corner = memref.subview %table[0, 1] [2, 2] [1, 1] : memref<2x3xf32> to memref<2x2xf32, strided<[3, 1], offset: 1>>
  %copy = memref.alloca() : memref<2x2xf32>
  memref.copy %corner, %copy : memref<2x2xf32, strided<[3, 1], offset: 1>> to memref<2x2xf32>
  %flat = memref.collapse_shape %copy [[0, 1]] : memref<2x2xf32> into memref<4xf32>
  %copied = vector.load %flat[%c0] : memref<4xf32>, vector<4xf32>
  vector.print %copied : vector<4xf32>

  %small = memref.alloc() : memref<2xf32>
  memref.store %sum, %small[%c1] : memref<2xf32>
  %large = memref.realloc %small : memref<2xf32> to memref<9xf32>
  %x = memref.load %large[%c1] : memref<9xf32>
  %three = arith.constant 3 : i32
  %0 = math.erf %copied : vector<4xf32>
  %1 = math.cbrt %x : f32
  %2 = math.fpowi %x, %three : f32, i32
  %3 = math.ipowi %three, %three : i32
  %4 = math.atan2 %x, %1 : f32
  %5 = math.exp %x : f32
  vector.print %0 : vector<4xf32>
  vector.print %1 : f32
  vector.print %2 : f32
  vector.print %3 : i32
  vector.print %4 : f32
  vector.print %5 : f32

  %half = arith.truncf %1 : f32 to f16
  %brain = arith.truncf %1 : f32 to bf16
  %true = arith.constant true
  %negative = arith.constant -7 : i64
  %infinite = arith.divf %x, %zero : f32
  %halved = llvm.call @halve(%negative) : (i64) -> i64
  %floor = arith.floordivsi %negative, %halved : i64
  %wrapped = index.sub %c0, %c7
  vector.print %half : f16
  vector.print %brain : bf16
  vector.print %true : i1
  vector.print %infinite : f32
  vector.print %floor : i64
  vector.print %wrapped : index
  cf.br ^count(%c0 : index)
^count(%i: index):
  vector.print %i : index punctuation <comma>
  %next = index.add %i, %c1
  %more = index.cmp slt(%next, %c7)
  cf.cond_br %more, ^count(%next : index), ^done
^done:
  vector.print str "done\n"
  return
}
