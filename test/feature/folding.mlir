// What is certain is folded at every level, and nothing else is.
// RUN: pragmata build %s --cpu haswell -O0 --emit llvm-ir -o - 2>/dev/null | FileCheck %s --check-prefix=MINIMUM --implicit-check-not=supports.avx2
// RUN: pragmata-opt %s --pragmata-to-llvm='cpu=haswell exact' 2>/dev/null | FileCheck %s --check-prefix=EXACT --implicit-check-not=feature.
// RUN: pragmata explain %s --cpu haswell | FileCheck %s --check-prefix=REPORT

func.func private @yes()
func.func private @no()

// MINIMUM-LABEL: @in_baseline(
// MINIMUM-NEXT: call void @yes()
// MINIMUM-NEXT: ret void
func.func @in_baseline() {
  // REPORT: applied: feature.supports "avx2"
  // REPORT: true for this target
  %p = feature.supports "avx2"
  feature.if %p {
    func.call @yes() : () -> ()
  } else {
    affine.for %i = 0 to 9 {
      // REPORT: adjusted: hint.loop [unroll(2)]
      // REPORT: this target never takes its branch
      hint.loop [unroll(2)]
      func.call @no() : () -> ()
    }
  }
  return
}

// MINIMUM-LABEL: @beyond(
// MINIMUM-DAG: call i1 @feature.supports.avx512f()
// MINIMUM-DAG: call i1 @feature.processor_is.haswell()
// EXACT-LABEL: @beyond(
// EXACT-DAG: constant(false)
// EXACT-DAG: constant(true)
func.func @beyond() -> (i1, i1) {
  // REPORT: applied: feature.supports "avx512f"
  // REPORT: tested at run time
  %p = feature.supports "avx512f"
  %q = feature.processor_is "haswell"
  %a = feature.to_i1 %p
  %b = feature.to_i1 %q
  return %a, %b : i1, i1
}

func.func @hidden() -> i1 {
  // REPORT: refused: feature.supports "slow-incdec"
  // REPORT: a running program has no test for 'slow-incdec', so it counts as false
  %p = feature.supports "slow-incdec"
  %a = feature.to_i1 %p
  return %a : i1
}
