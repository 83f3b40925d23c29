// Calls the library of classifier.mlir, through the header that is made of it.

#include <stdio.h>

#include "classifier.h"

int main(void) {
  const float x[2][2] = {{1, 0}, {0, 1}};
  const float weights[2][3] = {{2, 1, 0}, {0, 1, 2}};
  const float bias[3] = {1, 1, 1};
  float chances[2][3];

  pragmata_memref_2d_f32 samples = pragmata_dense_2d_f32(*x, 2, 2);
  pragmata_memref_2d_f32 layer = pragmata_dense_2d_f32(*weights, 2, 3);
  pragmata_memref_1d_f32 start = pragmata_dense_1d_f32(bias, 3);
  pragmata_memref_2d_f32 result = pragmata_dense_2d_f32(*chances, 2, 3);
  _mlir_ciface_classify(&samples, &layer, &start, &result);

  for (int i = 0; i < 2; i++)
    printf("%.3f %.3f %.3f\n", chances[i][0], chances[i][1], chances[i][2]);
}
