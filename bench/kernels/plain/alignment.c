// The scores of the local alignments of two sequences.

#include "plain.h"

static inline double larger(double one, double other) {
  return one > other ? one : other;
}

void kernel(long n, MATRIX(score), VECTOR(x), VECTOR(y)) {
#pragma pragmata loop auto
  for (int i = 1; i < n; i++)
    for (int j = 1; j < n; j++) {
      double match = score[i - 1][j - 1] + 0.3 - fabs(x[i] - y[j]);
      double gap = larger(score[i - 1][j], score[i][j - 1]) - 0.2;
      score[i][j] = larger(larger(match, gap), 0);
    }
}
