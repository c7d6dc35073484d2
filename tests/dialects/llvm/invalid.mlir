// RUN: pyopt %s -split-input-file -verify-diagnostics

llvm.func @f(%a: f32) {
  // expected-error @+1 {{expects a signless integer}}
  %0 = llvm.add %a, %a : f32
  llvm.return
}

// -----

// expected-error @+1 {{expected an LLVM-compatible type, but got 'index'}}
llvm.func @f(%a: index)

// -----

llvm.func @f(%a: f32) {
  // expected-error @+1 {{expected ':' or '{', found 'overflow'}}
  %0 = llvm.fadd %a, %a overflow<nsw> : f32
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // expected-error @+1 {{did you mean 'exact'}}
  %0 = llvm.sdiv exakt %a, %a : i32
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // expected-error @+1 {{cannot cast 'i32' to 'i16'}}
  %0 = llvm.sext %a : i32 to i16
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // expected-error @+1 {{cannot cast 'i32' to 'f64'}}
  %0 = llvm.bitcast %a : i32 to f64
  llvm.return
}

// -----

llvm.func @f(%c: vector<2xi1>, %a: i32) {
  // expected-error @+1 {{needs one condition}}
  %0 = llvm.select %c, %a, %a : vector<2xi1>, i32
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{does not fit its type}}
  %0 = llvm.mlir.constant(dense<[1, 2]> : vector<2xi32>) : vector<3xi32>
  llvm.return
}

// -----

llvm.func @f(%a: !llvm.array<2 x i32>) {
  // expected-error @+1 {{position 2 is out of bounds}}
  %0 = llvm.extractvalue %a[2] : !llvm.array<2 x i32>
  llvm.return
}

// -----

llvm.func @f(%a: vector<2xi32>) {
  // expected-error @+1 {{mask that is out of bounds}}
  %0 = llvm.shufflevector %a, %a [4] : vector<2xi32>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{does not fit in 32 bits}}
  %0 = llvm.getelementptr %p[4294967296] : (!llvm.ptr) -> !llvm.ptr, i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %i: i32) {
  // expected-error @+1 {{with a value}}
  %0 = llvm.getelementptr %p[0, %i] : (!llvm.ptr, i32) -> !llvm.ptr, !llvm.struct<(i8)>
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{a power of two}}
  %0 = llvm.load %p {alignment = 3} : !llvm.ptr -> i8
  llvm.return
}

// -----

llvm.func @f(%p: !llvm.ptr, %a: i32) {
  // expected-error @+1 {{expects a float}}
  %0 = llvm.atomicrmw fadd %p, %a monotonic : !llvm.ptr, i32
  llvm.return
}

// -----

llvm.func @f() {
  // expected-error @+1 {{must reference a global}}
  %0 = llvm.mlir.addressof @nothing : !llvm.ptr
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // expected-error @+1 {{passes [] to a function of type}}
  llvm.call @f() : () -> ()
  llvm.return
}

// -----

llvm.func @f(%a: i32) {
  // expected-error @+1 {{must start with 'llvm.'}}
  %0 = llvm.call_intrinsic "abs"(%a) : (i32) -> i32
  llvm.return
}

// -----

llvm.func @f(%a: vector<2xi32>) {
  // expected-error @+1 {{must give [i32]}}
  %0 = "llvm.intr.vector.reduce.add"(%a) : (vector<2xi32>) -> i64
  llvm.return
}

// -----

llvm.func @f(%a: vector<4xi32>) {
  // expected-error @+1 {{multiple of the part's length}}
  %0 = llvm.intr.vector.extract %a[3] : vector<2xi32> from vector<4xi32>
  llvm.return
}

// -----

llvm.func @f() -> i32 {
  // expected-error @+1 {{returns [], but @f needs [i32]}}
  llvm.return
}

// -----
llvm.func @f(%p: !llvm.ptr) {
  // expected-error @+1 {{cannot have the ordering 'release'}}
  %x = llvm.load %p atomic release {alignment = 4} : !llvm.ptr -> i32
  llvm.return
}

// -----
llvm.func @f(%p: !llvm.ptr, %x: i32) {
  // expected-error @+1 {{cannot have the ordering 'acquire'}}
  llvm.store %x, %p atomic acquire {alignment = 4} : i32, !llvm.ptr
  llvm.return
}

// -----
llvm.func @f(%p: !llvm.ptr, %x: i32) {
  // expected-error @+1 {{failure ordering cannot release}}
  %r = llvm.cmpxchg %p, %x, %x acq_rel release : !llvm.ptr, i32
  llvm.return
}

// -----
llvm.func @f(%c: i1) {
  // expected-error @+1 {{one branch weight for each successor}}
  llvm.cond_br %c weights([1, 2, 3]), ^next, ^next
^next:
  llvm.return
}
