void kernel(long given, double *restrict out, const double *restrict a,
            const double *restrict b) {
  const long n = N;
#ifdef _OPENACC
#pragma acc parallel loop gang vector
#else
#pragma omp parallel for simd
#endif
  for (long i = 0; i < n; i++)
    out[i] = a[i] + 3.0 * b[i];
}
