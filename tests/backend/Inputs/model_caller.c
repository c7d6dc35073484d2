#include "model.h"
#include <stdio.h>
#include <stdlib.h>

static float x[200][1024];

int main(void) {
  x[199][1023] = 2;
  memref_2d_f32 input = {x[0], x[0], 0, {200, 1024}, {1024, 1}}, output;
  _mlir_ciface_main(&output, &input, 0.5f);
  printf("%g %g\n", output.aligned[0], output.aligned[200 * 1024 - 1]);
  free(output.allocated);

  memref_unranked any = {2, &input};
  results_of_rank both;
  _mlir_ciface_rank(&both, &any, 7);
  printf("%d %d\n", (int)both.result0, (int)both.result1);
}
