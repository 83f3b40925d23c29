// Each row of X goes through two matrices.

#include "plain.h"

void kernel(long n, MATRIX(y), MATRIX(hidden), MATRIX(x), MATRIX(first),
            MATRIX(second)) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++) {
      hidden[i][j] = 0;
      for (long k = 0; k < n; k++)
        hidden[i][j] += x[i][k] * first[k][j];
    }
    for (long j = 0; j < n; j++) {
      y[i][j] = 0;
      for (long k = 0; k < n; k++)
        y[i][j] += hidden[i][k] * second[k][j];
    }
  }
}
