// Each loop pragma becomes hints, which are checked as any others are.

// RUN: same-as-clang %s
// RUN: pragmata explain %s --cpu x86-64-v3 | FileCheck %s

#include <stdio.h>

enum { N = 67, COPIES = 3 };
#define TWICE (1 + 1)
static float a[N][N], b[N][N], c[N][N];

#define ROW for (int j = 0; j < n; j++) x[j] += y[j]
#define KERNEL __attribute__((noinline)) void

KERNEL single(int n, float *x, const float *y) {
  // CHECK: unroll(3): unrolled by 3
#pragma unroll COPIES
  ROW;
  // CHECK: unroll(2): unrolled by 2
#pragma GCC unroll TWICE
  ROW;
  // CHECK: applied: #pragma nounroll
#pragma nounroll
  ROW;
  // CHECK: applied: #pragma GCC novector
#pragma GCC novector
  ROW;
  // CHECK: ivdep: every access is marked independent
#pragma GCC ivdep
  ROW;
  // Clang vectorizes first, whatever the order of its pragmas.
  // CHECK: unroll(2): unrolled by 2
  // CHECK: vectorize(width: 4): vectorized with 4 lanes, interleaved by 2
#pragma unroll 2
#pragma clang loop vectorize(enable) vectorize_width(4) interleave_count(2)
  ROW;
  // CHECK: refused: #pragma clang loop vectorize(disable)
  // CHECK: it conflicts with '#pragma omp simd'
#pragma omp simd
#pragma clang loop vectorize(disable)
  ROW;
  // CHECK: unroll(full): unrolled
#pragma omp unroll full
  for (int j = 0; j < 5; j++)
    x[j] += 1;
  // CHECK: unroll(2): unrolled by 2
  int left = n;
#pragma unroll(2)
  while (left > 0 && x[left - 1] >= 0)
    x[--left] += 1;
}

KERNEL sums(int n, const float *y) {
  float sum = 0, strict = 0, spare[2];
  // CHECK: reassociate: {{.*}} vectorized with 8 lanes
#pragma omp simd reduction(+ : sum) simdlen(8)
  for (int j = 0; j < n; j++)
    sum += y[j];
  // CHECK: refused: #pragma clang loop vectorize(enable)
#pragma clang loop vectorize(enable)
  for (int j = 0; j < n; j++)
    strict += y[j] / 3;
  // All iterations use the one array, so nothing is promised.
  // CHECK: #pragma omp simd private(spare)
  // CHECK-NOT: ivdep
#pragma omp simd private(spare)
  for (int j = 0; j < n; j++) {
    spare[0] = spare[1] = y[j];
    c[0][j] += spare[j % 2];
  }
  printf("%a %a\n", sum, strict);
}

static float seen;
KERNEL counts(int n, const float *y) {
  // CHECK: adjusted: #pragma GCC ivdep
  // CHECK: ivdep: not passed on, since the loop reads and writes a scalar in memory
#pragma GCC ivdep
#pragma clang loop vectorize(enable)
  for (int j = 0; j < n; j++)
    if (y[j] > 2)
      seen = seen / 2 + y[j];
  printf("%a\n", seen);
}

KERNEL nests(int n, float *z, const float *x, const float *y) {
  // CHECK: jam(2): jammed by 2
#pragma unroll_and_jam(2)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      z[i * n + j] += x[j];
  // CHECK: refused: #pragma unroll_and_jam(2)
  // CHECK: it would reverse a dependence
#pragma unroll_and_jam(2)
  for (int i = 1; i < n; i++)
    for (int j = 0; j < n - 1; j++)
      z[i * n + j] = z[(i - 1) * n + j + 1];
  // CHECK: applied: #pragma omp tile sizes(8, 16)
#pragma omp tile sizes(8, 16)
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      z[i * n + j] += x[j * n + i];
  // CHECK: applied: #pragma omp interchange
#pragma omp interchange
  for (int j = 0; j < n; j++)
    for (int i = 0; i < n; i++)
      z[i * n + j] += y[i * n + j];
  // CHECK: applied: #pragma pragmata loop split(2, io, ii) on(j)
#pragma pragmata loop split(2, io, ii) on(j) split(8, jo, ji)                  \
    order(jo, io, k, ii, ji) on(jo) pack(y) on(ii) unroll(full) on(ji) vectorize
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        z[i * n + j] += x[i * n + k] * y[k * n + j];
  // CHECK: applied: #pragma pragmata loop auto
  // CHECK: pack
#pragma acc parallel loop
#pragma pragmata loop auto
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = 0; k < n; k++)
        z[i * n + j] += x[i * n + k] * y[j * n + k];
}

int main(void) {
  for (int i = 0; i < N * N; i++) {
    a[i / N][i % N] = (float)(i % 7);
    b[i / N][i % N] = (float)(i % 5);
  }
  single(N, c[1], a[2]);
  sums(N, a[3]);
  counts(N, a[3]);
  nests(N, c[0], a[0], b[0]);
  double sum = 0;
  for (int i = 0; i < N * N; i++)
    sum += c[i / N][i % N] * (i % 11);
  printf("%.0f\n", sum);
}
