void kernel(long given, double *restrict out, const double *restrict x,
            const double *restrict values, const int *restrict columns,
            const int *restrict starts) {
  const long n = N;
#pragma omp parallel for
  for (long i = 0; i < n; i++) {
    double sum = 0;
#pragma omp simd reduction(+ : sum)
    for (long k = starts[i]; k < starts[i + 1]; k++)
      sum += values[k] * x[columns[k]];
    out[i] = sum;
  }
}
