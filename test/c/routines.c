// Calls within constructs, and loops within routines, in this file and in another.

// RUN: pragmata-cc -O2 -DOTHER -c %s -o other.o
// RUN: same-as-clang %s -DWHOLE
// RUN: on-any-threads %s other.o | diff - <(on-any-threads %s -DWHOLE)
// RUN: pragmata explain %s | FileCheck %s --implicit-check-not='never uses'

#include <math.h>
#include <stdio.h>

enum { N = 90 };

#pragma acc routine gang
void bump(int n, double *a);

#if defined OTHER || defined WHOLE
void bump(int n, double *a) {
#pragma acc loop gang
  for (int i = 0; i < n; i++)
    a[i] += 1;
}
#endif

#ifndef OTHER
#pragma acc routine seq
static int factorial(int n) { return n < 2 ? 1 : n * factorial(n - 1); }

#pragma acc routine vector
static double dot(int n, const double *a) {
  double sum = 0;
#pragma acc loop vector reduction(+ : sum)
  for (int i = 0; i < n; i++)
    sum += a[i] * i;
  return sum;
}

// Its loop names no level, but must not be shared among gangs.
static double filled(int n);
#pragma acc routine(filled) worker
static double filled(int n) {
  double own[N];
#pragma acc loop
  for (int i = 0; i < N; i++)
    own[i] = i;
  return own[n] + own[N - 1 - n];
}

static void twice(int n, double *a) {
#pragma acc loop
  for (int i = 0; i < n; i++)
    a[i] *= 2;
}

#pragma acc routine(sqrt) seq

int main(void) {
  static double a[N], b[N];
#pragma acc declare create(a)
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    a[i] = factorial(i % 6) + sqrt(i * i);
#pragma acc parallel loop gang num_gangs(3)
  for (int i = 0; i < N; i++)
    b[i] = dot(i, a);
#pragma acc parallel num_gangs(3)
  {
    const double base = filled(5);
#pragma acc loop gang
    for (int i = 0; i < N; i++)
      b[i] += base;
  }
  // CHECK: applied: #pragma acc parallel num_gangs(4)
#pragma acc parallel num_gangs(4)
  twice(N, b);
  // CHECK: adjusted: #pragma acc parallel num_gangs(5)
  // CHECK: a gang routine that it calls is recursive, external or called indirectly
#pragma acc parallel num_gangs(5)
  bump(N, b);
  twice(N, b);
  printf("%g\n", dot(N, b));
}
#endif
