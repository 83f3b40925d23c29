// Questions about the processor fold or dispatch, and their guards allow intrinsics.

// RUN: for level in 0 2; do \
// RUN:   pragmata-cc -O$level %s -o %t; \
// RUN:   qemu-x86_64 -cpu Nehalem %t | FileCheck %s --check-prefix=OLD; \
// RUN:   qemu-x86_64 -cpu Haswell %t 2>/dev/null | FileCheck %s --check-prefix=NEW; \
// RUN: done
// RUN: pragmata explain %s --cpu x86-64 | FileCheck %s --check-prefix=TESTED
// RUN: pragmata explain %s --cpu haswell | FileCheck %s --check-prefix=FOLDED
// RUN: not pragmata-cc -O2 -c %s -DUNGUARDED 2>&1 | FileCheck %s --check-prefix=UNGUARDED

#include <immintrin.h>
#include <pragmata.h>
#include <stdio.h>

__attribute__((noinline)) static const char *twice(int *a) {
  // TESTED: applied: __builtin_cpu_supports("avx2")
  // TESTED: at run time
  // FOLDED: applied: __builtin_cpu_supports("avx2")
  // FOLDED: true for this target
  if (__builtin_cpu_supports("avx2") && a[0] >= 0) {
    const __m256i all = _mm256_loadu_si256((const __m256i *)a);
    _mm256_storeu_si256((__m256i *)a, _mm256_add_epi32(all, all));
    return "vectors";
  }
#ifdef UNGUARDED
  // UNGUARDED: features.c:[[@LINE+1]]:3: error: '_mm256_zeroupper' needs a feature that no guard around it grants
  _mm256_zeroupper();
#endif
  for (int i = 0; i < 8; i++)
    a[i] *= 2;
  return "scalars";
}

__attribute__((noinline)) static void add(int n, int *a) {
  if (!pragmata_supports("x86-64-v3")) {
    a[0] += 1;
  } else {
    // TESTED: vectorized with 8 lanes
#pragma omp simd
    for (int i = 0; i < n; i++)
      a[i] += 10;
  }
}

int main(int count, char **words) {
  int a[8] = {1, 2, 3, 4, 5, 6, 7, 8};
  const char *way = twice(a);
  add(7 + count, a);
  // OLD: scalars 3 16 0 0 1
  // NEW: vectors 12 26 0 1 1
  printf("%s %d %d %d %d %d\n", way, a[0], a[7], pragmata_supports("sve"),
         pragmata_processor_is("haswell"),
         // TESTED: adjusted: __builtin_cpu_is("intel")
         __builtin_cpu_is("intel"));
}
