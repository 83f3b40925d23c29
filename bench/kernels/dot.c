void kernel(long n, double *restrict out, const double *restrict a,
            const double *restrict b) {
  double sum = 0.0;
#pragma omp parallel for simd reduction(+ : sum)
  for (long i = 0; i < n; i++)
    sum += a[i] * b[i];
  out[0] = sum;
}
