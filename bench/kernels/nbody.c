#include <math.h>

void kernel(long given, float *restrict out, const float *restrict a) {
  const long n = N;
  const float *x = a, *y = a + n, *z = a + 2 * n, *mass = a + 3 * n;
#ifdef _OPENACC
#pragma acc parallel loop gang vector
#else
#pragma omp parallel for simd
#endif
  for (long i = 0; i < n; i++) {
    float sum = 0;
    for (long k = 0; k < n; k++) {
      float dx = x[k] - x[i], dy = y[k] - y[i], dz = z[k] - z[i];
      sum += mass[k] / sqrtf(0.01F + dx * dx + dy * dy + dz * dz);
    }
    out[i] = sum;
  }
}
