// Loads and stores with cache policies.

// RUN: on-any-threads %s | FileCheck %s
// RUN: cp %s %t.cpp && on-any-threads %t.cpp | FileCheck %s
// RUN: pragmata explain %s | FileCheck %s --check-prefix=REPORT
// RUN: pragmata-cc -O2 -S %s -o - | FileCheck %s --check-prefix=CODE

#include <pragmata.h>
#include <stdio.h>

// CODE: prefetcht1
// CODE: movnt
void copy(int n, int *to, const int *from) {
  // REPORT: applied: pragmata_prefetch(level(1, cached))
  pragmata_prefetch(from, level(1, cached));
#pragma acc parallel loop
  for (int i = 0; i < n; i++) {
    // REPORT: applied: pragmata_load(level(0, cached))
    const int value = pragmata_load(from + i, level(0, cached));
    // REPORT: applied: pragmata_store(level(0, streaming), level(1, streaming))
    pragmata_store(&to[i], value + 1, level(0, streaming), level(1, streaming));
  }
  // REPORT: refused: pragmata_store(level(0, write_through))
  pragmata_store(to, 7, level(0, write_through));
}

int main(void) {
  int from[100], to[100];
  for (int i = 0; i < 100; i++)
    from[i] = i;
  copy(100, to, from);
  // CHECK: 7 100
  printf("%d %d\n", to[0], to[99]);
}
