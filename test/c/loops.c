// Each way to write a counted loop gets gangs, and runs the iterations that C says.

// RUN: same-as-clang %s
// RUN: pragmata explain %s | FileCheck %s

#include <limits.h>
#include <stddef.h>
#include <stdio.h>

static long seen[400];

static void show(void) {
  long sum = 0;
  for (int at = 0; at < 400; at++) {
    sum = (sum * 31 + seen[at]) % 1000003;
    seen[at] = 0;
  }
  printf("%ld\n", sum);
}

typedef struct {
  int count, step;
} Range;

__attribute__((noinline)) static void forms(int n, int step, const Range *range) {
  // CHECK-COUNT-11: gang: the gangs share the iterations
#pragma acc parallel loop gang
  for (int i = -3; i <= n; i += 3)
    seen[i + 3] += i;
  show();
#pragma acc parallel loop gang
  for (int i = n; i >= -2; i -= step)
    seen[i + 2] += i;
  show();
#pragma acc parallel loop gang
  for (size_t i = n; i > 0; i--)
    seen[i] += 1;
  show();
#pragma acc parallel loop gang
  for (unsigned i = 4294967000U; i < 4294967000U + n; i++)
    seen[i - 4294967000U] += i % 7;
  show();
  // With n = 0 it starts above its bound.
#pragma acc parallel loop gang
  for (size_t i = (size_t)n - 1; i < 300; i++)
    seen[i] += 2;
  show();
#pragma acc parallel loop gang
  for (long *at = seen + 5; at != seen + 5 + n; ++at)
    *at += 3;
  show();
#pragma acc parallel loop gang
  for (long *at = seen; at < seen + n; at += 2)
    *at += 4;
  show();
#pragma acc parallel loop gang
  for (unsigned char i = 100; i < 100 + n; i++)
    seen[i] += i;
  show();
#pragma acc parallel loop gang
  for (int i = 0; i < range->count; i += range->step)
    seen[i] += 5;
  show();
#pragma acc parallel loop gang
  for (long long i = 9000000000; n + 9000000000 > i; i++)
    seen[i - 9000000000] += 6;
  show();
  // A second counter follows from the first.
  int other = 7;
#pragma acc parallel loop gang
  for (int i = 0; i < n; i++) {
    seen[other] += i;
    other += 2;
  }
  show();
}

// A loop whose body moves its counter has no trip count.
__attribute__((noinline)) static void uncounted(int n) {
  // CHECK: one gang, since one of its loops runs in order
  // CHECK-SAME: the number of iterations is not known when the loop starts
#pragma acc parallel loop gang num_gangs(3)
  for (int i = 0; i < n; i++) {
    seen[i] += 1;
    i += i % 3;
  }
  show();
}

// Counters that wrap around, or that start far beyond their bounds.
__attribute__((noinline)) static void extremes(int n, long least, long most) {
#pragma unroll 2
  for (unsigned char i = 250; i != n; i++)
    seen[i] += 1;
  long up, down;
#pragma unroll 2
  for (up = most; up <= least; up++)
    seen[0] += 1;
#pragma unroll 2
  for (down = least; down > most; down--)
    seen[1] += 1;
  __int128 wide = (__int128)1 << 70;
#pragma omp simd
  for (int i = 0; i < n; i++)
    wide += (__int128)most * 5;
  seen[2] += (up == most) + (down == least) + (long)(wide >> 60);
  show();
}

__attribute__((noinline)) static void nests(int n) {
  // CHECK: collapse: covers 2 loops
#pragma acc parallel loop collapse(2)
  for (int i = 9; i > 0; i--)
    for (unsigned j = 0; j < n / 4U; j++)
      seen[i * 40 + j] += i - (int)j;
  show();
  // CHECK: collapse: it applies to 1 loop
#pragma acc parallel loop collapse(2)
  for (int i = 0; i < 10; i++)
    for (int j = i; j < n / 4; j++)
      seen[i * 40 + j] += i + j;
  show();
  // CHECK: collapse: it applies to 1 loop
#pragma acc parallel loop collapse(force : 2)
  for (int i = 0; i < 10; i++) {
    seen[i * 40 + 39] += 1;
    for (int j = 0; j < n / 4; j++)
      seen[i * 40 + j] += i * j;
  }
  show();
  // CHECK: applied: #pragma acc parallel loop tile(4, *)
#pragma acc parallel loop tile(4, *)
  for (int i = 0; i < 10; i++)
    for (int j = 0; j < n / 4; j++)
      seen[i * 40 + j] += i ^ j;
  show();
}

int main(void) {
  for (int n = 0; n < 150; n = n * 5 + 1) {
    const Range range = {n, 3};
    forms(n, 1 + n % 4, &range);
    uncounted(n);
    extremes(n, LONG_MIN + n, LONG_MAX - n);
    nests(n);
  }
}
