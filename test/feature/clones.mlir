// One binary holds a version for each level, and picks the best that it can run.
// RUN: pragmata build %s --cpu x86-64 --clones x86-64-v3,x86-64-v4 --strict -o %t
// RUN: run-plain %s > %t.expected && %t | diff %t.expected -
// RUN: for cpu in Nehalem Haswell; do \
// RUN:   OMP_NUM_THREADS=2 QEMU_LOG=in_asm QEMU_LOG_FILENAME=%t.$cpu emulate x86_64 $cpu %t | diff %t.expected -; \
// RUN: done
// RUN: grep -q '^IN: .*\(version\|guarded\)' %t.Haswell && ! grep '^IN: .*\(version\|guarded\)' %t.Nehalem
// RUN: pragmata build %s --cpu x86-64 --clones x86-64-v3,x86-64-v4 --emit asm -o - | FileCheck %s
// RUN: exits 2 pragmata build %s --clones x86-64-v5 -o %t 2>&1 | grep "did you mean 'x86-64-v2'"
// RUN: exits 2 pragmata build %s --target spirv-vulkan --clones x86-64-v3 -o %t 2>&1 | grep 'only a CPU'

// CHECK-DAG: addpd {{.*}}%xmm
// CHECK-DAG: vaddpd {{.*}}%ymm
// CHECK-DAG: vaddpd {{.*}}%zmm
// CHECK-DAG: _mlir_ciface_double:
func.func @double(%a: memref<?xf64>, %times: index) attributes {llvm.emit_c_interface} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %n = memref.dim %a, %c0 : memref<?xf64>
  oacc.parallel_loop [gang, vector] {
    scf.for %i = %c0 to %n step %c1 {
      %x = memref.load %a[%i] : memref<?xf64>
      %y = arith.addf %x, %x : f64
      memref.store %y, %a[%i] : memref<?xf64>
    }
  }
  %again = arith.cmpi sgt, %times, %c1 : index
  scf.if %again {
    %fewer = arith.subi %times, %c1 : index
    func.call @double(%a, %fewer) : (memref<?xf64>, index) -> ()
  }
  return
}

func.func @main() {
  %n = arith.constant 999 : index
  %three = arith.constant 3 : index
  %one = arith.constant 1.0 : f64
  %a = memref.alloc(%n) : memref<?xf64>
  linalg.fill ins(%one : f64) outs(%a : memref<?xf64>)
  func.call @double(%a, %three) : (memref<?xf64>, index) -> ()
  %x = affine.load %a[998] : memref<?xf64>
  vector.print %x : f64
  return
}
