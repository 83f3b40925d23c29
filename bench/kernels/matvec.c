void kernel(long given, double *restrict out, const double *restrict a,
            const double *restrict x) {
  const long n = N;
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double sum = 0.0;
#pragma omp simd reduction(+ : sum)
    for (long j = 0; j < n; j++)
      sum += a[i * n + j] * x[j];
    out[i] = sum;
  }
}
