void kernel(long given, double *restrict out, const double *restrict a) {
  const long n = N;
#ifdef _OPENACC
#pragma acc parallel loop gang
#else
#pragma omp parallel for
#endif
  for (long i = 1; i < n - 1; i++)
    for (long j = 1; j < n - 1; j++)
#ifdef _OPENACC
#pragma acc loop vector
#else
#pragma omp simd
#endif
      for (long k = 1; k < n - 1; k++) {
        long at = (i * n + j) * n + k;
        out[at] = (a[at - n * n] + a[at + n * n] + a[at - n] + a[at + n] +
                   a[at - 1] + a[at + 1]) *
                  (1.0 / 6);
      }
}
