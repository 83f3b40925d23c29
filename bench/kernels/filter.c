void kernel(long given, float *restrict out, const float *restrict a,
            const float *restrict b) {
  const long n = N;
#pragma omp parallel for simd
  for (long i = 0; i < n; i++) {
    float sum = 0;
    for (long k = 0; k < 64; k++)
      sum += a[i + k] * b[k];
    out[i] = sum;
  }
}
