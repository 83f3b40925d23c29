void kernel(long given, float *restrict out, const float *restrict a,
            const float *restrict b) {
  const long n = N;
#pragma pragmata loop auto
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      for (long r = 0; r < 7; r++)
        for (long s = 0; s < 7; s++)
          out[i * n + j] += a[(i + r) * (n + 6) + j + s] * b[r * 7 + s];
}
