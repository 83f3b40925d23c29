// Floyd and Warshall's shortest paths.

#include "plain.h"

void kernel(long n, MATRIX(d), MATRIX(start)) {
  copy(n * n, d[0], start[0]);
#pragma pragmata loop auto
  for (long k = 0; k < n; k++)
    for (long i = 0; i < n; i++)
      for (long j = 0; j < n; j++)
        d[i][j] = d[i][j] < d[i][k] + d[k][j] ? d[i][j] : d[i][k] + d[k][j];
}
