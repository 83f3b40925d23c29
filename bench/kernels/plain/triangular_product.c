// B = Aᵀ B in place, where A is unit lower triangular.

#include "plain.h"

void kernel(long n, MATRIX(b), MATRIX(a), MATRIX(start)) {
  copy(n * n, b[0], start[0]);
#pragma pragmata loop auto
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      for (long k = i + 1; k < n; k++)
        b[i][j] += a[k][i] * b[k][j];
      b[i][j] *= 1.5;
    }
}
