// All that the helpers need from the C library, from OpenMP and from the compiler's support library.

llvm.func @printf(!llvm.ptr, ...) -> i32
llvm.func @dprintf(i32, !llvm.ptr, ...) -> i32
llvm.func @putchar(i32) -> i32
llvm.func @fflush(!llvm.ptr) -> i32
llvm.func @timespec_get(!llvm.ptr, i32) -> i32
llvm.func @signal(i32, !llvm.ptr) -> !llvm.ptr
llvm.func @raise(i32) -> i32
llvm.func @perror(!llvm.ptr)
llvm.func @pause() -> i32
llvm.func @_exit(i32)
llvm.func @malloc(i64) -> !llvm.ptr
llvm.func @aligned_alloc(i64, i64) -> !llvm.ptr
llvm.func @free(!llvm.ptr)
llvm.func @_setjmp(!llvm.ptr) -> i32 attributes {passthrough = ["returns_twice"]}
llvm.func @_longjmp(!llvm.ptr, i32)
llvm.func @pthread_getspecific(i64) -> !llvm.ptr
llvm.func @pthread_setspecific(i64, !llvm.ptr) -> i32
llvm.func @GOMP_parallel(!llvm.ptr, !llvm.ptr, i32, i32)
llvm.func @__emutls_get_address(!llvm.ptr) -> !llvm.ptr
