void kernel(long given, double *restrict out, const double *restrict u,
            const double *restrict f) {
  const long n = N;
#ifdef _OPENACC
#pragma acc parallel loop gang
#else
#pragma omp parallel for
#endif
  for (long i = 1; i < n - 1; i++) {
#ifdef _OPENACC
#pragma acc loop vector
#else
#pragma omp simd
#endif
    for (long j = 1; j < n - 1; j++)
      out[i * n + j] =
          0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] +
                  u[i * n + j + 1] + f[i * n + j]);
  }
}
