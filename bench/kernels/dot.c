void kernel(long given, double *restrict out, const double *restrict a,
            const double *restrict b) {
  const long n = N;
  double sum = 0.0;
#ifdef _OPENACC
#pragma acc parallel loop gang vector reduction(+ : sum)
#else
#pragma omp parallel for simd reduction(+ : sum)
#endif
  for (long i = 0; i < n; i++)
    sum += a[i] * b[i];
  out[0] = sum;
}
