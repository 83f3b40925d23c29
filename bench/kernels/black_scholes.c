// The peers' leave to approximate is to call glibc's vector functions.
#pragma omp declare simd notinbranch
__attribute__((const)) float logf(float);
#pragma omp declare simd notinbranch
__attribute__((const)) float expf(float);
#pragma omp declare simd notinbranch
__attribute__((const)) float erff(float);

static float normal(float x) { return 0.5F + 0.5F * erff(x * 0.70710678F); }

void kernel(long given, float *restrict out, const float *restrict a,
            const float *restrict b) {
  const long n = N;
#ifdef _OPENACC
#pragma acc parallel loop gang vector
#else
#pragma omp parallel for simd
#endif
  for (long i = 0; i < n; i++) {
    float spot = a[i] + 1, time = b[i] + 0.5F,
          spread = 0.5F * __builtin_sqrtf(time);
    float d1 = (logf(spot) + 0.175F * time) / spread;
    out[i] = spot * normal(d1) - expf(-0.05F * time) * normal(d1 - spread);
  }
}
