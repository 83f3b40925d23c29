// What no kernel can do is an error at its place, and leaves no file.
// RUN: split-file %s %t
// RUN: cd %t && for name in print wide folded pointer heap nested external empty; do \
// RUN:   exits 1 pragmata build $name.mlir --target spirv-vulkan -o out.spv 2>&1; \
// RUN: done | FileCheck %s && test ! -e out.spv -a ! -e out.spv.json
// RUN: cd %t && pragmata build external.mlir --target spirv-opencl -o out.spv
// RUN: cd %t && (exits 2 pragmata build wide.mlir --target spirv-vulkan --emit llvm-dialect -o out; \
// RUN:   exits 2 pragmata build fails.mlir --target nvptx64-nvidia-cuda -o out.o; \
// RUN:   exits 2 pragmata run fails.mlir --device metal; \
// RUN:   exits 1 pragmata-opt fails.mlir --pragmata-to-llvm=target=spirv-vulkan; \
// RUN:   VK_ICD_FILENAMES=/nowhere exits 1 pragmata run fails.mlir --device vulkan; \
// RUN:   OCL_ICD_VENDORS=/nowhere exits 1 pragmata run fails.mlir --device opencl) 2>&1 | FileCheck %s --check-prefix=USAGE
// DEVICE: split-file %s %t && cd %t && exits 1 pragmata run fails.mlir --device %d 2>&1 | FileCheck %s --check-prefix=FAILS
// DEVICE: cd %t && exits 1 pragmata run fails.mlir --device %d:99 2>&1 | grep 'none has the number 99'
// VULKAN: cd %t && if pragmata run long.mlir --device vulkan > out 2>&1; then grep -x 70000 out; else grep 'cut a loop short' out; fi

// USAGE: the kinds are spirv-dialect and spirv
// USAGE: the kinds are llvm-dialect, llvm-ir and asm
// USAGE: write cpu, vulkan, opencl or cuda
// USAGE: --pragmata-to-llvm cannot compile for spirv-vulkan
// USAGE: Vulkan has no device to run on
// USAGE-NEXT: Install libvulkan1
// USAGE: OpenCL has no device to run on
// USAGE-NEXT: Install ocl-icd-libopencl1

//--- print.mlir
func.func @f(%x: i32) {
  oacc.parallel {
    // CHECK: print.mlir:4:5: error: a kernel cannot print [device]
    vector.print %x : i32
  }
  return
}

//--- wide.mlir
func.func @f(%a: memref<i64>) {
  oacc.serial {
    %x = memref.load %a[] : memref<i64>
    // CHECK: wide.mlir:5:10: error: a kernel cannot hold a i128
    %y = arith.extsi %x : i64 to i128
    %z = arith.muli %y, %y : i128
    %w = arith.trunci %z : i128 to i64
    memref.store %w, %a[] : memref<i64>
  }
  return
}

//--- folded.mlir
func.func @f(%a: memref<i128>) {
  // CHECK: folded.mlir:{{[3-9]}}:{{[0-9]+}}: error: a kernel cannot hold a i128
  oacc.serial {
    %one = arith.constant 1 : i128
    %two = arith.addi %one, %one : i128
    memref.store %two, %a[] : memref<i128>
  }
  return
}

//--- pointer.mlir
func.func @f(%p: memref<4xmemref<4xi32>>) {
  // CHECK: pointer.mlir:3:3: error: a memref<4xmemref<4xi32>> cannot cross between the host and a device
  oacc.serial {
    %row = affine.load %p[0] : memref<4xmemref<4xi32>>
    affine.store %row, %p[1] : memref<4xmemref<4xi32>>
  }
  return
}

//--- heap.mlir
func.func @f(%n: index) {
  oacc.parallel_loop {
    affine.for %i = 0 to %n {
      %fine = memref.alloc(%n) : memref<?xindex>
      // CHECK: heap.mlir:6:14: error: a kernel has no heap, and the size of this memory is not known at its launch
      %own = memref.alloc(%i) : memref<?xindex>
      affine.store %i, %own[0] : memref<?xindex>
      affine.store %i, %fine[0] : memref<?xindex>
    }
  }
  return
}

//--- nested.mlir
func.func @inner(%a: memref<i32>, %x: i32) {
  // CHECK: nested.mlir:3:3: error: a kernel can neither launch another nor move data
  oacc.serial {
    memref.store %x, %a[] : memref<i32>
  }
  return
}
func.func @outer(%a: memref<i32>, %x: i32) {
  oacc.serial {
    func.call @inner(%a, %x) : (memref<i32>, i32) -> ()
  }
  return
}

//--- external.mlir
func.func private @elsewhere(i32)
func.func @f(%x: i32) {
  oacc.serial {
    // CHECK: external.mlir:5:5: error: a kernel cannot call @elsewhere, which has no body
    func.call @elsewhere(%x) : (i32) -> ()
  }
  return
}

//--- empty.mlir
// CHECK: error: there is no compute construct or public function to make a kernel of

//--- fails.mlir
func.func @main() {
  %c9 = arith.constant 9 : index
  // FAILS: before
  // FAILS-NEXT: error: fails.mlir:6:3: it is nine
  vector.print str "before\n"
  oacc.parallel_loop {
    affine.for %i = 0 to 20 {
      %is_fine = arith.cmpi ne, %i, %c9 : index
      cf.assert %is_fine, "it is nine"
    }
  }
  return
}

//--- long.mlir
// lavapipe would return 65535 or so, and say nothing.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : memref<70000xindex>
  linalg.fill ins(%c1 : index) outs(%a : memref<70000xindex>)
  %total = oacc.serial -> index {
    %sum = affine.for %i = 0 to 70000 iter_args(%s = %c0) -> index {
      %x = affine.load %a[%i] : memref<70000xindex>
      %t = arith.addi %s, %x : index
      affine.yield %t : index
    }
    oacc.yield %sum : index
  }
  vector.print %total : index
  return
}
