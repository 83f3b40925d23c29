// A tensor times a matrix along its last mode, through one row of scratch.

#include "plain.h"

void kernel(long n, CUBE(out), VECTOR(row), CUBE(a), MATRIX(m)) {
#pragma pragmata loop auto
  for (long p = 0; p < n; p++)
    for (long q = 0; q < n; q++) {
      for (long j = 0; j < n; j++) {
        row[j] = 0;
        for (long k = 0; k < n; k++)
          row[j] += a[p][q][k] * m[k][j];
      }
      for (long j = 0; j < n; j++)
        out[p][q][j] = row[j];
    }
}
