// Keeps what a program has printed when it crashes, since C holds that back in a buffer.

llvm.func @pyopt.flush_on_crash() {
  %handler = llvm.mlir.addressof @pyopt.flush_and_die : !llvm.ptr
  %illegal = llvm.mlir.constant(4 : i32) : i32
  %old_illegal = llvm.call @signal(%illegal, %handler) : (i32, !llvm.ptr) -> !llvm.ptr
  %trap = llvm.mlir.constant(5 : i32) : i32
  %old_trap = llvm.call @signal(%trap, %handler) : (i32, !llvm.ptr) -> !llvm.ptr
  %abort = llvm.mlir.constant(6 : i32) : i32
  %old_abort = llvm.call @signal(%abort, %handler) : (i32, !llvm.ptr) -> !llvm.ptr
  %arithmetic = llvm.mlir.constant(8 : i32) : i32
  %old_arithmetic = llvm.call @signal(%arithmetic, %handler) : (i32, !llvm.ptr) -> !llvm.ptr
  %fault = llvm.mlir.constant(11 : i32) : i32
  %old_fault = llvm.call @signal(%fault, %handler) : (i32, !llvm.ptr) -> !llvm.ptr
  llvm.return
}

llvm.func @pyopt.flush_and_die(%number: i32) {
  %null = llvm.mlir.zero : !llvm.ptr  // both "all streams" and SIG_DFL
  %old = llvm.call @signal(%number, %null) : (i32, !llvm.ptr) -> !llvm.ptr
  %flushed = llvm.call @fflush(%null) : (!llvm.ptr) -> i32
  %raised = llvm.call @raise(%number) : (i32) -> i32
  llvm.return
}

llvm.mlir.global private constant @pyopt.cannot_write("error: cannot write '<stdout>'\00") : !llvm.array<31 x i8>

// The exit status of a program that has run to its end: 1 if what it printed cannot be written.
llvm.func @pyopt.flush_at_end() -> i32 {
  %zero = llvm.mlir.constant(0 : i32) : i32
  %one = llvm.mlir.constant(1 : i32) : i32
  %all_streams = llvm.mlir.zero : !llvm.ptr
  %flushed = llvm.call @fflush(%all_streams) : (!llvm.ptr) -> i32
  %failed = llvm.icmp "ne" %flushed, %zero : i32
  llvm.cond_br %failed, ^report, ^done(%zero : i32)
^report:
  %text = llvm.mlir.addressof @pyopt.cannot_write : !llvm.ptr
  llvm.call @perror(%text) : (!llvm.ptr) -> ()
  llvm.br ^done(%one : i32)
^done(%status: i32):
  llvm.return %status : i32
}
