// Only a public function becomes a kernel.
// RUN: pragmata build %s --target spirv-opencl -o %t.spv
// RUN: FileCheck %s --implicit-check-not=hidden <%t.spv.json

// CHECK: "shown"
func.func @shown(%a: memref<i32>, %x: i32) {
  memref.store %x, %a[] : memref<i32>
  return
}

func.func nested @hidden(%a: memref<i32>, %x: i32) {
  memref.store %x, %a[] : memref<i32>
  return
}
