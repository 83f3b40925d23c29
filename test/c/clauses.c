// Each clause under each compute construct, in C and in C++.

// RUN: for construct in parallel serial kernels; do for language in c c++; do \
// RUN:   cp %s %t.$language; same-as-clang %t.$language -DCONSTRUCT=$construct -DIS_$construct; \
// RUN: done; done
// RUN: pragmata explain %s -DCONSTRUCT=parallel -DIS_parallel --strict

#include <stdio.h>

#define TEXT(...) _Pragma(#__VA_ARGS__)
#define ACC(...) TEXT(acc __VA_ARGS__)

enum { N = 61 };
static int a[N][N], b[N][N];

static void show(const char *clauses, long more) {
  for (int i = 0; i < N; i++)
    for (int j = 0; j < N; j++)
      more = (more * 7 + a[i][j]) % 1000003;
  printf("%s: %ld\n", clauses, more);
}

#define NEST                                                                   \
  for (int i = 0; i < n; i++)                                                  \
    for (int j = 0; j < n; j++) {                                              \
      t = b[i][j] + first;                                                     \
      a[i][j] += t;                                                            \
    }

// On a combined construct, and then on the construct or on the loop apart.
#define ON_CONSTRUCT(...)                                                      \
  ACC(CONSTRUCT loop __VA_ARGS__) NEST;                                        \
  ACC(CONSTRUCT __VA_ARGS__) { ACC(loop) NEST }                                \
  show(#__VA_ARGS__, 0)
#define ON_LOOP(...)                                                           \
  ACC(CONSTRUCT loop __VA_ARGS__) NEST;                                        \
  ACC(CONSTRUCT) { ACC(loop __VA_ARGS__) NEST }                                \
  show(#__VA_ARGS__, 0)

__attribute__((noinline)) static void test(int n, int count) {
  int t, first = count, *p = &a[0][0];
  ON_LOOP(gang);
  ON_LOOP(gang(static : 3));
  ON_LOOP(gang(static : count));
  ON_LOOP(gang(static : *));
  ON_LOOP(worker);
  ON_LOOP(vector);
  ON_LOOP(gang worker vector);
  ON_LOOP(seq);
  ON_LOOP(auto);
  ON_LOOP(independent);
  ON_LOOP(independent collapse(2));
  ON_LOOP(independent tile(8, 5));
  ON_LOOP(private(t));
  ON_LOOP(device_type(nvidia) vector device_type(host) gang);
  ON_LOOP(dtype(*) seq);
  ON_CONSTRUCT(if (count > 2));
  ON_CONSTRUCT(self(count > 2));
  ON_CONSTRUCT(async(count) wait(1));
  ON_CONSTRUCT(default(present));
  ON_CONSTRUCT(default(none) copy(a, t) copyin(b[0 : n][0 : n], n, first));
  ON_CONSTRUCT(present(a) no_create(b) deviceptr(p));
  ON_CONSTRUCT(copyout(zero : a) create(b) attach(p));
#ifndef IS_serial
  ON_CONSTRUCT(num_gangs(5));
  ON_CONSTRUCT(num_gangs(count) num_workers(count) vector_length(count));
  ON_CONSTRUCT(vector_length(32) device_type(multicore) num_gangs(2));
#endif
#ifdef IS_kernels
  ON_LOOP(independent gang(num : count) worker(2) vector(length : 4));
#else
  ON_CONSTRUCT(firstprivate(first, b));
  ON_CONSTRUCT(private(t));
#endif
#ifdef IS_parallel
#pragma acc parallel num_gangs(2, count)
#pragma acc loop gang(dim : 2)
  for (int i = 0; i < n; i++)
#pragma acc loop gang(dim : 1)
    for (int j = 0; j < n; j++)
      a[i][j] += i - j;
#pragma acc parallel loop worker num_gangs(1) num_workers(count)
  NEST
#endif
  long sum = 3;
  ACC(CONSTRUCT loop reduction(+ : sum))
  for (int i = 0; i < n; i++)
    sum += a[i][i];
  ACC(CONSTRUCT) {
    ACC(loop independent reduction(+ : sum))
    for (int i = 0; i < n; i++)
      ACC(loop vector reduction(+ : sum))
      for (int j = 0; j < n; j++)
        sum += a[i][j];
  }
#pragma acc wait
  show("reduction", sum);
}

int main(void) {
  for (int i = 0; i < N * N; i++)
    b[i / N][i % N] = i % 17;
  test(N, 3);
  test(1, 2);
}
