// Upstream's acc dialect on pointers, with a body of several blocks and clauses by device type.
// RUN: OMP_NUM_THREADS=3 pragmata run %s | FileCheck %s
// RUN: pragmata-opt %s --oacc-import | FileCheck %s --check-prefix=FORM
// RUN: not pragmata build %s --target spirv-opencl -o %t 2>&1 | grep "error: this llvm.cond_br cannot be compiled for a device"

acc.reduction.recipe @add : !llvm.ptr reduction_operator <add> init {
^bb0(%original: !llvm.ptr):
  %one = llvm.mlir.constant(1 : i64) : i64
  %zero = llvm.mlir.constant(0.0 : f64) : f64
  %copy = llvm.alloca %one x f64 : (i64) -> !llvm.ptr
  llvm.store %zero, %copy : f64, !llvm.ptr
  acc.yield %copy : !llvm.ptr
} combiner {
^bb0(%into: !llvm.ptr, %from: !llvm.ptr):
  %a = llvm.load %into : !llvm.ptr -> f64
  %b = llvm.load %from : !llvm.ptr -> f64
  %c = llvm.fadd %a, %b : f64
  llvm.store %c, %into : f64, !llvm.ptr
  acc.yield %into : !llvm.ptr
}

// 100 MB, which must not go on a stack.
acc.private.recipe @huge : !llvm.ptr init {
^bb0(%original: !llvm.ptr):
  %one = llvm.mlir.constant(1 : i64) : i64
  %copy = llvm.alloca %one x !llvm.array<12500000 x f64> : (i64) -> !llvm.ptr
  acc.yield %copy : !llvm.ptr
}

llvm.mlir.global internal @work() : !llvm.array<12500000 x f64>

func.func @main() {
  %one = llvm.mlir.constant(1 : i64) : i64
  %any = llvm.mlir.constant(-1 : i64) : i64
  %two = llvm.mlir.constant(2 : i64) : i64
  %zero = llvm.mlir.constant(0.0 : f64) : f64
  %first = arith.constant 9223372036854775798 : i64
  %last = arith.constant 9223372036854775807 : i64
  %sum = llvm.alloca %one x f64 : (i64) -> !llvm.ptr
  %work = llvm.mlir.addressof @work : !llvm.ptr
  llvm.store %zero, %sum : f64, !llvm.ptr
  acc.parallel {
    %s = acc.reduction varPtr(%sum : !llvm.ptr) varType(f64) recipe(@add) -> !llvm.ptr
    %w = acc.private varPtr(%work : !llvm.ptr) varType(!llvm.array<12500000 x f64>) recipe(@huge) -> !llvm.ptr
    // FORM: independent, gang(static: *), private({{.*}}), reduction(add: {{.*}}), device_type(nvidia), tile(2)]
    // FORM: pointees = [!llvm.array<12500000 x f64>, f64]
    acc.loop gang({static = %any : i64}) private(%w : !llvm.ptr) tile({%two : i64} [#acc.device_type<nvidia>]) reduction(%s : !llvm.ptr)
        control(%i : i64) = (%first : i64) to (%last : i64) step (%one : i64) {
      %k = llvm.sub %i, %first : i64
      %real = llvm.sitofp %k : i64 to f64
      %at = llvm.getelementptr %w[%k] : (!llvm.ptr, i64) -> !llvm.ptr, f64
      llvm.store %real, %at : f64, !llvm.ptr
      %odd = llvm.trunc %k : i64 to i1
      llvm.cond_br %odd, ^add, ^done
    ^add:
      %x = llvm.load %at : !llvm.ptr -> f64
      %old = llvm.load %s : !llvm.ptr -> f64
      %new = llvm.fadd %old, %x : f64
      llvm.store %new, %s : f64, !llvm.ptr
      llvm.br ^done
    ^done:
      acc.yield
    } attributes {inclusiveUpperbound = array<i1: true>, independent = [#acc.device_type<none>]}
    acc.yield
  }
  // The loop ends at the greatest i64, and adds 1, 3, 5, 7 and 9.
  // CHECK: {{^}}25{{$}}
  %total = llvm.load %sum : !llvm.ptr -> f64
  vector.print %total : f64
  return
}
