// What vector.print calls, and the clocks.

llvm.mlir.global private constant @pyopt.text.signed("%lld\00")
llvm.mlir.global private constant @pyopt.text.unsigned("%llu\00")
llvm.mlir.global private constant @pyopt.text.float("%g\00")
llvm.mlir.global private constant @pyopt.text.string("%s\00")
llvm.mlir.global private constant @pyopt.text.open("( \00")
llvm.mlir.global private constant @pyopt.text.close(" )\00")
llvm.mlir.global private constant @pyopt.text.comma(", \00")
llvm.mlir.global private constant @pyopt.text.newline("\0A\00")
llvm.mlir.global private constant @pyopt.text.flops("%lf GFLOPS\0A\00")

llvm.func @printI64(%number: i64) attributes {no_inline} {
  %format = llvm.mlir.addressof @pyopt.text.signed : !llvm.ptr
  %written = llvm.call @printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  llvm.return
}

llvm.func @printU64(%number: i64) attributes {no_inline} {
  %format = llvm.mlir.addressof @pyopt.text.unsigned : !llvm.ptr
  %written = llvm.call @printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, i64) -> i32
  llvm.return
}

llvm.func @printF64(%number: f64) attributes {no_inline} {
  %format = llvm.mlir.addressof @pyopt.text.float : !llvm.ptr
  %written = llvm.call @printf(%format, %number) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, f64) -> i32
  llvm.return
}

llvm.func @printF32(%number: f32) {
  %wide = llvm.fpext %number : f32 to f64
  llvm.call @printF64(%wide) : (f64) -> ()
  llvm.return
}

llvm.func @printF16(%bits: i16) {
  %number = llvm.bitcast %bits : i16 to f16
  %wide = llvm.fpext %number : f16 to f32
  llvm.call @printF32(%wide) : (f32) -> ()
  llvm.return
}

llvm.func @printBF16(%bits: i16) {
  %number = llvm.bitcast %bits : i16 to bf16
  %wide = llvm.fpext %number : bf16 to f32
  llvm.call @printF32(%wide) : (f32) -> ()
  llvm.return
}

llvm.func @printString(%text: !llvm.ptr) attributes {no_inline} {
  %format = llvm.mlir.addressof @pyopt.text.string : !llvm.ptr
  %written = llvm.call @printf(%format, %text) vararg(!llvm.func<i32 (ptr, ...)>) : (!llvm.ptr, !llvm.ptr) -> i32
  llvm.return
}

llvm.func @printOpen() {
  %text = llvm.mlir.addressof @pyopt.text.open : !llvm.ptr
  llvm.call @printString(%text) : (!llvm.ptr) -> ()
  llvm.return
}

llvm.func @printClose() {
  %text = llvm.mlir.addressof @pyopt.text.close : !llvm.ptr
  llvm.call @printString(%text) : (!llvm.ptr) -> ()
  llvm.return
}

llvm.func @printComma() {
  %text = llvm.mlir.addressof @pyopt.text.comma : !llvm.ptr
  llvm.call @printString(%text) : (!llvm.ptr) -> ()
  llvm.return
}

llvm.func @printNewline() {
  %text = llvm.mlir.addressof @pyopt.text.newline : !llvm.ptr
  llvm.call @printString(%text) : (!llvm.ptr) -> ()
  llvm.return
}

llvm.func @printFlops(%flops: f64) attributes {no_inline} {
  %stderr = llvm.mlir.constant(2 : i32) : i32
  %giga = llvm.mlir.constant(1.0e9 : f64) : f64
  %gigaflops = llvm.fdiv %flops, %giga : f64
  %format = llvm.mlir.addressof @pyopt.text.flops : !llvm.ptr
  %written = llvm.call @dprintf(%stderr, %format, %gigaflops) vararg(!llvm.func<i32 (i32, ptr, ...)>)
      : (i32, !llvm.ptr, f64) -> i32
  llvm.return
}

llvm.func @_mlir_ciface_nanoTime() -> i64 {
  %one = llvm.mlir.constant(1 : i32) : i32  // also TIME_UTC
  %billion = llvm.mlir.constant(1000000000 : i64) : i64
  %slot = llvm.alloca %one x !llvm.array<2 x i64> : (i32) -> !llvm.ptr
  %base = llvm.call @timespec_get(%slot, %one) : (!llvm.ptr, i32) -> i32
  %time = llvm.load %slot : !llvm.ptr -> !llvm.array<2 x i64>
  %seconds = llvm.extractvalue %time[0] : !llvm.array<2 x i64>
  %fraction = llvm.extractvalue %time[1] : !llvm.array<2 x i64>
  %whole = llvm.mul %seconds, %billion : i64
  %nanoseconds = llvm.add %whole, %fraction : i64
  llvm.return %nanoseconds : i64
}

llvm.func @rtclock() -> f64 attributes {no_inline} {
  %billion = llvm.mlir.constant(1.0e9 : f64) : f64
  %count = llvm.call @_mlir_ciface_nanoTime() : () -> i64
  %nanoseconds = llvm.sitofp %count : i64 to f64
  %seconds = llvm.fdiv %nanoseconds, %billion : f64
  llvm.return %seconds : f64
}
