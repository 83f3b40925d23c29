// A shared scalar in which a callee returns a value.

// RUN: on-any-threads %s | FileCheck %s
// RUN: cp %s %t.cpp && on-any-threads %t.cpp | FileCheck %s
// RUN: pragmata-cc -O2 -w -c --report %s -o %t.o 2>&1 | FileCheck %s --check-prefix=ROW
// RUN: pragmata-cc -O2 -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=WARN

#include <stdio.h>

enum { N = 100000 };
static int out[N], global;

__attribute__((noinline)) static void set(int *to, int value) { *to = value; }
__attribute__((noinline)) static int get(const int *from) { return *from; }
static int get_inline(int *from) { return *from; }
__attribute__((noinline)) static void count(int *counter) {
#pragma acc atomic
  ++*counter;
}

static void print(int scalar) {
  long sum = 0;
  for (int i = 0; i < N; i++)
    sum += out[i];
  printf("%ld %d\n", sum, scalar);
}

static void shared(void) {
  int t = 0;
  // WARN: :[[@LINE+3]]:1: warning: this loop runs in order, since the call at line [[@LINE+5]] may write 't', which all iterations share [independent-race]
  // ROW: :[[@LINE+2]]:1: adjusted:
  // ROW: may write 't'
#pragma acc kernels loop independent
  for (int i = 0; i < N; i++) {
    set(&t, i);
    out[i] = t;
  }
  // CHECK: 4999950000 99999
  print(t);

  // ROW: :[[@LINE+2]]:1: adjusted:
  // ROW: may write 'global'
#pragma acc parallel loop copy(global)
  for (int i = 0; i < N; i++) {
    set(&global, 2 * i);
    out[i] = global;
  }
  // CHECK: 9999900000 199998
  print(global);

#pragma acc kernels
  {
    int inner;
    // ROW: :[[@LINE+2]]:1: adjusted:
    // ROW: may write 'inner'
#pragma acc loop independent
    for (int i = 0; i < N; i++) {
      set(&inner, i);
      out[i] -= inner;
    }
  }
  // CHECK: 4999950000 0
  print(0);
}

static void not_shared(void) {
  int t = 3;
  // ROW: :[[@LINE+1]]:1: applied:
#pragma acc kernels loop independent private(t)
  for (int i = 0; i < N; i++) {
    set(&t, i);
    out[i] = t;
  }
  // ROW: :[[@LINE+1]]:1: applied:
#pragma acc parallel loop
  for (int i = 0; i < N; i++) {
    set(&t, i);
    out[i] += t;
  }
  // CHECK: 9999900000 3
  print(t);
}

static void safely_shared(void) {
  int t = 3, calls = 0;
  // ROW: :[[@LINE+1]]:1: applied:
#pragma acc kernels loop independent
  for (int i = 0; i < N; i++) {
    count(&calls);
    out[i] = get(&t) + t;
  }
  // CHECK: 600000 100000
  print(calls);

  // ROW: :[[@LINE+1]]:1: applied:
#pragma acc kernels loop independent
  for (int i = 0; i < N; i++)
    set(&out[i], get_inline(&t) * t);
  // CHECK: 900000 3
  print(t);
}

int main(void) {
  shared();
  not_shared();
  safely_shared();
}
