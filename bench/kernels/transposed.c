void kernel(long given, float *restrict out, const float *restrict a,
            const float *restrict b) {
  const long n = N;
#pragma pragmata loop auto
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        out[i * n + j] += a[i * n + k] * b[j * n + k];
}
