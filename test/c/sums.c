// With no `num_gangs`, a floating-point sum has the same bits on any number of threads.
// RUN: pragmata-cc -O2 -march=native --report %s -o %t -lm 2>&1 | FileCheck %s
// RUN: export OMP_WAIT_POLICY=passive; OMP_NUM_THREADS=1 %t > %t.first && \
// RUN: for threads in 2 3 7 16; do OMP_NUM_THREADS=$threads %t | diff %t.first - || exit 1; done

#include <math.h>
#include <stdio.h>

__attribute__((noinline)) static float term(long i) { return 1 / sqrtf(i + 1.0F); }

int main(void) {
  for (long n = 3; n < 4000000; n = (n * 11) + 1) {
    float sum = 0, called = 0, rows = 0, product = 1;
    // CHECK: [[@LINE+2]]:1: applied
    // CHECK: as many gangs as its work is worth
#pragma acc parallel loop gang vector reduction(+ : sum) reduction(* : product)
    for (long i = 0; i < n; i++) {
      sum += 1 / (i + 1.0F);
      product *= 1 + (1 / (i + 999.0F));
    }
#pragma acc parallel reduction(+ : called)
#pragma acc loop gang reduction(+ : called)
    for (long i = 0; i < n; i++)
      called += term(i);
#pragma acc kernels loop independent reduction(+ : rows)
    for (long i = 0; i < 5; i++)
      for (long j = 0; j < n; j++)
        rows += 1 / (i + j + 1.0F);

    struct { float up, down; } pair = {0, 0};
#pragma acc parallel loop reduction(+ : pair)
    for (long i = 0; i < n; i++) {
      pair.up += 1 / (i + 1.0F);
      pair.down -= 3 / (i + 2.0F);
    }

    // Integers add up to the same in any order.
    long count = 0;
    // CHECK: [[@LINE+2]]:1: applied
    // CHECK: a gang for each thread
#pragma acc parallel loop gang reduction(+ : count)
    for (long i = 0; i < n; i++)
      count += i % 3;
    printf("%a %a %a %a %a %ld\n", pair.down, sum, product, called, rows, count);
  }
}
