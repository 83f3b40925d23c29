// Ten Gauss-Seidel sweeps with a stencil of nine points.

#include "plain.h"

void kernel(long n, MATRIX(a), MATRIX(start)) {
  copy(n * n, a[0], start[0]);
#pragma pragmata loop auto
  for (long t = 0; t < 10; t++)
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < n - 1; j++)
        a[i][j] = (a[i - 1][j - 1] + a[i - 1][j] + a[i - 1][j + 1] +
                   a[i][j - 1] + a[i][j] + a[i][j + 1] + a[i + 1][j - 1] +
                   a[i + 1][j] + a[i + 1][j + 1]) /
                  9;
}
