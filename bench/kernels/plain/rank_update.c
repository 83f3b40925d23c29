// The lower triangle of C = C / 2 + A Aᵀ.

#include "plain.h"

void kernel(long n, MATRIX(c), MATRIX(a)) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    for (long j = 0; j <= i; j++)
      c[i][j] *= 0.5;
    for (long k = 0; k < n; k++)
      for (long j = 0; j <= i; j++)
        c[i][j] += a[i][k] * a[j][k];
  }
}
