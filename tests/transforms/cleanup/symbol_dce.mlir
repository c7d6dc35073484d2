// RUN: pyopt %s -symbol-dce | FileCheck %s

memref.global "private" @dead_global : memref<f32>
// CHECK-NOT: @dead
// CHECK: @live_global
memref.global "private" @live_global : memref<f32>

func.func private @dead_declaration()
func.func private @dead_even() {
  call @dead_odd() : () -> ()
  return
}
func.func private @dead_odd() {
  %0 = memref.get_global @dead_global : memref<f32>
  call @dead_even() : () -> ()
  return
}

// CHECK-NOT: @dead
// CHECK: func.func private @indirect
func.func private @indirect() {
  %0 = memref.get_global @live_global : memref<f32>
  return
}

// CHECK: func.func @entry
func.func @entry() attributes {test.partners = [@inner::@named]} {
  %0 = func.constant @indirect : () -> ()
  return
}

module @inner attributes {sym_visibility = "private"} {
  // CHECK: func.func nested @named
  func.func nested @named()
  // CHECK-NOT: @dead
  func.func nested @dead_nested()
}
