// `auto` and `jam` on nests that are triangular, have several inner loops, or carry a recurrence.
// RUN: same-as-clang %s -ffp-contract=off
// RUN: pragmata-cc -O2 -march=haswell -ffp-contract=off --report -w -c %s -o %t.o 2>&1 | FileCheck %s

#include <stdio.h>

#define APART __attribute__((noinline)) static void

APART solve(long n, double x[n], double l[n][n]) {
// CHECK: regions.c:[[@LINE+1]]:1: applied
#pragma pragmata loop jam(4)
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < i; j++)
      x[i] -= l[i][j] * x[j];
    x[i] /= l[i][i] + n;
  }
}

// Each row begins with the unknown that the row before has just found.
APART solve_from_the_diagonal(long n, double x[n], double l[n][n]) {
// CHECK: regions.c:[[@LINE+3]]:1: refused
// CHECK-NEXT: | #pragma
// CHECK-NEXT: reverse a dependence
#pragma pragmata loop jam(4)
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < i; j++)
      x[i] -= l[i][j] * x[i - 1 - j];
    x[i] /= l[i][i] + n;
  }
}

// CHECK: the loop at line [[@LINE+6]]: scheduled as if{{.*}}, if it is large enough
// CHECK-NEXT: #pragma pragmata loop on(j) jam(
// CHECK: the loop at line [[@LINE+9]]: scheduled as if
APART factor(long n, double a[n][n]) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < i; j++) {
      for (long k = 0; k < j; k++)
        a[i][j] -= a[i][k] * a[k][j];
      a[i][j] /= a[j][j] + n;
    }
    for (long j = i; j < n; j++)
      for (long k = 0; k < i; k++)
        a[i][j] -= a[i][k] * a[k][j];
  }
}

// CHECK: distributed into 2 loops
// CHECK-COUNT-2: #pragma pragmata loop order(
APART two_products(long n, double c[n][n], double d[n][n], double a[n][n]) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        c[i][j] += a[i][k] * a[k][j];
    for (long j = 0; j < n; j++)
      for (long k = 0; k < n; k++)
        d[i][j] += c[i][k] * a[k][j];
  }
}

// The two inner loops must stay together.
APART entangled(long n, double x[n], double a[n][n], double b[n][n]) {
#pragma pragmata loop auto
  for (long i = 0; i < n - 1; i++) {
    for (long j = 0; j <= i; j++)
      a[j + 1][j] -= x[j] / 64;
    for (long j = 0; j < n; j++)
      x[j] -= b[i + 1][i] * b[i][i] / 64;
    a[i][i] -= x[i] * b[i][i];
  }
}

// The rows are independent, and the inner loop runs down.
// CHECK: #pragma pragmata loop on(i) {{jam|vectorize}}
APART sweep(long n, double a[n][n]) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++)
    for (long j = n - 2; j >= 0; j--)
      a[i][j] += a[i][j + 1] / 3;
}

APART one_vector(long n, double x[n], double a[n][n]) {
// CHECK: regions.c:[[@LINE+3]]:1: applied
// CHECK-NEXT: | #pragma
// CHECK-NEXT: interleaved by 1
#pragma pragmata loop vectorize, interleave(1)
  for (long j = 0; j < n; j++)
    for (long i = 0; i < n; i++)
      x[j] += a[i][j];
}

// CHECK: split around the iteration that writes what all of them read
APART paths(long n, double d[n][n]) {
#pragma pragmata loop auto
  for (long k = 0; k < n; k++)
    for (long i = 0; i < n; i++)
      for (long j = 0; j < n; j++)
        d[i][j] = (d[i][j] + d[i][k] + d[k][j]) / 3;
}

// The recurrence would remain.
// CHECK-NOT: split around
APART paths_in_order(long n, double d[n]) {
#pragma pragmata loop auto
  for (long k = 0; k < n; k++)
    for (long j = 1; j < n; j++)
      d[j] = (d[j - 1] + d[k]) / 3;
}

// The pack of `a` holds its products with `alpha`.
// CHECK: on(i_o) pack(
APART scaled(long n, double alpha, double c[n][n], double a[n][n], double b[n][n]) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++)
    for (long k = 0; k < n; k++)
      for (long j = 0; j < n; j++)
        c[i][j] += alpha * a[i][k] * b[k][j];
}

// CHECK: on(j) skew(2)
// CHECK-NEXT: on(i) jam(
APART wavefront(long n, double a[n][n]) {
#pragma pragmata loop auto
  for (long i = 1; i < n; i++)
    for (long j = 1; j < n - 1; j++)
      a[i][j] = (a[i][j - 1] + a[i - 1][j + 1]) / 3;
}

// CHECK: each with these hints apart from its diagonal
// CHECK: pack(a)
APART rank_update(long n, double c[n][n], double a[n][n]) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++)
    for (long j = 0; j <= i; j++) {
      for (long k = 0; k < n; k++)
        c[i][j] += a[i][k] * a[j][k];
      if (i != j)
        c[j][i] = c[i][j];
    }
}

// Each column needs the next one of the row above.
// CHECK-NOT: apart from its diagonal
APART rank_update_in_order(long n, double c[n][n], double a[n][n]) {
#pragma pragmata loop auto
  for (long i = 1; i < n; i++)
    for (long j = 0; j < i; j++)
      for (long k = 0; k < n; k++)
        c[i][j] += a[i][k] * a[j][k] * c[i - 1][j + 1] / 64;
}

int main(void) {
  for (long n = 3; n < 70; n += 21) {
    double all[3][n][n], x[n], sum = 0;
    for (long at = 0; at < 3 * n * n; at++)
      all[at / n / n][at / n % n][at % n] = x[at % n] = 1.0 / (at % 13 + 2);
    solve(n, x, all[0]);
    solve_from_the_diagonal(n, x, all[0]);
    factor(n, all[0]);
    two_products(n, all[1], all[2], all[0]);
    entangled(n, x, all[2], all[0]);
    sweep(n, all[2]);
    paths(n, all[2]);
    scaled(n, 0.3, all[2], all[0], all[1]);
    wavefront(n, all[2]);
    rank_update_in_order(n, all[2], all[0]);
    rank_update(n, all[2], all[0]);
    one_vector(n, x, all[2]);
    paths_in_order(n, x);
    for (long i = 0; i < n; i++)
      sum = sum / 2 + x[i];
    printf("%a\n", sum);
  }
}
