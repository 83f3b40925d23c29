void kernel(long given, double *restrict out, const double *restrict a,
            const double *restrict x) {
  const long n = N;
#ifdef _OPENACC
#pragma acc parallel loop gang
#else
#pragma omp parallel for
#endif
  for (long i = 0; i < n; i++) {
    double sum = 0.0;
#ifdef _OPENACC
#pragma acc loop vector reduction(+ : sum)
#else
#pragma omp simd reduction(+ : sum)
#endif
    for (long j = 0; j < n; j++)
      sum += a[i * n + j] * x[j];
    out[i] = sum;
  }
}
