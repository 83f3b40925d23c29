// Solves L X = B, column by column.

#include "plain.h"

void kernel(long n, MATRIX(x), MATRIX(l), MATRIX(b)) {
#pragma pragmata loop auto
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++) {
      double rest = b[i][j];
      for (long k = 0; k < i; k++)
        rest -= l[i][k] * x[k][j];
      x[i][j] = rest / (l[i][i] + (double)n);
    }
}
