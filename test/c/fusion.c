// `fuse` needs a loop around both loops, within which they share their memrefs.
// RUN: same-as-clang %s
// RUN: pragmata-cc -O2 --report -w -c %s -o %t.o 2>&1 | FileCheck %s

#include <stdio.h>

int main(void) {
  static long a[100], b[100] = {1, 2, 3};
#pragma pragmata loop unroll(off)
  for (int t = 0; t < 9; t++) {
    for (int i = 1; i < 99; i++)
      a[i] = b[i - 1] + b[i + 1];
    // CHECK: [[@LINE+2]]:1: applied
    // CHECK: fused with the loop at line [[@LINE-3]], and delayed by 1
#pragma pragmata loop fuse
    for (int i = 1; i < 99; i++)
      b[i] = a[i] + t;
  }

  // CHECK: [[@LINE+2]]:1: refused
  // CHECK: must stand in a third
#pragma pragmata loop fuse
  for (int i = 0; i < 100; i++)
    printf("%ld\n", b[i]);
}
