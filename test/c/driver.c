// `pragmata-cc` stands in for clang.

// Each of these flags gives a program that forks, and prints the same.
// RUN: printf -- '-O2\n-DUNUSED' > flags.rsp
// RUN: for flags in -O0 '-Os -g' '-O2 -fopenmp' '-O2 -flto -fuse-ld=bfd -c' @flags.rsp '-O2 -static' '-O2 -save-temps' \
// RUN:     '-O2 -fsanitize=undefined -fsanitize-trap=all' '-O2 -ffp-model=strict' '-O3 -ffast-math -march=native' \
// RUN:     '-O2 -std=c99 -Wall -Wextra -Werror -pedantic -fopenacc' '-O2 -mtune=znver3:prefer-128-bit'; do \
// RUN:   pragmata-cc $flags %s -o %t --report=rows.json; \
// RUN:   grep -q 'the gangs share' rows.json; \
// RUN:   [[ $flags == *-c ]] || %t | FileCheck %s; \
// RUN: done
// RUN: pragmata-cc -O2 --target=aarch64-linux-gnu %s -o %t && qemu-aarch64 -L /usr/aarch64-linux-gnu %t | FileCheck %s
// CHECK: 4999950000

// Tuning outlasts the inlining of the code under a directive.
// RUN: pragmata-cc -O2 -march=znver3 -mtune=znver3:prefer-128-bit -S -emit-llvm %s -o - | FileCheck %s --check-prefix=TUNED
// TUNED: define {{.*}} @main() {{.*}}#[[MAIN:[0-9]+]]
// TUNED: attributes #[[MAIN]] = {{.*}}+prefer-128-bit

// Steps of their own.
// RUN: pragmata-cc -O2 -MD -fPIC -c %s -o part.o && grep -q stdio.h part.d
// RUN: pragmata-cc -shared part.o -o libpart.so && pragmata-cc -L. -lpart -Wl,-rpath,. -o %t && %t | FileCheck %s
// RUN: pragmata-cc -E %s | pragmata-cc -O2 -x cpp-output - -o %t --strict && %t | FileCheck %s
// RUN: pragmata run %s | FileCheck %s
// RUN: pragmata-cc --version | grep -q 'clang version 22'

// A precompiled header keeps its directives.
// RUN: printf 'static inline void f(int *a) {\n#pragma pragmata loop unroll(2)\nfor (int i = 0; i < a[0]; i++) a[i + 1]++; }' > h.h
// RUN: pragmata-cc -O2 h.h -o h.pch && echo 'void g(int *a) { f(a); }' > user.c
// RUN: pragmata-cc -O2 -include-pch h.pch -c user.c --report 2>&1 | grep 'unrolled by 2'

// A debugger finds the variables, even in a gang's function.
// RUN: pragmata-cc -g -c %s -o %t && llvm-dwarfdump --verify %t && llvm-dwarfdump %t | FileCheck %s --check-prefix=DEBUG
// DEBUG-DAG: DW_AT_name ("sum")
// DEBUG-DAG: DW_AT_name ("term")

// Code with no directive is clang's, and needs no runtime.
// RUN: sed '/^#pragma/d' %s > plain.c && pragmata-cc -O2 -c plain.c -o ours.o && clang -O2 -c plain.c && cmp ours.o plain.o
// RUN: pragmata-cc ours.o -o %t && not grep -q libomp %t

// A refusal is a warning, and an error under --strict.
// RUN: pragmata-cc -O2 -DREFUSED -c %s 2>&1 | FileCheck %s --check-prefix=REFUSED -DLEVEL=warning
// RUN: not pragmata-cc -O2 -DREFUSED -c %s -o no.o --strict 2>&1 | FileCheck %s --check-prefix=REFUSED -DLEVEL=error
// RUN: test ! -e no.o

// RUN: PRAGMATA_CLANG_PREFIX=/nowhere not pragmata-cc %s 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: pragmata-cc: error: C and C++ need clang 22, and there is no /nowhere/bin/clang

// A byte order mark and CRLF change nothing.
// RUN: (printf '\xef\xbb\xbf'; sed 's/$/\r/' %s) > 'saved é.c' && pragmata run 'saved é.c' --strict | FileCheck %s

#include <stdio.h>

enum { N = 100000 };
static double a[N];

int main(void) {
  double sum = 0;
#ifdef _OPENMP
#pragma omp parallel for
#endif
  for (int i = 0; i < N; i++)
    a[i] = i;
#pragma acc parallel loop num_gangs(3) reduction(+ : sum)
  for (int i = 0; i < N; i++) {
    const double term = a[i];
    sum += term;
  }
#ifdef REFUSED
  // REFUSED: driver.c:[[@LINE+1]]:1: [[LEVEL]]: '#pragma GCC ivdep' is refused
#pragma GCC ivdep
  for (int i = 1; i < N; i++)
    a[i] += a[i - 1];
#endif
  printf("%.0f\n", sum);
  return 0;
}
