// All that the helpers need from the C library.

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @dprintf(i32, !llvm.ptr, ...) -> i32
llvm.func @putchar(i32) -> i32
llvm.func @fflush(!llvm.ptr) -> i32
llvm.func @timespec_get(!llvm.ptr, i32) -> i32
llvm.func @signal(i32, !llvm.ptr) -> !llvm.ptr
llvm.func @raise(i32) -> i32
