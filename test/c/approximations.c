// With permission to approximate, each function of `float` runs on a device without `double`.

// RUN: pragmata-cc -O2 -fapprox-func --offload=vulkan %s -o %t -lm && %t
// DEVICE: pragmata-cc -O2 -fapprox-func --offload=%d %s -o %t -lm && %t
// VULKAN: ACC_DEVICE_NUM=0 posing tablet %t

#include <math.h>
#include <stdio.h>

#define EACH(DO) \
  DO(exp, x) DO(exp2, x) DO(expm1, x) DO(log, x) DO(log2, x) DO(log10, x) DO(log1p, x) DO(cbrt, x) \
  DO(sinh, x) DO(cosh, x) DO(tanh, x) DO(asinh, x) DO(acosh, x) DO(atanh, x) DO(erf, x) DO(erfc, x) \
  DO(atan, x) DO(asin, x) DO(acos, x) DO(atan2, x, -2) DO(atan2, 3, x) DO(pow, x, 1.5) DO(pow, -1.25, x) \
  DO(sin, x / 64) DO(cos, x / 64) DO(tan, x / 64)

enum { COUNT = 12 };

int main(void) {
  const float inputs[COUNT] = {-80, -3, -0.9F, -1e-4F, 0, 1e-20F, 0.3F, 0.5F, 1, 1.5F, 7, 88};
  float results[COUNT][32];
#pragma acc parallel loop
  for (int i = 0; i < COUNT; i++) {
    float x = inputs[i], *next = results[i];
#define COMPUTE(name, ...) *next++ = name##f(__VA_ARGS__);
    EACH(COMPUTE)
  }

  int failures = 0;
  for (int i = 0; i < COUNT; i++) {
    double x = inputs[i], exact;
    const float *next = results[i];
#define COMPARE(name, ...) \
  exact = (float)name(__VA_ARGS__); \
  if (*next != exact && !(isnan(exact) && isnan(*next)) && !(fabs(*next - exact) <= 1e-5 * fabs(exact) + 1e-37)) \
    failures += printf(#name " at %g: %g, not %g\n", x, *next, exact); \
  next++;
    EACH(COMPARE)
  }
  return failures > 0;
}
