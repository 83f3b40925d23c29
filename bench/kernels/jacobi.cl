kernel void jacobi(long n, global double *restrict out,
                   global const double *restrict u,
                   global const double *restrict f) {
  long j = (long)get_global_id(0) + 1, i = (long)get_global_id(1) + 1;
  if (i < n - 1 && j < n - 1)
    out[i * n + j] =
        0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] + u[i * n + j - 1] +
                u[i * n + j + 1] + f[i * n + j]);
}
