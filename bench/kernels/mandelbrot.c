void kernel(long given, int *restrict out) {
  const long n = N;
  const float pitch = 3 / (float)n;
#ifdef _OPENACC
#pragma acc parallel loop gang
#else
#pragma omp parallel for
#endif
  for (long i = 0; i < n; i++)
#ifdef _OPENACC
#pragma acc loop vector
#else
#pragma omp simd
#endif
    for (long j = 0; j < n; j++) {
      float cy = -1.5F + (float)(int)i * pitch, cx = -2 + (float)(int)j * pitch;
      float x = 0, y = 0;
      int steps = 0;
      for (; x * x + y * y <= 4 && steps < 256; steps++) {
        float next = x * x - y * y + cx;
        y = (x + x) * y + cy;
        x = next;
      }
      out[i * n + j] = steps;
    }
}
