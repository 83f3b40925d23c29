// The lower triangle of C = C / 2 + A Bᵀ + B Aᵀ.

#include "plain.h"

void kernel(long n, MATRIX(c), MATRIX(a), MATRIX(b)) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++)
    for (long j = 0; j <= i; j++) {
      double sum = c[i][j] / 2;
      for (long k = 0; k < n; k++)
        sum += (a[i][k] * b[j][k]) + (b[i][k] * a[j][k]);
      c[i][j] = sum;
    }
}
