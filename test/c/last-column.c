// `a[i][n - 1]` is in row `i`, and not just ahead of the next. Else the rows of its view would overlap, and the
// test for that would send the nest to its fallback.
// RUN: env PRAGMATA_LOG=trace pragmata-cc -O2 -c %s -o %t.o 2>&1 | FileCheck %s

// CHECK: raised:
// CHECK: func.func @varying
// CHECK-NOT: arith.constant -8
// CHECK: hint.view
void varying(long n, double a[n][n]) {
#pragma pragmata loop jam(2)
  for (long i = 0; i < n; i++) {
    a[i][n - 1] = 1;
    for (long j = 0; j < n - 1; j++)
      a[i][j] += 2;
  }
}

// CHECK: func.func @fixed
// CHECK: hint.view %arg{{.*}} memref<100x100xf64
void fixed(double a[100][100]) {
#pragma pragmata loop jam(2)
  for (long i = 0; i < 100; i++) {
    a[i][99] = 1;
    for (long j = 98; j >= 0; j--)
      a[i][j] += a[i][j + 1];
  }
}
