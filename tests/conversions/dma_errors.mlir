// RUN: pyopt %s -split-input-file -verify-diagnostics -finalize-memref-to-llvm

func.func @f(%a: memref<8xf32>, %tag: memref<i32>, %i: index) {
  // expected-error @+1 {{its memory spaces do not say which buffer that is for}}
  memref.dma_start %a[%i], %a[%i], %i, %tag[], %i, %i : memref<8xf32>, memref<8xf32>, memref<i32>
  return
}

// -----
func.func @f(%a: memref<8xf32>, %b: memref<8xi8>, %tag: memref<i32>, %i: index) {
  // expected-error @+1 {{needs the same element type}}
  memref.dma_start %a[%i], %b[%i], %i, %tag[] : memref<8xf32>, memref<8xi8>, memref<i32>
  return
}

// -----
func.func @f(%a: memref<8xf32>, %tag: memref<i32>, %i: index) {
  // expected-error @+1 {{expected 0 indices for 'memref<i32>', but got 2}}
  memref.dma_start %a[%i], %a[%i], %i, %tag[%i, %i] : memref<8xf32>, memref<8xf32>, memref<i32>
  return
}

// -----
func.func @f(%a: memref<8xf32>, %tag: memref<i32>, %i: index) {
  // expected-error @+1 {{needs both a stride and a chunk size}}
  memref.dma_start %a[%i], %a[%i], %i, %tag[], %i : memref<8xf32>, memref<8xf32>, memref<i32>
  return
}

// -----
func.func @f(%a: memref<8xf32>, %i: index) {
  // expected-error @+1 {{expects operand #5 to be a ranked memref}}
  "memref.dma_start"(%a, %i, %a, %i, %i) : (memref<8xf32>, index, memref<8xf32>, index, index) -> ()
  return
}
