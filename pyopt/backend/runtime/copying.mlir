// Copying memrefs of any rank.
//
// A ranked descriptor is {allocated, aligned, offset, sizes..., strides...}, in words of 64 bits.
// An unranked one is {rank, pointer to a ranked descriptor}.

// The address of the first element.
llvm.func @pyopt.start(%descriptor: !llvm.ptr, %element_size: i64) -> !llvm.ptr {
  %head = llvm.load %descriptor : !llvm.ptr -> !llvm.struct<(ptr, ptr, i64)>
  %aligned = llvm.extractvalue %head[1] : !llvm.struct<(ptr, ptr, i64)>
  %offset = llvm.extractvalue %head[2] : !llvm.struct<(ptr, ptr, i64)>
  %start = llvm.call @pyopt.advance(%aligned, %offset, %element_size) : (!llvm.ptr, i64, i64) -> !llvm.ptr
  llvm.return %start : !llvm.ptr
}

llvm.func @pyopt.advance(%address: !llvm.ptr, %elements: i64, %element_size: i64) -> !llvm.ptr {
  %bytes = llvm.mul %elements, %element_size : i64
  %next = llvm.getelementptr %address[%bytes] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  llvm.return %next : !llvm.ptr
}

llvm.func @memrefCopy(%element_size: i64, %source: !llvm.ptr, %target: !llvm.ptr) {
  %from = llvm.load %source : !llvm.ptr -> !llvm.struct<(i64, ptr)>
  %to = llvm.load %target : !llvm.ptr -> !llvm.struct<(i64, ptr)>
  %rank = llvm.extractvalue %from[0] : !llvm.struct<(i64, ptr)>
  %from_ranked = llvm.extractvalue %from[1] : !llvm.struct<(i64, ptr)>
  %to_ranked = llvm.extractvalue %to[1] : !llvm.struct<(i64, ptr)>
  %from_start = llvm.call @pyopt.start(%from_ranked, %element_size) : (!llvm.ptr, i64) -> !llvm.ptr
  %to_start = llvm.call @pyopt.start(%to_ranked, %element_size) : (!llvm.ptr, i64) -> !llvm.ptr
  %sizes = llvm.getelementptr %from_ranked[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %to_sizes = llvm.getelementptr %to_ranked[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %from_strides = llvm.getelementptr %sizes[%rank] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %to_strides = llvm.getelementptr %to_sizes[%rank] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  llvm.call @pyopt.copy(%element_size, %rank, %sizes, %from_start, %from_strides, %to_start, %to_strides)
      : (i64, i64, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  llvm.return
}

// Copies the last %rank dimensions: the sizes and strides point at the first of those.
llvm.func @pyopt.copy(%element_size: i64, %rank: i64, %sizes: !llvm.ptr,
    %from: !llvm.ptr, %from_strides: !llvm.ptr, %to: !llvm.ptr, %to_strides: !llvm.ptr) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %is_element = llvm.icmp "eq" %rank, %zero : i64
  llvm.cond_br %is_element, ^block(%element_size : i64), ^dimension
^dimension:
  %size = llvm.load %sizes : !llvm.ptr -> i64
  %from_stride = llvm.load %from_strides : !llvm.ptr -> i64
  %to_stride = llvm.load %to_strides : !llvm.ptr -> i64
  %is_last = llvm.icmp "eq" %rank, %one : i64
  %from_is_dense = llvm.icmp "eq" %from_stride, %one : i64
  %to_is_dense = llvm.icmp "eq" %to_stride, %one : i64
  %are_dense = llvm.and %from_is_dense, %to_is_dense : i1
  %is_row = llvm.and %is_last, %are_dense : i1
  %row_bytes = llvm.mul %size, %element_size : i64
  llvm.cond_br %is_row, ^block(%row_bytes : i64), ^loop(%zero, %from, %to : i64, !llvm.ptr, !llvm.ptr)
^block(%bytes: i64):
  "llvm.intr.memmove"(%to, %from, %bytes) <{isVolatile = false}> : (!llvm.ptr, !llvm.ptr, i64) -> ()
  llvm.return
^loop(%i: i64, %from_slice: !llvm.ptr, %to_slice: !llvm.ptr):
  %has_more = llvm.icmp "slt" %i, %size : i64
  llvm.cond_br %has_more, ^slice, ^done
^slice:
  %inner_rank = llvm.sub %rank, %one : i64
  %inner_sizes = llvm.getelementptr %sizes[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %from_inner = llvm.getelementptr %from_strides[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %to_inner = llvm.getelementptr %to_strides[1] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.call @pyopt.copy(%element_size, %inner_rank, %inner_sizes, %from_slice, %from_inner, %to_slice, %to_inner)
      : (i64, i64, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr, !llvm.ptr) -> ()
  %next = llvm.add %i, %one : i64
  %from_next = llvm.call @pyopt.advance(%from_slice, %from_stride, %element_size) : (!llvm.ptr, i64, i64) -> !llvm.ptr
  %to_next = llvm.call @pyopt.advance(%to_slice, %to_stride, %element_size) : (!llvm.ptr, i64, i64) -> !llvm.ptr
  llvm.br ^loop(%next, %from_next, %to_next : i64, !llvm.ptr, !llvm.ptr)
^done:
  llvm.return
}
