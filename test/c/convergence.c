// Lanes leave a loop as each converges, and all of them at once when the steps run out.

// RUN: same-as-clang %s -ffp-contract=off
// RUN: pragmata explain %s | FileCheck %s

#include <stdio.h>

#define N 45
static double roots[N];
static int steps[N];

#define NEWTON(NAME, CONDITION)                                                                    \
  __attribute__((noinline)) static void NAME(int limit) {                                          \
    _Pragma("acc parallel loop gang vector") for (int i = 0; i < N; i++) {                         \
      double square = i * i * i + 1, x = square;                                                   \
      int step = 0;                                                                                \
      for (; CONDITION; step++)                                                                    \
        x = (x + square / x) / 2;                                                                  \
      roots[i] = x, steps[i] = step;                                                               \
    }                                                                                              \
  }
#define IS_FAR (x * x - square > 1e-3)

// CHECK-COUNT-5: vector: vectorized
NEWTON(limit_last, IS_FAR && step < limit)
NEWTON(limit_first, step < limit && IS_FAR)
NEWTON(eager, (step < limit) & IS_FAR)
// Here the limit differs between the lanes, or is a least number of steps.
NEWTON(own_limit, IS_FAR && step < limit + i % 3)
NEWTON(either, IS_FAR || step < limit)

int main(void) {
  void (*const all[])(int) = {limit_last, limit_first, eager, own_limit, either};
  for (int which = 0; which < 5; which++)
    for (int limit = 0; limit < 15; limit += 7) {
      all[which](limit);
      for (int i = 0; i < N; i++)
        printf("%d %a\n", steps[i], roots[i]);
    }
}
