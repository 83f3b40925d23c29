// QR factorization by the modified Gram-Schmidt method.

#include "plain.h"

void kernel(long n, MATRIX(r), MATRIX(q), MATRIX(a), MATRIX(start)) {
  dominant(n, a, start);
#pragma pragmata loop auto
  for (long k = 0; k < n; k++) {
    double square = 0;
    for (long i = 0; i < n; i++)
      square += a[i][k] * a[i][k];
    r[k][k] = sqrt(square);
    for (long i = 0; i < n; i++)
      q[i][k] = a[i][k] / r[k][k];
    for (long j = k + 1; j < n; j++) {
      r[k][j] = 0;
      for (long i = 0; i < n; i++)
        r[k][j] += q[i][k] * a[i][j];
      for (long i = 0; i < n; i++)
        a[i][j] -= q[i][k] * r[k][j];
    }
  }
}
