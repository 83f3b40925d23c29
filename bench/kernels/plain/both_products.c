// s += Aᵀ r and q = A p, in one pass.

#include "plain.h"

void kernel(long n, VECTOR(s), VECTOR(q), MATRIX(a), VECTOR(p), VECTOR(r)) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    q[i] = 0;
    for (long j = 0; j < n; j++) {
      s[j] += r[i] * a[i][j];
      q[i] += a[i][j] * p[j];
    }
  }
}
