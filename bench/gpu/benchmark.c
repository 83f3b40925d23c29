// Five kernels as OpenACC's users write them.

#include "harness.h"

static const double *a, *b;
static double *c;
static int side, n;

static void upload(const double *one, const double *other, double *result,
                   int length) {
  a = one, b = other, c = result;
  side = length, n = side * side;
#pragma acc enter data copyin(a[0 : n], b[0 : n]) create(c[0 : n])
}

static void download(void) {
#pragma acc update self(c[0 : n])
}

static void finish(void) {
#pragma acc wait
}

static void triad(void) {
#pragma acc parallel loop default(present)
  for (int i = 0; i < n; i++)
    c[i] = a[i] + (3 * b[i]);
}

static void dot(void) {
  double sum = 0;
#pragma acc parallel loop reduction(+ : sum) default(present)
  for (int i = 0; i < n; i++)
    sum += a[i] * b[i];
#pragma acc serial default(present)
  c[0] = sum;
}

static void stencil(void) {
#pragma acc parallel loop collapse(2) default(present)
  for (int j = 1; j < side - 1; j++)
    for (int i = 1; i < side - 1; i++) {
      int at = (j * side) + i;
      c[at] = (a[at - 1] + a[at + 1] + a[at - side] + a[at + side]) / 4;
    }
}

static void transpose(void) {
#pragma acc parallel loop tile(*, *) default(present)
  for (int j = 0; j < side; j++)
    for (int i = 0; i < side; i++)
      c[(j * side) + i] = a[(i * side) + j];
}

static void launch(void) {
#pragma acc serial default(present)
  c[0] = 1;
}
