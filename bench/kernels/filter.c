void kernel(long given, float *restrict out, const float *restrict a,
            const float *restrict b) {
  const long n = N;
#ifdef _OPENACC
#pragma acc parallel loop gang vector
#else
#pragma omp parallel for simd
#endif
  for (long i = 0; i < n; i++) {
    float sum = 0;
    for (long k = 0; k < 64; k++)
      sum += a[i + k] * b[k];
    out[i] = sum;
  }
}
