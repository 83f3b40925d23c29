// Each operator on each type, and each kind of variable that can be reduced.

// RUN: same-as-clang %s
// RUN: cp %s %t.cpp && same-as-clang %t.cpp
// RUN: pragmata explain %s | FileCheck %s

#include <math.h>
#include <stdbool.h>
#include <stdio.h>

#define TEXT(...) _Pragma(#__VA_ARGS__)

enum { N = 203 };
static int data[N];

#define REDUCE(type, operator, first, update)                                  \
  {                                                                            \
    type r = first;                                                            \
    TEXT(acc parallel loop gang vector num_gangs(5) reduction(operator : r))   \
    for (int i = 0; i < N; i++) {                                              \
      const type x = (type)data[i];                                            \
      update;                                                                  \
    }                                                                          \
    printf(#type " " #operator " %Lg\n", (long double)r);                      \
  }
#define ANY(type)                                                              \
  REDUCE(type, +, 1, r += x)                                                   \
  REDUCE(type, *, 1, r *= x > 97 ? 2 : 1)                                      \
  REDUCE(type, max, 0, r = x > r ? x : r)                                      \
  REDUCE(type, min, 120, if (x < r) r = x)                                     \
  REDUCE(type, &&, 1, r = r && x != 13)                                        \
  REDUCE(type, ||, 0, r = r || x == 13)
#define INTEGER(type)                                                          \
  ANY(type)                                                                    \
  REDUCE(type, &, (type)-1, r &= x | 9)                                        \
  REDUCE(type, |, 0, r |= x)                                                   \
  REDUCE(type, ^, 1, r ^= x)

static double global = 1;

__attribute__((noinline)) static void variables(int n, long *through) {
  long bins[8] = {0}, table[12] = {1};
  int sized[n];
  struct {
    double x, y;
  } pair = {1, 2};
  float most = 0;
  for (int i = 0; i < n; i++)
    sized[i] = i;
#pragma acc parallel loop num_gangs(4) reduction(+ : bins, table, sized, pair) \
    reduction(+ : through[2 : n], global) reduction(max : most)
  for (int i = 0; i < N; i++) {
    bins[data[i] % 8]++;
    table[data[i] % 12] += i;
    sized[data[i] % n] += 2;
    through[2 + i % n] += data[i];
    pair.x += i;
    pair.y -= data[i];
    global += data[i];
    most = fmax(most, data[i]);
  }
#pragma acc parallel loop num_gangs(3) reduction(+ : bins[n])
  for (int i = 0; i < N; i++)
    bins[n] += data[i] + table[0];
  printf("%ld %ld %ld %d %ld %ld %g %g %g %g\n", bins[1], bins[n], table[11],
         sized[n - 1], through[1], through[n + 1], pair.x, pair.y, global, most);

  struct {
    int count;
    double sum;
  } mixed = {0, 0};
  // CHECK: 'mixed' cannot be reduced, since it does not consist of one type of number
#pragma acc parallel loop num_gangs(3) reduction(+ : mixed)
  for (int i = 0; i < N; i++) {
    mixed.count++;
    mixed.sum += data[i];
  }
  printf("%d %g\n", mixed.count, mixed.sum);
}

__attribute__((noinline)) static void inferred(int n) {
  double sum = 1;
  int most = 0, found = 0, mapped = 0;
  // CHECK: a reduction of '{{sum|most|found|mapped}}' by '{{.*}}' is inferred
#pragma acc parallel loop num_gangs(4) copy(mapped)
  for (int i = 0; i < n; i++) {
    sum += data[i];
    if (data[i] > most)
      most = data[i];
    if (data[i] == 13)
      found = 1;
    mapped ^= data[i];
  }
  printf("%g %d %d %d\n", sum, most, found, mapped);

  // A running sum is none.
  int prefix[N], running = 0;
  // CHECK: runs in order, since 'running' passes a value from one iteration to the next
#pragma acc parallel loop num_gangs(4)
  for (int i = 0; i < n; i++) {
    running += data[i];
    prefix[i] = running;
  }
  printf("%d\n", prefix[n - 1]);

  // Nor is a result ready within its construct.
  double norm = 0, scaled[N];
  // CHECK: one gang
#pragma acc parallel num_gangs(4)
  {
#pragma acc loop gang reduction(+ : norm)
    for (int i = 0; i < n; i++)
      norm += data[i];
#pragma acc loop gang
    for (int i = 0; i < n; i++)
      scaled[i] = data[i] / norm;
  }
  printf("%g %g\n", norm, scaled[n - 1]);
}

__attribute__((noinline)) static int far(int x) { return x % 3; }
static long counted, last, row;

__attribute__((noinline)) static void in_memory(int n, long *through, long *never) {
  // CHECK: a reduction by 'add' of the variable at line [[@LINE+4]] is inferred
#pragma acc kernels loop independent num_gangs(4)
  for (int i = 0; i < 900 * n; i++)
    if (far(i))
      counted += i;
  // CHECK: runs in order, since iterations update one element at line [[@LINE+4]]
#pragma acc parallel loop num_gangs(4)
  for (int i = 0; i < 900 * n; i++)
    if (far(i))
      *through += i;
#pragma acc parallel loop num_gangs(4)
  for (int i = 0; i < n; i++)
    if (never)
      *never += i;

  // Elements outside a section stay shared.
  long bins[8] = {0, 0, 0, 0, 0, 5};
#pragma acc parallel loop num_gangs(4) reduction(+ : bins[0 : 2])
  for (int i = 0; i < n; i++)
    bins[i % 2] += bins[5];
#pragma acc parallel loop num_gangs(4) reduction(+ : bins[0 : 2], bins[6 : 2])
  for (int i = 0; i < n; i++)
    bins[i % 2 * 6 + 1] += 1;

  // Sums of constants and of complex numbers are sums too.
  int steps = 0, at = 0;
  double _Complex wave = 1;
#pragma acc parallel loop num_gangs(4)
  for (int i = 0; i < n; i++) {
    steps += 2;
    wave += data[at++];
  }

  // CHECK: applied: #pragma acc kernels loop independent
  // CHECK: the gangs share the iterations
#pragma acc kernels loop independent
  for (int i = 0; i < n; i++) {
    data[i]++;
    for (row = 0; row < 3; row++) {
      last = i * row;
      data[i] += (int)last % 2;
    }
  }
  printf("%ld %ld %ld %ld %d %d %g %ld %ld\n", counted, *through, bins[1], bins[7], steps, at,
         __real__ wave, last, row);
}

int main(void) {
  for (int i = 0; i < N; i++)
    data[i] = 1 + i * 37 % 99;
  INTEGER(bool)
  INTEGER(unsigned char)
  INTEGER(short)
  INTEGER(unsigned)
  INTEGER(long)
  ANY(float)
  ANY(double)
  ANY(long double)
  long through[12] = {5, 6, 7};
  variables(5, through);
  inferred(N);
  in_memory(N, through, 0);
}
