void kernel(long given, int *restrict out, const float *restrict a) {
  const long n = N;
#pragma omp parallel for reduction(+ : out[ : 256])
  for (long i = 0; i < n; i++)
    out[(int)(a[i] * 255)]++;
}
