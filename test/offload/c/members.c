// Members of one struct that come to the device apart, and tests of a number's class.

// RUN: pragmata build %s --offload=vulkan,opencl,cuda -o %t
// DEVICE: checks-itself %d %s

#include "check.h"

#include <math.h>

typedef struct {
  int x[N], between[10], y[N];
} Pair;

static Pair pair;

static void apart(Pair *p) {
  fill(p->x, 1);
#pragma acc parallel loop copyin(p->x) copyout(p->y)
  for (int i = 0; i < N; i++)
    p->y[i] = 2 * p->x[i];
  CHECK(all(p->y, 2));
  acc_copyin_async(p->x, sizeof p->x, 1);
#pragma acc enter data copyin(p->y[0 : N]) wait(1)
  fill(p->x, 0);
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    pair.y[i] += 3 * pair.x[i];
#pragma acc exit data delete (p->x) copyout(p->y)
  CHECK(all(p->y, 5));
}

static void increase(Pair *p, int at) { p->y[at] += p->x[at]; }

// The subscripts have no bounds that the host could know.
static void implicit(Pair *p, const int *order) {
  fill(p->x, 1), fill(p->y, 2);
#pragma acc enter data copyin(p->x, order[0 : N])
  fill(p->x, 0);
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    p->y[order[i]] += p->x[order[i]];
  CHECK(all(p->y, 3));
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    pair.y[i] += 1;
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    increase(p, i);
  CHECK(all(p->y, 5) && all(p->x, 0) && !acc_is_present(p->y, sizeof p->y));
#pragma acc exit data copyout(p->x)
  CHECK(all(p->x, 1));

  acc_copyin(p->x, sizeof p->x);
  acc_copyin(p->y, sizeof p->y);
#pragma acc parallel loop
  for (int i = 0; i < N; i++)
    p->y[order[i]] += 2;
#pragma acc exit data delete (p->x, order[0 : N]) copyout(p->y)
  CHECK(all(p->y, 7));
}

// The hint needs an alias check between the private array and `x`.
static void hinted(int *x) {
  int bins[4] = {0};
  fill(x, 1);
#pragma acc serial loop copy(x[0 : N]) reduction(+ : bins[0 : 4])
#pragma clang loop distribute(enable)
  for (int i = 0; i < N; i++) {
    bins[i % 4] += 1;
    x[i] += 1;
  }
  CHECK(all(x, 2) && bins[3] == N / 4);
}

static int classOf(double x) {
  return !!isnan(x) + 2 * !!isinf(x) + 4 * !!isfinite(x) + 8 * !!isnormal(x) + 16 * __builtin_isfpclass(x, 0x20);
}

static void classes(void) {
  double x[] = {NAN, -INFINITY, -2.75, -0.0, 0, 1.5, INFINITY}, whole[7], rest[7], own;
  int said[7];
#pragma acc parallel loop
  for (int i = 0; i < 7; i++) {
    said[i] = classOf(x[i]);
    rest[i] = modf(x[i], &whole[i]);
  }
  for (int i = 0; i < 7; i++)
    CHECK(said[i] == classOf(x[i]) && (i == 0 || (rest[i] == modf(x[i], &own) && whole[i] == own)));
}

int main(void) {
  apart(&pair);
  int order[N];
  for (int i = 0; i < N; i++)
    order[i] = N - 1 - i;
  implicit(&pair, order);
  hinted(order);
  classes();
  puts("ok");
}
