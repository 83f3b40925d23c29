// Dynamic time warping of two series.

#include "plain.h"

void kernel(long n, MATRIX(cost), VECTOR(x), VECTOR(y)) {
#pragma pragmata loop auto
  for (long i = 1; i < n; i++)
    for (long j = 1; j < n; j++) {
      double best = cost[i - 1][j - 1] < cost[i - 1][j] ? cost[i - 1][j - 1]
                                                        : cost[i - 1][j];
      best = best < cost[i][j - 1] ? best : cost[i][j - 1];
      cost[i][j] = best + fabs(x[i] - y[j]);
    }
}
