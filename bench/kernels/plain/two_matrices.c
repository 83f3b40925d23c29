// y = 2 A x + 3 B x.

#include "plain.h"

void kernel(long n, VECTOR(y), MATRIX(a), MATRIX(b), VECTOR(x)) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    double one = 0, other = 0;
    for (long j = 0; j < n; j++) {
      one += a[i][j] * x[j];
      other += b[i][j] * x[j];
    }
    y[i] = (2 * one) + (3 * other);
  }
}
