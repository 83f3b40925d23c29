// Private and firstprivate variables, whose originals keep their values.

// RUN: on-any-threads %s | FileCheck %s
// RUN: cp %s %t.cpp && on-any-threads %t.cpp | FileCheck %s

#include <stdio.h>
#include <stdlib.h>

enum { N = 100 };
static int out[N], global = 7;
typedef struct {
  double v[300];
} Large;

static int total(void) {
  int sum = 0;
  for (int i = 0; i < N; i++)
    sum += out[i];
  return sum;
}

__attribute__((noinline)) static void set(int *to, int value) { *to = value; }

__attribute__((noinline)) static void test(int n) {
  int i = -1, t = 5, *p = out;
#pragma acc parallel loop
  for (i = 0; i < N; i++) {
    t = 2 * i;
    global = t + 1;
    p = out + i;
    *p = global;
  }
  // CHECK: -1 5 7 0 10000
  printf("%d %d %d %d %d\n", i, t, global, (int)(p - out), total());

  // Under `kernels` a scalar is shared, unless a loop makes it private.
  int u = 1;
#pragma acc kernels
  {
    u = 3;
#pragma acc loop independent private(t)
    for (int k = 0; k < N; k++) {
      t = k;
      out[k] = t + u;
    }
  }
  // CHECK: 3 5 5250
  printf("%d %d %d\n", u, t, total());

  // Lanes must not share a temporary whose address a call takes.
#pragma acc parallel loop gang vector
  for (int k = 0; k < N; k++) {
    set(&t, k);
    for (int repeat = 0; repeat < n; repeat++)
      out[k] += t;
  }
  // CHECK: 5 25050
  printf("%d %d\n", t, total());

  int fixed[4] = {1, 2, 3, 4}, sized[n], *heap = (int *)malloc(8 * sizeof(int));
  static Large large;
  for (int k = 0; k < 8; k++)
    sized[k % n] = heap[k] = 9;
#pragma acc parallel loop gang vector private(fixed, sized, heap[2 : n], large)
  for (int k = 0; k < N; k++) {
    for (int e = 0; e < n; e++)
      large.v[e] = heap[2 + e] = sized[e] = fixed[e] = k + e;
    out[k] = fixed[k % n] + sized[1] + heap[3] + (int)large.v[0];
  }
  // CHECK: 1 9 9 0 20150
  printf("%d %d %d %g %d\n", fixed[0], sized[1], heap[3], large.v[0], total());

#pragma acc parallel num_gangs(3) firstprivate(fixed, heap[1 : 3], t)
  {
    fixed[0] += 10;
    heap[1] += t++;
#pragma acc loop gang
    for (int k = 0; k < N; k++)
      out[k] = fixed[0] + heap[1] + t;
  }
  // CHECK: 1 9 5 3100
  printf("%d %d %d %d\n", fixed[0], heap[1], t, total());

  // Bounds and sizes are evaluated ahead of the construct.
#pragma acc parallel num_gangs(n) firstprivate(heap[n - 3 : n]) private(sized[0 : n])
  {
    heap[1] += n;
    sized[0] = heap[1];
#pragma acc loop gang
    for (int k = 0; k < N; k++)
      out[k] = sized[0];
  }
  int started = 0;
#pragma acc parallel num_gangs(n + 1) reduction(+ : started) if (n > 1)
  started += n;
  // CHECK: 9 9 1300 20
  printf("%d %d %d %d\n", heap[1], sized[0], total(), started);

  __attribute__((aligned(256))) double wide[32];
#pragma acc parallel loop num_gangs(3) private(wide)
  for (int k = 0; k < N; k++) {
    set(&out[k], (int)((size_t)wide % 256));
  }
  // CHECK: {{^}}0{{$}}
  printf("%d\n", total());

  // One that is read before it is written starts from the original's value.
#pragma acc parallel loop private(t)
  for (int k = 0; k < N; k++) {
    t += k;
    out[k] = t;
  }
  // CHECK: 5 5450
  printf("%d %d\n", t, total());

  // A scalar in a data clause is shared.
  int where = -1;
#pragma acc parallel loop copy(where)
  for (int k = 0; k < N; k++)
    if (out[k] == 50)
      where = k;
  // CHECK: 45
  printf("%d\n", where);

  // Each gang runs the code outside gang loops.
  int gangs = 0;
#pragma acc parallel num_gangs(6) reduction(+ : gangs)
  gangs += 1;
  // CHECK: 6
  printf("%d\n", gangs);
  free(heap);
}

int main(void) { test(4); }
