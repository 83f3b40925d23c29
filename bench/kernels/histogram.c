void kernel(long given, int *restrict out, const float *restrict a) {
  const long n = N;
#ifdef _OPENACC
#pragma acc parallel loop gang reduction(+ : out[ : 256])
#else
#pragma omp parallel for reduction(+ : out[ : 256])
#endif
  for (long i = 0; i < n; i++)
    out[(int)(a[i] * 255)]++;
}
