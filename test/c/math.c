// A function of the C library that is raised to a `math` operation ends as a call again.

// RUN: on-any-threads %s | FileCheck %s
// RUN: pragmata-cc -O2 -fapprox-func %s -lm -o %t && %t | FileCheck %s

#include <math.h>
#include <stdio.h>

enum { N = 100 };

int main(void) {
  static float narrow[N];
  static double wide[N];
#pragma acc parallel loop gang vector
  for (int i = 0; i < N; i++) {
    narrow[i] = erff(0.01F * (float)i);
    wide[i] = erf(0.01 * i);
  }
  // CHECK: 0.5205 0.5205
  printf("%.4f %.4f\n", narrow[50], wide[50]);
}
