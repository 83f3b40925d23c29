// Solves Laplace's equation by Jacobi sweeps, on a square with one hot edge.
//
// RUN: same-as-clang %s
// RUN: cp -r %S example && make -C example -j 2 && example/laplace | FileCheck %s
// RUN: CC=pragmata-cc CXX=pragmata-c++ cmake -S %S -B build -DOpenACC_{C,CXX}_FLAGS=-fopenacc
// RUN: cmake --build build && build/laplace | FileCheck %s && build/particles
// CHECK: temperature in the middle: 25
//
// DEVICE: pragmata-cc -O2 --offload=vulkan,opencl,cuda %s -o %t -lm
// DEVICE: %t 15 | diff - <(ACC_DEVICE_TYPE=host %t 15)

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

// Returns the greatest change.
static double sweep(int n, double *next, const double *u) {
  double change = 0;
#pragma acc parallel loop gang reduction(max : change)
  for (int i = 1; i < n - 1; i++)
#pragma acc loop vector reduction(max : change)
    for (int j = 1; j < n - 1; j++) {
      next[i * n + j] = 0.25 * (u[(i - 1) * n + j] + u[(i + 1) * n + j] +
                                u[i * n + j - 1] + u[i * n + j + 1]);
      change = fmax(change, fabs(next[i * n + j] - u[i * n + j]));
    }
  return change;
}

int main(int count, char **arguments) {
  const int n = count > 1 ? (int)strtol(arguments[1], NULL, 10) : 101;
  double *both =
      n < 3 || n > 30000 ? NULL : calloc((size_t)n * n, 2 * sizeof(double));
  if (!both) {
    puts("usage: laplace [POINTS], with 3 to 30000 points on a side");
    return 2;
  }
  double *u = both, *next = both + (size_t)n * n;
  for (int j = 0; j < n; j++)
    u[j] = next[j] = 100;

  int sweeps = 2;
#pragma acc data copy(both[0 : (size_t)2 * n * n])
  for (; sweep(n, next, u) + sweep(n, u, next) > 1e-5; sweeps += 2)
    ;
  printf("sweeps: %d\ntemperature in the middle: %.0f\n", sweeps,
         u[n / 2 * n + n / 2]);
  free(both);
}
