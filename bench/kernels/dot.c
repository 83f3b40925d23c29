void kernel(long given, double *restrict out, const double *restrict a,
            const double *restrict b) {
  const long n = N;
  double sum = 0.0;
#pragma omp parallel for simd reduction(+ : sum)
  for (long i = 0; i < n; i++)
    sum += a[i] * b[i];
  out[0] = sum;
}
