void kernel(long given, double *restrict out, const double *restrict x,
            const double *restrict values, const int *restrict columns,
            const int *restrict starts) {
  const long n = N;
#ifdef _OPENACC
#pragma acc parallel loop gang
#else
#pragma omp parallel for
#endif
  for (long i = 0; i < n; i++) {
    double sum = 0;
#ifdef _OPENACC
#pragma acc loop vector reduction(+ : sum)
#else
#pragma omp simd reduction(+ : sum)
#endif
    for (long k = starts[i]; k < starts[i + 1]; k++)
      sum += values[k] * x[columns[k]];
    out[i] = sum;
  }
}
