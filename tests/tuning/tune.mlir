// Nothing here may depend on how fast the machine is. The first four candidates are the same whatever their times,
// and the limits are too long to be reached.
// RUN: pyopt-tune %s -e 'sum$of$rows' --size 16 --trials 4 --budget 10000 --timeout 10000 --plot %t.svg \
// RUN:   --load-plugin=%S/Inputs/faulty.py --try=-crash --try=-forget 2>&1 | FileCheck %s
// CHECK:      {{^}}@sum$of$rows(16x16xf32, 16xf32) on {{.*}}; candidates tried: 4
// CHECK:      time GFLOP/s speed flags
// CHECK-DAG:  1.00x -optimize (the model's choice)
// CHECK-DAG:  x -tile={{.*}} -vectorize
// CHECK-DAG:  x (no passes)
// CHECK:      - - - -crash (crashed)
// CHECK-NEXT: - - - -forget (wrong: argument #1 at [0] is
// CHECK:      The best flags

// RUN: FileCheck %s --check-prefix=PLOT --input-file %t.svg
// PLOT: >@sum$of$rows(16x16xf32, 16xf32) on {{.*}}</text>
func.func @sum$of$rows(%a: memref<?x?xf32>, %sums: memref<?xf32>) {
  linalg.reduce { arith.addf } ins(%a : memref<?x?xf32>) outs(%sums : memref<?xf32>) dimensions = [1]
  return
}

// RUN: pyopt-run %s -e 'sum$of$rows' --benchmark --size 8 -tile=2,2 | FileCheck %s --check-prefix=BENCHMARK
// BENCHMARK: @sum$of$rows(8x8xf32, 8xf32): {{[0-9.]+ (us|ms|s)}}, {{[0-9.]+}} GFLOP/s (the fastest of {{[0-9]+}} calls)

// RUN: not pyopt-tune %s -e endless --budget 1 2>&1 | FileCheck %s --check-prefix=ENDLESS
// ENDLESS: error: without any passes, @endless() did not finish in
// ENDLESS: raise --budget
func.func @endless() {
  cf.br ^again
^again:
  cf.br ^again
}

// RUN: not pyopt-run %s -e refuses --benchmark 2>&1 | FileCheck %s --check-prefix=REFUSES
// REFUSES: error: on random arguments, @refuses() failed: {{.*}}not today
func.func @refuses() {
  %false = arith.constant false
  cf.assert %false, "not today"
  return
}

// RUN: not pyopt-tune %s -e unranked 2>&1 | FileCheck %s --check-prefix=UNRANKED
// UNRANKED: error: 'func.func' op cannot be timed, since 'memref<*xf32>' is not a number or an array of numbers
func.func @unranked(%a: memref<*xf32>) {
  return
}

// RUN: not pyopt-tune %s --plot %t.missing/plot.svg 2>&1 | FileCheck %s --check-prefix=FOLDER
// FOLDER: error: cannot write '{{.*}}plot.svg'

// RUN: mkdir -p %t.bare && echo 'raise ImportError' > %t.bare/matplotlib.py
// RUN: env PYTHONPATH=%t.bare:%examples/.. not pyopt-tune %s --plot %t.svg 2>&1 | FileCheck %s --check-prefix=BARE
// BARE: error: --plot needs matplotlib; install it with: pip install matplotlib
