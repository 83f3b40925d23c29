void kernel(long given, float *restrict out, const float *restrict a,
            const float *restrict b) {
  const long n = N;
#pragma pragmata loop auto
  for (long p = 0; p < n; p++)
    for (long i = 0; i < n; i++)
      for (long j = 0; j < n; j++)
        for (long k = 0; k < n; k++)
          out[(p * n + i) * n + j] +=
              a[(p * n + i) * n + k] * b[(p * n + k) * n + j];
}
