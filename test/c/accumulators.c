// A promise that iterations are independent says nothing of a reduction's accumulator, wherever a
// hint on an outer loop has moved that.

// RUN: on-any-threads %s | FileCheck %s
// RUN: pragmata-cc -O2 %s -o %t && %t | FileCheck %s
// RUN: pragmata-cc -O2 -c --report %s -o %t.o 2>&1 | FileCheck %s --check-prefix=ROW

#include <stdio.h>

enum { SIDE = 48 };
static int in[SIDE][SIDE];
static long out[SIDE][SIDE], rows[SIDE], bins[4];

#define APART __attribute__((noinline)) static
#define PRAGMA(...) _Pragma(#__VA_ARGS__)

APART int odd(int value) { return value & 1; }

#define UNDER(NAME, ...)                                                       \
  APART long NAME(int m, int n) {                                              \
    long sum = 3;                                                              \
    PRAGMA(acc parallel loop gang reduction(+ : sum))                          \
    PRAGMA(__VA_ARGS__)                                                        \
    for (int i = 0; i < m; i++) {                                              \
      PRAGMA(acc loop vector reduction(+ : sum))                               \
      for (int j = 0; j < n; j++)                                              \
        if (in[i][j] < 5)                                                      \
          sum += j;                                                            \
        else                                                                   \
          out[i][j] = 1;                                                       \
    }                                                                          \
    return sum;                                                                \
  }

UNDER(tiled, omp tile sizes(4, 8))
UNDER(interchanged, omp interchange)
UNDER(jammed, unroll_and_jam(2))
UNDER(distributed, clang loop distribute(enable))
UNDER(scheduled, pragmata loop auto)

APART long with_call(int m, int n) {
  long sum = 3;
#pragma acc parallel loop gang reduction(+ : sum)
#pragma unroll_and_jam(2)
  for (int i = 0; i < m; i++) {
#pragma acc loop vector reduction(+ : sum)
    for (int j = 0; j < n; j++)
      if (odd(in[i][j]))
        sum += j;
  }
  return sum;
}

APART long histogram(int m, int n) {
#pragma acc parallel
#pragma pragmata loop split(2, block, i) on(i) unroll(full)
  for (int row = 0; row < m; row++) {
#pragma acc loop gang vector reduction(+ : bins)
    for (int j = 0; j < n; j++)
      bins[in[row][j] & 3] += j;
  }
  return bins[0] + 2 * bins[1] + 3 * bins[2] + 4 * bins[3];
}

APART long triangle(int m) {
#pragma GCC ivdep
#pragma omp tile sizes(4, 8)
  for (int i = 0; i < m; i++) {
    long sum = 0;
#pragma omp simd reduction(+ : sum)
    for (int j = 0; j < i; j++)
      sum += in[i][j];
    rows[i] = sum;
  }
  return rows[m - 1] + rows[m / 2];
}

// A sum that is updated in every iteration keeps its lanes.
APART long unconditional(int m, int n) {
  long sum = 3;
#pragma acc parallel loop gang reduction(+ : sum)
#pragma omp tile sizes(4, 8)
  for (int i = 0; i < m; i++) {
    // ROW: :[[@LINE+1]]:1: applied: #pragma acc loop vector
#pragma acc loop vector reduction(+ : sum)
    for (int j = 0; j < n; j++)
      sum += in[i][j];
  }
  return sum;
}

int main(int argc, char **argv) {
  const int m = 36 + argc, n = 34 + argc;
  for (int i = 0; i < SIDE; i++)
    for (int j = 0; j < SIDE; j++)
      in[i][j] = (i * 7 + j * j) % 11;
  // CHECK: 10251 10251 10251 10251 10251
  printf("%ld %ld %ld %ld %ld\n", tiled(m, n), interchanged(m, n), jammed(m, n),
         distributed(m, n), scheduled(m, n));
  // CHECK: 9985 51431 271 6405
  printf("%ld %ld %ld %ld\n", with_call(m, n), histogram(m, n), triangle(m),
         unconditional(m, n));
}
