// Loads that slide along a row are spliced from registers. The sizes leave ragged groups of taps and ragged
// vectors.

// RUN: same-as-clang %s
// RUN: pragmata-cc -O2 -march=x86-64-v4 -S %s -o - | FileCheck %s

#include <stdio.h>
#include <stdlib.h>

#define KERNEL __attribute__((noinline)) void

// CHECK-LABEL: {{^}}forward:
// CHECK: valignd $15
KERNEL forward(int n, int taps, float *restrict out, const float *a, const float *b) {
#pragma pragmata loop vectorize(width: 16) interleave(4)
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int k = 0; k < taps; k++)
      sum = sum / 2 + a[i + k] * b[k];
    out[i] = sum;
  }
}

// CHECK-LABEL: {{^}}both_ways:
// CHECK: valignq $7
KERNEL both_ways(int n, int taps, double *restrict out, const double *a) {
#pragma pragmata loop vectorize(width: 8) interleave(3)
  for (int i = taps; i < n; i++) {
    double sum = 0;
    for (int k = 1; k < taps; k++)
      sum += a[i - k] * a[i + k];
    out[i] = sum;
  }
}

// The window would move two elements at a time.
// CHECK-LABEL: {{^}}dilated:
// CHECK-NOT: valign
KERNEL dilated(int n, int taps, float *restrict out, const float *a, const float *b) {
#pragma pragmata loop vectorize(width: 16) interleave(4)
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int k = 0; k < taps / 2; k++)
      sum += a[i + 2 * k] * b[k];
    out[i] = sum;
  }
}

// The row changes from one tap to the next.
KERNEL diagonal(int n, int taps, float *restrict out, float a[][300]) {
#pragma pragmata loop vectorize(width: 16) interleave(4)
  for (int i = 0; i < n; i++) {
    float sum = 0;
    for (int k = 0; k < taps; k++)
      sum += a[k][i + k];
    out[i] = sum;
  }
}

// CHECK-LABEL: {{^}}main:
int main(void) {
  static float grid[50][300];
  for (int i = 0; i < 50 * 300; i++)
    grid[i / 300][i % 300] = i % 89;
  for (int n = 0; n < 250; n += 64)
    for (int taps = 1; taps < 50; taps += 8) {
      int size = n + n % 5, length = size + taps - 1;
      float *a = malloc(length * sizeof *a), narrow[3][250] = {0};
      double *wide = malloc(length * sizeof *wide), out[250] = {0}, sum = 0;
      for (int i = 0; i < length; i++)
        wide[i] = a[i] = i * i % 31;
      forward(size, taps, narrow[0], a, grid[1]);
      dilated(size, taps, narrow[1], a, grid[1]);
      diagonal(size, taps, narrow[2], grid);
      both_ways(size, taps, out, wide);
      for (int i = 0; i < size; i++)
        sum += (i + 1) * (narrow[0][i] + 2.0 * narrow[1][i] + 3.0 * narrow[2][i] + out[i]);
      printf("%a\n", sum);
      free(a), free(wide);
    }
}
