// A tridiagonal solve along each row.

#include "plain.h"

void kernel(long n, MATRIX(x), MATRIX(factor), MATRIX(diagonal),
            MATRIX(right)) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    factor[i][0] = 0;
    x[i][0] = right[i][0];
    for (long j = 1; j < n; j++) {
      factor[i][j] = 1 / (3 + diagonal[i][j] - factor[i][j - 1]);
      x[i][j] = (right[i][j] + x[i][j - 1]) * factor[i][j];
    }
    for (long j = n - 2; j >= 0; j--)
      x[i][j] += factor[i][j] * x[i][j + 1];
  }
}
