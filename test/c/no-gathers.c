// Where gathers are slow, LLVM makes none of the loads of jammed rows, also once the nest is inlined.
// RUN: pragmata-cc --target=x86_64-linux-gnu -O3 -march=znver5 -ffp-contract=off -S %s -o - | FileCheck %s

// CHECK-LABEL: both:
// CHECK-NOT: vgather
// CHECK: .Lfunc_end
void both(long n, double *restrict s, double *restrict q, double (*restrict a)[n], double *restrict p) {
#pragma pragmata loop jam(8)
  for (long i = 0; i < n; i++) {
    q[i] = 0;
    for (long j = 0; j < n; j++) {
      s[j] += p[i] * a[i][j];
      q[i] += a[i][j] * p[j];
    }
  }
}
