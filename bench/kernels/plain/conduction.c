// Ten steps of heat conduction in a cube.

#include "plain.h"

void kernel(long n, CUBE(a), CUBE(b), CUBE(start)) {
  copy(n * n * n, a[0][0], start[0][0]);
#pragma pragmata loop auto
  for (long t = 0; t < 10; t++) {
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < n - 1; j++)
        for (long k = 1; k < n - 1; k++)
          b[i][j][k] = (a[i][j][k - 1] + a[i][j][k + 1] + a[i][j - 1][k] +
                        a[i][j + 1][k] + a[i - 1][j][k] + a[i + 1][j][k]) /
                       8;
    for (long i = 1; i < n - 1; i++)
      for (long j = 1; j < n - 1; j++)
        for (long k = 1; k < n - 1; k++)
          a[i][j][k] = (a[i][j][k] / 4) + b[i][j][k];
  }
}
