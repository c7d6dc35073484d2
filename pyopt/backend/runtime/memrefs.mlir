// Printing memrefs of any rank and element type. copying.mlir describes the descriptors.

llvm.mlir.global private constant @pyopt.text.unranked("Unranked Memref \00")
llvm.mlir.global private constant @pyopt.text.ranked("Memref \00")
llvm.mlir.global private constant @pyopt.text.base("base@ = %p rank = %lld offset = %lld sizes = [\00")
llvm.mlir.global private constant @pyopt.text.strides("] strides = [\00")
llvm.mlir.global private constant @pyopt.text.data(" data = \0A\00")
llvm.mlir.global private constant @pyopt.text.spaces("%*s\00")
llvm.mlir.global private constant @pyopt.text.empty("\00")

llvm.func @pyopt.word(%words: !llvm.ptr, %at: i64) -> i64 {
  %address = llvm.getelementptr %words[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %word = llvm.load %address : !llvm.ptr -> i64
  llvm.return %word : i64
}


llvm.func @printMemref$T(%rank: i64, %descriptor: !llvm.ptr) {
  %title = llvm.mlir.addressof @pyopt.text.unranked : !llvm.ptr
  llvm.call @pyopt.memref.$T(%title, %rank, %descriptor) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  llvm.return
}

llvm.func @_mlir_ciface_printMemref$T(%memref: !llvm.ptr) {
  %unranked = llvm.load %memref : !llvm.ptr -> !llvm.struct<(i64, ptr)>
  %rank = llvm.extractvalue %unranked[0] : !llvm.struct<(i64, ptr)>
  %descriptor = llvm.extractvalue %unranked[1] : !llvm.struct<(i64, ptr)>
  %title = llvm.mlir.addressof @pyopt.text.unranked : !llvm.ptr
  llvm.call @pyopt.memref.$T(%title, %rank, %descriptor) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  llvm.return
}

llvm.func @_mlir_ciface_printMemref$Rd$T(%descriptor: !llvm.ptr) {
  %rank = llvm.mlir.constant($R : i64) : i64
  %title = llvm.mlir.addressof @pyopt.text.ranked : !llvm.ptr
  llvm.call @pyopt.memref.$T(%title, %rank, %descriptor) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  llvm.return
}

llvm.func @_mlir_ciface_printMemrefShape$T(%memref: !llvm.ptr) {
  %unranked = llvm.load %memref : !llvm.ptr -> !llvm.struct<(i64, ptr)>
  %rank = llvm.extractvalue %unranked[0] : !llvm.struct<(i64, ptr)>
  %descriptor = llvm.extractvalue %unranked[1] : !llvm.struct<(i64, ptr)>
  %title = llvm.mlir.addressof @pyopt.text.unranked : !llvm.ptr
  llvm.call @pyopt.shape(%title, %rank, %descriptor) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  llvm.call @printNewline() : () -> ()
  llvm.return
}

llvm.func @pyopt.shape(%title: !llvm.ptr, %rank: i64, %descriptor: !llvm.ptr) attributes {no_inline} {
  %close = llvm.mlir.constant(93 : i32) : i32  // ]
  %head = llvm.load %descriptor : !llvm.ptr -> !llvm.struct<(ptr, ptr, i64)>
  %aligned = llvm.extractvalue %head[1] : !llvm.struct<(ptr, ptr, i64)>
  %offset = llvm.extractvalue %head[2] : !llvm.struct<(ptr, ptr, i64)>
  %sizes = llvm.getelementptr %descriptor[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %strides = llvm.getelementptr %sizes[%rank] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  llvm.call @printString(%title) : (!llvm.ptr) -> ()
  %format = llvm.mlir.addressof @pyopt.text.base : !llvm.ptr
  %written = llvm.call @printf(%format, %aligned, %rank, %offset) vararg(!llvm.func<i32 (ptr, ...)>)
      : (!llvm.ptr, !llvm.ptr, i64, i64) -> i32
  llvm.call @pyopt.words(%sizes, %rank) : (!llvm.ptr, i64) -> ()
  %between = llvm.mlir.addressof @pyopt.text.strides : !llvm.ptr
  llvm.call @printString(%between) : (!llvm.ptr) -> ()
  llvm.call @pyopt.words(%strides, %rank) : (!llvm.ptr, i64) -> ()
  %put_close = llvm.call @putchar(%close) : (i32) -> i32
  llvm.return
}

llvm.func @pyopt.words(%words: !llvm.ptr, %count: i64) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %is_empty = llvm.icmp "eq" %count, %zero : i64
  llvm.cond_br %is_empty, ^done, ^word(%zero : i64)
^word(%i: i64):
  %word = llvm.call @pyopt.word(%words, %i) : (!llvm.ptr, i64) -> i64
  llvm.call @printI64(%word) : (i64) -> ()
  %next = llvm.add %i, %one : i64
  %has_more = llvm.icmp "slt" %next, %count : i64
  llvm.cond_br %has_more, ^comma, ^done
^comma:
  llvm.call @printComma() : () -> ()
  llvm.br ^word(%next : i64)
^done:
  llvm.return
}

llvm.func @pyopt.memref.$T(%title: !llvm.ptr, %rank: i64, %descriptor: !llvm.ptr) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %two = llvm.mlir.constant(2 : i64) : i64
  %open = llvm.mlir.constant(91 : i32) : i32  // [
  %close = llvm.mlir.constant(93 : i32) : i32  // ]
  llvm.call @pyopt.shape(%title, %rank, %descriptor) : (!llvm.ptr, i64, !llvm.ptr) -> ()
  %data = llvm.mlir.addressof @pyopt.text.data : !llvm.ptr
  llvm.call @printString(%data) : (!llvm.ptr) -> ()
  %offset = llvm.call @pyopt.word(%descriptor, %two) : (!llvm.ptr, i64) -> i64
  %is_scalar = llvm.icmp "eq" %rank, %zero : i64
  llvm.cond_br %is_scalar, ^open, ^data
^open:
  %put_open = llvm.call @putchar(%open) : (i32) -> i32
  llvm.br ^data
^data:
  llvm.call @pyopt.slice.$T(%descriptor, %rank, %zero, %offset) : (!llvm.ptr, i64, i64, i64) -> ()
  llvm.cond_br %is_scalar, ^close, ^done
^close:
  %put_close = llvm.call @putchar(%close) : (i32) -> i32
  llvm.br ^done
^done:
  llvm.call @printNewline() : () -> ()
  llvm.return
}

