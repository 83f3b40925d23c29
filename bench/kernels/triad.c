void kernel(long given, double *restrict out, const double *restrict a,
            const double *restrict b) {
  const long n = N;
#pragma omp parallel for simd
  for (long i = 0; i < n; i++)
    out[i] = a[i] + 3.0 * b[i];
}
