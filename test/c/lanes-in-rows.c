// Lanes that go down a row need no gather or scatter, and sums across rows need them only once.
// RUN: same-as-clang %s -ffp-contract=off
// RUN: pragmata-cc -O2 -march=skylake-avx512 --strict -S -emit-llvm %s -o - | FileCheck %s

#include <stdio.h>

#define APART __attribute__((noinline)) void

// CHECK-LABEL: define {{.*}} @downwards(
// CHECK-NOT:   @llvm.masked.{{gather|scatter}}
// CHECK:       @llvm.masked.store
// CHECK-NOT:   @llvm.masked.{{gather|scatter}}
APART downwards(long n, double *restrict x, double (*restrict a)[n]) {
#pragma pragmata loop vectorize
  for (long j = n - 1; j >= 0; j--)
    for (long k = 0; k < n; k++)
      x[j] += a[k][j] / 3;
}

// The loop over k carries the sums.
// CHECK-LABEL: define {{.*}} @across(
// CHECK:       phi <{{[0-9]+}} x double>
APART across(long n, double (*restrict c)[n], double (*restrict a)[n]) {
#pragma pragmata loop vectorize
  for (long i = 0; i < n; i++)
    for (long k = 0; k < n; k++)
      c[i][1] += a[k][i] / 3;
}

int main(void) {
  for (long n = 2; n < 80; n += 11) {
    double x[n], a[n][n], c[n][n], sum = 0;
    for (long at = 0; at < n * n; at++)
      a[at / n][at % n] = c[at % n][at / n] = x[at % n] = 1.0 / (at % 13 + 2);
    downwards(n, x, a);
    across(n, c, a);
    for (long i = 0; i < n; i++)
      sum = sum / 2 + x[i] + c[i][1];
    printf("%a\n", sum);
  }
}
