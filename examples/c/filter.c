void filter(int n, float *restrict out, const float *a, const float *b) {
#pragma acc parallel loop gang vector
  for (int i = 0; i < n; i++)
    for (int k = 0; k < 64; k++)
      out[i] += a[i + k] * b[k];
}

// The loop that the README shows.
// RUN: pragmata explain %s --cpu x86-64-v3 | FileCheck %s
// CHECK: filter.c:2:1: applied: #pragma acc parallel loop gang vector
// CHECK: vector: vectorized with 8 lanes, interleaved by 4
