// C = C / 2 + A B, from the lower triangle of a symmetric A.

#include "plain.h"

void kernel(long n, MATRIX(c), MATRIX(a), MATRIX(b)) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++) {
      double sum = 0;
      for (long k = 0; k < i; k++) {
        c[k][j] += a[i][k] * b[i][j];
        sum += a[i][k] * b[k][j];
      }
      c[i][j] = (c[i][j] / 2) + (a[i][i] * b[i][j]) + sum;
    }
}
