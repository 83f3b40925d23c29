// Solves L x = b.

#include "plain.h"

void kernel(long n, VECTOR(x), MATRIX(l), VECTOR(b)) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    x[i] = b[i];
    for (long j = 0; j < i; j++)
      x[i] -= l[i][j] * x[j];
    x[i] /= l[i][i] + (double)n;
  }
}
