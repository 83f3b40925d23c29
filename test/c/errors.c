// Bad directives get located errors in the user's terms, and no output.

// RUN: for case in 1 2 3 4 5 6 7 8 9 10; do \
// RUN:   not pragmata-cc -O2 -c %s -DCASE=$case -o %t 2>&1 | FileCheck %s --check-prefix=E$case; \
// RUN:   test ! -e %t; \
// RUN: done

#include <pragmata.h>

void f(int n, float *a, float **rows) {
#if CASE == 1
  // E1: errors.c:[[@LINE+1]]:1: error: unknown clause 'vectorise'; did you mean 'vectorize'?
#pragma pragmata loop vectorise
#elif CASE == 2
  // E2: errors.c:[[@LINE+1]]:1: error: 'unroll_count' is unknown here, or has the wrong arguments
#pragma clang loop unroll_count(full)
#elif CASE == 3
  // E3: errors.c:[[@LINE+2]]:3: error: expected a for, while, or do-while loop to follow '#pragma unroll'
#pragma unroll
  n++;
#elif CASE == 4
  // E4: errors.c:[[@LINE+1]]:1: error: 'j' is not the counter of a loop in this nest
#pragma pragmata loop order(j, i)
#elif CASE == 5
  // E5: errors.c:[[@LINE+1]]:{{.*}}: error: {{.*}}constant expression
#pragma unroll n
#elif CASE == 6
  // E6: errors.c:{{.*}}: error: 'n' is in no data clause, which default(none) requires
#pragma acc parallel loop default(none) copy(a[0 : 9])
#elif CASE == 7
  // E7: errors.c:[[@LINE+1]]:{{.*}}: error: 'rows[0:2][0:2]' cannot be made private, since its rows are not contiguous
#pragma acc parallel loop private(rows[0 : 2][0 : 2])
#elif CASE == 8
  // E8: errors.c:[[@LINE+1]]:{{.*}}: error: no target has the feature 'avx3'
  n += pragmata_supports("avx3");
#elif CASE == 9
  // E9: errors.c:[[@LINE+1]]:{{.*}}: error: {{.*}}'streamin'
  pragmata_store(a, 1, level(0, streamin));
#elif CASE == 10
  // E10: errors.c:[[@LINE+1]]:{{.*}}: error: this clause lacks its ')'
#pragma pragmata loop unroll(2
#endif
  for (int i = 0; i < n; i++)
    a[i] = 0;
}
