// Gaussian elimination, with an update of rank one for each pivot.

#include "plain.h"

void kernel(long n, MATRIX(a), MATRIX(start)) {
  dominant(n, a, start);
#pragma pragmata loop auto
  for (long k = 0; k < n; k++)
    for (long i = k + 1; i < n; i++) {
      a[i][k] /= a[k][k];
      for (long j = k + 1; j < n; j++)
        a[i][j] -= a[i][k] * a[k][j];
    }
}
