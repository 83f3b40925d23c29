// Each clause reaches the back edge of its loop, through stock mlir-translate.
// RUN: has() { sed "s/CLAUSE/$1/" %s | pragmata-opt --pragmata-to-llvm | mlir-translate --mlir-to-llvmir | FileCheck %s "-DPROPERTY=$2"; }; \
// RUN: has 'unroll' 'llvm.loop.unroll.enable"'; \
// RUN: has 'unroll(4)' 'llvm.loop.unroll.count", i32 4'; \
// RUN: has 'unroll(full)' 'llvm.loop.unroll.full"'; \
// RUN: has 'unroll(off)' 'llvm.loop.unroll.disable"'; \
// RUN: has 'jam(off)' 'llvm.loop.unroll_and_jam.disable"'; \
// RUN: has 'vectorize' 'llvm.loop.vectorize.enable", i1 true'; \
// RUN: has 'vectorize(width: 8)' 'llvm.loop.vectorize.width", i32 8'; \
// RUN: has 'vectorize(scalable)' 'llvm.loop.vectorize.scalable.enable", i1 true'; \
// RUN: has 'vectorize(predicate)' 'llvm.loop.vectorize.predicate.enable", i1 true'; \
// RUN: has 'vectorize(off)' 'llvm.loop.vectorize.width", i32 1'; \
// RUN: has 'simd' 'llvm.loop.vectorize.enable", i1 true'; \
// RUN: has 'interleave(2)' 'llvm.loop.interleave.count", i32 2'; \
// RUN: has 'distribute(off)' 'llvm.loop.distribute.enable", i1 false'; \
// RUN: has 'licm(off)' 'llvm.licm.disable"'; \
// RUN: has 'pipeline(interval: 5)' 'llvm.loop.pipeline.initiationinterval", i32 5'; \
// RUN: has 'pipeline(off)' 'llvm.loop.pipeline.disable", i1 true'; \
// RUN: has 'ivdep' 'llvm.loop.parallel_accesses"'; \
// RUN: has 'unroll(0)' 'llvm.loop.unroll.disable"'; \
// RUN: has 'unroll(1)' 'llvm.loop.unroll.disable"'

// CHECK: br label %{{.*}}, !llvm.loop ![[LOOP:[0-9]+]]
// CHECK: ![[LOOP]] = distinct !{![[LOOP]], !
// CHECK: !{!"[[PROPERTY]]
func.func @fill(%a: memref<?xindex>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    hint.loop %i [CLAUSE]
    memref.store %i, %a[%i] : memref<?xindex>
  }
  return
}
