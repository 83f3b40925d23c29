// With -fopenmp, `omp simd` keeps OpenMP's meaning, and OpenMP stands beside OpenACC.

// RUN: for level in 0 2; do \
// RUN:   pragmata-cc -O$level -fopenmp %s -o %t; test "$(%t)" = '42 8 6 256 97920'; \
// RUN: done
// RUN: pragmata-cc -O2 -fopenmp -c %s --report 2>&1 | FileCheck %s

#include <stdio.h>

enum { N = 256 };
static int a[N], b[N][N];

int main(int count, char **words) {
  int t = 42, pair[2] = {7, 8}, k = 0;
  // CHECK: #pragma omp simd private(t, pair)
  // CHECK: ivdep
#pragma omp simd private(t, pair)
  for (int i = 0; i < N; i++) {
    t = pair[0] = pair[1] = i;
    a[i] = t + pair[count];
  }
  // CHECK: adjusted: #pragma omp simd linear(k : 2)
#pragma omp simd linear(k : 2)
  for (int i = 0; i < 4; i++)
    a[i] = k;
  int bins[2] = {0, 0};
#pragma omp simd
  for (int i = 0; i < N; i++) {
#pragma omp ordered simd
    bins[a[i] % 2]++;
  }

#pragma omp parallel for num_threads(3)
  // CHECK: refused: #pragma unroll 2
  // CHECK: the loop belongs to an OpenMP directive
#pragma unroll 2
  for (int i = 0; i < N; i++)
    // CHECK: applied: #pragma omp simd
#pragma omp simd
    for (int j = 0; j < N; j++)
      b[i][j] = a[j] + i;

  long sum = 0;
#pragma acc parallel loop num_gangs(3) reduction(+ : sum)
  for (int i = 0; i < N; i++)
    sum += b[i][i];
  printf("%d %d %d %d %ld\n", t, pair[1], a[3], bins[0], sum);
}
