void kernel(long given, double *restrict out, const double *restrict a) {
  const long n = N;
#ifdef _OPENACC
#pragma acc parallel loop gang tile(*, *)
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      out[i * n + j] = a[j * n + i];
#else
  // gcc 12 has no `omp tile`, so the tiles are written out.
#pragma omp parallel for collapse(2)
  for (long top = 0; top < n; top += 32)
    for (long left = 0; left < n; left += 32)
      for (long i = top; i < (top + 32 < n ? top + 32 : n); i++)
        for (long j = left; j < (left + 32 < n ? left + 32 : n); j++)
          out[i * n + j] = a[j * n + i];
#endif
}
