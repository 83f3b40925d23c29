// y += Aᵀ A x.

#include "plain.h"

void kernel(long n, VECTOR(y), MATRIX(a), VECTOR(x)) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    double sum = 0;
    for (long j = 0; j < n; j++)
      sum += a[i][j] * x[j];
    for (long j = 0; j < n; j++)
      y[j] += a[i][j] * sum;
  }
}
