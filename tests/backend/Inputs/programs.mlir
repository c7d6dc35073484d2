// Entry points for the tests of pyopt-run.

func.func private @answer() -> i32
func.func private @printOpen()

func.func @main() -> f32 {
  %number = arith.constant 2058.0 : f32
  return %number : f32
}

func.func @unresolved() -> i32 {
  %number = call @answer() : () -> i32
  return %number : i32
}

func.func @crash() -> i32 {
  call @printOpen() : () -> ()
  %eight = llvm.mlir.constant(8 : i64) : i64
  %nowhere = llvm.inttoptr %eight : i64 to !llvm.ptr
  %number = llvm.load volatile %nowhere : !llvm.ptr -> i32
  return %number : i32
}

func.func @vscale() -> i64 {
  %vscale = "llvm.intr.vscale"() : () -> i64
  return %vscale : i64
}

func.func @udot() -> i32 {
  %zeros = arith.constant dense<0> : vector<4xi32>
  %bytes = arith.constant dense<255> : vector<16xi8>
  %sums = llvm.call_intrinsic "llvm.aarch64.neon.udot"(%zeros, %bytes, %bytes)
      : (vector<4xi32>, vector<16xi8>, vector<16xi8>) -> vector<4xi32>
  %sum = "llvm.intr.vector.reduce.add"(%sums) : (vector<4xi32>) -> i32
  return %sum : i32
}

func.func @sha() -> i32 {
  %words = arith.constant dense<1> : vector<4xi32>
  %mixed = llvm.call_intrinsic "llvm.x86.sha1msg1"(%words, %words) : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  %sum = "llvm.intr.vector.reduce.add"(%mixed) : (vector<4xi32>) -> i32
  return %sum : i32
}

// The helpers use a function of this name in the C library.
memref.global constant @signal : memref<i32> = dense<5>

func.func @namesake() -> i32 {
  %signal = memref.get_global @signal : memref<i32>
  %number = memref.load %signal[] : memref<i32>
  return %number : i32
}
