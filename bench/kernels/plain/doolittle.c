// LU factorization, row by row.

#include "plain.h"

void kernel(long n, MATRIX(a), MATRIX(start)) {
  dominant(n, a, start);
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < i; j++) {
      for (long k = 0; k < j; k++)
        a[i][j] -= a[i][k] * a[k][j];
      a[i][j] /= a[j][j];
    }
    for (long j = i; j < n; j++)
      for (long k = 0; k < i; k++)
        a[i][j] -= a[i][k] * a[k][j];
  }
}
