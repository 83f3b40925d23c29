// `--auto` chooses threads and schedules for nests with no directive.
// RUN: clang -w -ffp-contract=off %s -o %t.plain && %t.plain > %t.expected
// RUN: on-any-threads %s --auto -ffp-contract=off | diff %t.expected -
// RUN: pragmata-cc -O2 -march=haswell --auto --strict --report -c %s -o %t.o 2>&1 | FileCheck %s

#include <stdio.h>

#define APART __attribute__((noinline)) static void

// CHECK: automatic.c:[[@LINE+4]]:3: applied: --auto
// CHECK: line [[@LINE+4]]: each gang takes a slice of it
// CHECK: #pragma pragmata loop order(
APART product(int n, double b[n][n], double a[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      for (int k = i + 1; k < n; k++)
        b[i][j] += a[k][i] * b[k][j] / n;
}

// Each column needs the next, so a slice would need its neighbour.
// CHECK: automatic.c:[[@LINE+3]]:3: applied: --auto
// CHECK-NOT: slice
APART shifted(int n, double b[n][n], double a[n][n]) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n - 1; j++)
      for (int k = i + 1; k < n; k++)
        b[i][j] += a[k][i] * b[k][j + 1] / n;
}

// CHECK: automatic.c:[[@LINE+3]]:3: applied: --auto
// CHECK: the steps at line [[@LINE+2]]: one team of threads runs them all
APART relax(int n, double a[n][n], double b[n][n]) {
  for (int t = 0; t < 50; t++) {
    a[n - 1][1] = a[1][1] + t;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        b[i][j] = (a[i - 1][j] + a[i + 1][j] + a[i][j + 1]) / 3;
    for (int i = 1; i < n - 1; i++)
      for (int j = 1; j < n - 1; j++)
        a[i][j] = (b[i - 1][j] + b[i + 1][j] + b[i][j - 1]) / 3;
  }
}

// A loop that prints is not taken, and no sum is reordered.
// CHECK-NOT: automatic.c:[[@LINE+4]]:3:
// CHECK: automatic.c:[[@LINE+5]]:5: applied: --auto
// CHECK: runs in order, since another order may change the floating-point 'sum'
APART show(int n, double a[n][n]) {
  for (int i = 0; i < n; i += 7) {
    double sum = 0;
    for (int j = 0; j < n; j++)
      sum += a[i][j];
    printf("%a\n", sum);
  }
}

int main(void) {
  static double pool[2][150 * 150];
  for (int n = 6; n <= 150; n += 48) {
    for (int at = 0; at < n * n; at++) {
      pool[0][at] = at % 17 / 19.0;
      pool[1][at] = at % 13 / 23.0;
    }
    void *a = pool[0], *b = pool[1];
    product(n, a, b);
    product(n, b, b);
    shifted(n, a, b);
    relax(n, a, b);
    relax(n, a, a);
    show(n, a);
    show(n, b);
  }
}