// The dimensions from %dim on, starting at the element %offset.
llvm.func @pyopt.slice.$T(%descriptor: !llvm.ptr, %rank: i64, %dim: i64, %offset: i64) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %open = llvm.mlir.constant(91 : i32) : i32  // [
  %close = llvm.mlir.constant(93 : i32) : i32  // ]
  %is_element = llvm.icmp "eq" %dim, %rank : i64
  llvm.cond_br %is_element, ^element, ^dimension
^element:
  %field = llvm.getelementptr %descriptor[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %aligned = llvm.load %field : !llvm.ptr -> !llvm.ptr
  llvm.call @pyopt.element.$T(%aligned, %offset) : (!llvm.ptr, i64) -> ()
  llvm.return
^dimension:
  %sizes = llvm.getelementptr %descriptor[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %strides = llvm.getelementptr %sizes[%rank] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %size = llvm.call @pyopt.word(%sizes, %dim) : (!llvm.ptr, i64) -> i64
  %stride = llvm.call @pyopt.word(%strides, %dim) : (!llvm.ptr, i64) -> i64
  %inner = llvm.add %dim, %one : i64
  %put_open = llvm.call @putchar(%open) : (i32) -> i32
  %is_empty = llvm.icmp "sle" %size, %zero : i64
  llvm.cond_br %is_empty, ^done, ^slice(%one, %offset : i64, i64)
^slice(%count: i64, %at: i64):
  llvm.call @pyopt.slice.$T(%descriptor, %rank, %inner, %at) : (!llvm.ptr, i64, i64, i64) -> ()
  %has_more = llvm.icmp "slt" %count, %size : i64
  llvm.cond_br %has_more, ^separator, ^done
^separator:
  llvm.call @pyopt.separator(%rank, %inner) : (i64, i64) -> ()
  %next_count = llvm.add %count, %one : i64
  %next_at = llvm.add %at, %stride : i64
  llvm.br ^slice(%next_count, %next_at : i64, i64)
^done:
  %put_close = llvm.call @putchar(%close) : (i32) -> i32
  llvm.return
}

// What stands between two items inside %depth brackets.
llvm.func @pyopt.separator(%rank: i64, %depth: i64) attributes {no_inline} {
  llvm.call @printComma() : () -> ()
  %is_innermost = llvm.icmp "eq" %depth, %rank : i64
  llvm.cond_br %is_innermost, ^indent, ^newline
^newline:
  llvm.call @printNewline() : () -> ()
  llvm.br ^indent
^indent:
  %width = llvm.trunc %depth : i64 to i32
  %format = llvm.mlir.addressof @pyopt.text.spaces : !llvm.ptr
  %empty = llvm.mlir.addressof @pyopt.text.empty : !llvm.ptr
  %written = llvm.call @printf(%format, %width, %empty) vararg(!llvm.func<i32 (ptr, ...)>)
      : (!llvm.ptr, i32, !llvm.ptr) -> i32
  llvm.return
}
