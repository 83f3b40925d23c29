kernel void triad(long n, global double *restrict out,
                  global const double *restrict a,
                  global const double *restrict b) {
  size_t i = get_global_id(0);
  if (i < (size_t)n)
    out[i] = a[i] + 3.0 * b[i];
}
