// Ten steps of an electromagnetic field on a staggered grid.

#include "plain.h"

void kernel(long n, MATRIX(h), MATRIX(across), MATRIX(down), MATRIX(start)) {
  copy(n * n, h[0], start[0]);
  copy(n * n, across[0], start[0]);
  copy(n * n, down[0], start[0]);
#pragma pragmata loop auto
  for (long t = 0; t < 10; t++) {
    for (long i = 1; i < n; i++)
      for (long j = 0; j < n; j++)
        down[i][j] -= 0.4 * (h[i][j] - h[i - 1][j]);
    for (long i = 0; i < n; i++)
      for (long j = 1; j < n; j++)
        across[i][j] -= 0.4 * (h[i][j] - h[i][j - 1]);
    for (long i = 0; i < n - 1; i++)
      for (long j = 0; j < n - 1; j++)
        h[i][j] -= 0.6 * (across[i][j + 1] - across[i][j] + down[i + 1][j] -
                          down[i][j]);
  }
}
