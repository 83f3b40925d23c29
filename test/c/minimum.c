// A store of the lesser of its old value and another is no masked store, which is slow on this processor.
// RUN: pragmata-cc -O2 -march=znver3 -S %s -o - | FileCheck %s --implicit-check-not=vmaskmov

// CHECK: vminpd {{.*}}ymm
void lower(double *restrict a, const double *restrict b) {
#pragma pragmata loop vectorize
  for (int i = 0; i < 1024; i++)
    a[i] = a[i] < b[i] ? a[i] : b[i];
}
