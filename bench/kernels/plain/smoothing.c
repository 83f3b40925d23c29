// A recursive filter along the rows, and then down the columns.

#include "plain.h"

void kernel(long n, MATRIX(out), MATRIX(rows), MATRIX(image)) {
#pragma pragmata loop auto
  for (long i = 0; i < n; i++) {
    double last = 0;
    for (long j = 0; j < n; j++)
      rows[i][j] = last = (0.25 * image[i][j]) + (0.75 * last);
  }
#pragma pragmata loop auto
  for (long j = 0; j < n; j++) {
    double last = 0;
    for (long i = 0; i < n; i++)
      out[i][j] = last = (0.25 * rows[i][j]) + (0.75 * last);
  }
}
