// RUN: pyopt %s -vectorize --verify-semantics | FileCheck %s

// CHECK-LABEL: @chain
// CHECK-NOT:     transfer_write
// CHECK:         %[[SUM:.*]] = arith.addf %{{.*}}, %cst{{.*}} : vector<8xf32>
// CHECK-NEXT:    transfer_write %[[SUM]]
// CHECK-NOT:     transfer_write
func.func @chain(%a: memref<8xf32>) -> memref<8xf32> {
  %one = arith.constant 1.0 : f32
  %c = memref.alloc() : memref<8xf32>
  linalg.fill ins(%one : f32) outs(%c : memref<8xf32>)
  linalg.add ins(%a, %c : memref<8xf32>, memref<8xf32>) outs(%c : memref<8xf32>)
  return %c : memref<8xf32>
}

// %a may be %c, so its read must see the first write.
// CHECK-LABEL: @may_overlap
// CHECK:         transfer_write %{{.*}}, %arg1
// CHECK:         transfer_read %arg0
// CHECK:         transfer_write %{{.*}}, %arg1
func.func @may_overlap(%a: memref<8xf32>, %c: memref<8xf32>) {
  %one = arith.constant 1.0 : f32
  linalg.fill ins(%one : f32) outs(%c : memref<8xf32>)
  linalg.add ins(%a, %c : memref<8xf32>, memref<8xf32>) outs(%c : memref<8xf32>)
  return
}

// CHECK-LABEL: @changed_between
// CHECK:         transfer_write
// CHECK:         memref.store
// CHECK:         transfer_read
// CHECK:         transfer_write
func.func @changed_between(%c: memref<8xf32>, %x: f32) {
  %one = arith.constant 1.0 : f32
  %c3 = arith.constant 3 : index
  linalg.fill ins(%one : f32) outs(%c : memref<8xf32>)
  memref.store %x, %c[%c3] : memref<8xf32>
  linalg.negf ins(%c : memref<8xf32>) outs(%c : memref<8xf32>)
  return
}
