// The covariances of the columns of a table.

#include "plain.h"

void kernel(long n, MATRIX(c), VECTOR(mean), MATRIX(centred), MATRIX(table)) {
#pragma pragmata loop auto
  for (long j = 0; j < n; j++) {
    mean[j] = 0;
    for (long i = 0; i < n; i++)
      mean[j] += table[i][j];
    mean[j] /= (double)n;
  }
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      centred[i][j] = table[i][j] - mean[j];
#pragma pragmata loop auto
  for (long i = 0; i < n; i++)
    for (long j = i; j < n; j++) {
      c[i][j] = 0;
      for (long k = 0; k < n; k++)
        c[i][j] += centred[k][i] * centred[k][j];
      c[i][j] /= (double)n;
      c[j][i] = c[i][j];
    }
}
