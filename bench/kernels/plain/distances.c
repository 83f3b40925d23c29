// The distances between all pairs of rows.

#include "plain.h"

void kernel(long n, MATRIX(d), MATRIX(p)) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++)
    for (long j = i + 1; j < n; j++) {
      double sum = 0;
      for (long k = 0; k < n; k++)
        sum += (p[i][k] - p[j][k]) * (p[i][k] - p[j][k]);
      d[i][j] = sqrt(sum);
    }
}
