#include <stdio.h>
#include <stdlib.h>

#include "kernels.h"

int main(void) {
  int32_t numbers[] = {1, 2, 3, 4};
  memref_2d_i32 matrix = {numbers, numbers, 0, {2, 2}, {2, 1}};
  printf("%d\n", _mlir_ciface_element(&matrix, 1, 7));

  float floats[] = {1, 2, 3};
  memref_1d_f32 vector = {floats, floats, 0, {3}, {1}};
  results_of_double results;
  _mlir_ciface_double(&results, &vector);
  float *doubled = results.result1.aligned;
  printf("%d: %g %g %g\n", (int)results.result0, doubled[0], doubled[1], doubled[2]);
  free(results.result1.allocated);

  printf("%d %d\n", _mlir_ciface_is_odd(6), (int)_mlir_ciface_labs(-4));
  return 0;
}
