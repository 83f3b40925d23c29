// How the plain kernels declare their arrays, whose every dimension is `n`.

#include <math.h>

#define VECTOR(name) double *restrict name
// NOLINTBEGIN(bugprone-macro-parentheses): these are declarators
#define MATRIX(name) double (*restrict name)[n]
#define CUBE(name) double (*restrict name)[n][n]
// NOLINTEND(bugprone-macro-parentheses)

// Makes `into` a matrix whose diagonal dominates.
static inline void dominant(long n, MATRIX(into), MATRIX(from)) {
  for (long i = 0; i < n; i++)
    for (long j = 0; j < n; j++)
      into[i][j] = i == j ? (double)n : from[i][j];
}

static inline void copy(long count, VECTOR(into), const VECTOR(from)) {
  for (long i = 0; i < count; i++)
    into[i] = from[i];
}
