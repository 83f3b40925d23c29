// The plain version of a nest is compiled as well as it would be with no directive.
// RUN: pragmata-cc -O2 -march=haswell -fno-math-errno -S -emit-llvm %s -o - | FileCheck %s
// RUN: PRAGMATA_LOG=trace pragmata-cc -O2 -fno-math-errno -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=RAISED

// Most accesses walk the diagonal, but its step is not the length of a row.
// RAISED:      func.func @diagonal
// RAISED:      scf.for %[[I:.*]] =
// RAISED:      scf.for %[[J:.*]] =
// RAISED-NEXT: hint
// RAISED:      memref.store {{.*}}[%[[I]], %[[J]]]
void diagonal(long n, double a[n][n]) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    a[i][i] = a[i][i] * a[i][i] + 1;
#pragma pragmata loop licm(off)
    for (long j = 0; j < n; j++)
      a[i][j] = a[i][i] - a[j][j];
  }
}

// What one iteration stores, the next has in a register.
// CHECK-LABEL: define {{.*}} @recurrence.{{.*}}gang
// CHECK:       phi double
void recurrence(long n, double a[n][n]) {
#pragma acc parallel loop gang
  for (long i = 0; i < n; i++)
    for (long j = 1; j < n; j++)
      a[i][j] += a[i][j - 1] / 3;
}
