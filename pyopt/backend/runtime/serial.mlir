// Stands in for OpenMP where there is no runtime: each team has one thread.

llvm.func @GOMP_parallel(%body: !llvm.ptr, %shared: !llvm.ptr, %threads: i32, %flags: i32) {
  llvm.call %body(%shared) : !llvm.ptr, (!llvm.ptr) -> ()
  llvm.return
}

llvm.func @omp_get_thread_num() -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  llvm.return %zero : i32
}

llvm.func @omp_get_num_threads() -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.return %one : i32
}

llvm.func @omp_get_max_threads() -> i32 {
  %one = llvm.mlir.constant(1 : i32) : i32
  llvm.return %one : i32
}
