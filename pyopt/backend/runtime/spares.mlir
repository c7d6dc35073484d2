// Keeps large buffers that are freed, for the next call to use again. backend/spares.py says why.
//
// A thread owns whatever it has swapped out of a slot, so no lock is needed.

llvm.mlir.global internal @pyopt.spares(dense<0> : tensor<16xi64>) {alignment = 64 : i64} : !llvm.array<16 x i64>

// Puts the buffer, or null, in a slot. Gives what was there.
llvm.func @pyopt.swap_spare(%at: i64, %buffer: !llvm.ptr) -> !llvm.ptr {
  %spares = llvm.mlir.addressof @pyopt.spares : !llvm.ptr
  %slot = llvm.getelementptr %spares[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %old = llvm.atomicrmw xchg %slot, %buffer acq_rel : !llvm.ptr, !llvm.ptr
  llvm.return %old : !llvm.ptr
}

// Takes a spare of `least` to `most` bytes, or gives null. An empty slot counts as having no bytes.
llvm.func @pyopt.take_spare(%least: i64, %most: i64) -> !llvm.ptr attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %slots = llvm.mlir.constant(16 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.br ^look(%zero : i64)
^look(%at: i64):
  %spare = llvm.call @pyopt.swap_spare(%at, %null) : (i64, !llvm.ptr) -> !llvm.ptr
  %size = llvm.call @malloc_usable_size(%spare) : (!llvm.ptr) -> i64
  %is_enough = llvm.icmp "uge" %size, %least : i64
  %is_modest = llvm.icmp "ule" %size, %most : i64
  %fits = llvm.and %is_enough, %is_modest : i1
  llvm.cond_br %fits, ^done(%spare : !llvm.ptr), ^put_back
^put_back:
  %newcomer = llvm.call @pyopt.swap_spare(%at, %spare) : (i64, !llvm.ptr) -> !llvm.ptr
  llvm.call @pyopt.keep_spare(%newcomer) : (!llvm.ptr) -> ()
  %next = llvm.add %at, %one : i64
  %is_left = llvm.icmp "ult" %next, %slots : i64
  llvm.cond_br %is_left, ^look(%next : i64), ^done(%null : !llvm.ptr)
^done(%taken: !llvm.ptr):
  llvm.return %taken : !llvm.ptr
}

// In place of malloc. A new buffer replaces a spare that it has outgrown, so growing shapes leave no trail of them.
llvm.func @pyopt.reuse_spare(%size: i64) -> !llvm.ptr {
  %one = llvm.mlir.constant(1 : i64) : i64
  %large = llvm.mlir.constant(65536 : i64) : i64
  %huge = llvm.mlir.constant(4194304 : i64) : i64
  %page_mask = llvm.mlir.constant(-4096 : i64) : i64
  %huge_pages = llvm.mlir.constant(14 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %is_large = llvm.icmp "uge" %size, %large : i64
  llvm.cond_br %is_large, ^search, ^small
^small:
  %small = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
  llvm.return %small : !llvm.ptr
^search:
  %double = llvm.shl %size, %one : i64
  %spare = llvm.call @pyopt.take_spare(%size, %double) : (i64, i64) -> !llvm.ptr
  %is_found = llvm.icmp "ne" %spare, %null : !llvm.ptr
  llvm.cond_br %is_found, ^done(%spare : !llvm.ptr), ^allocate
^allocate:
  %half = llvm.lshr %size, %one : i64
  %outgrown = llvm.call @pyopt.take_spare(%half, %size) : (i64, i64) -> !llvm.ptr
  llvm.call @free(%outgrown) : (!llvm.ptr) -> ()
  %new = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
  %exists = llvm.icmp "ne" %new, %null : !llvm.ptr
  %is_huge = llvm.icmp "uge" %size, %huge : i64
  %wants_huge_pages = llvm.and %exists, %is_huge : i1
  llvm.cond_br %wants_huge_pages, ^advise, ^done(%new : !llvm.ptr)
^advise:  // from the size at which NumPy does
  %address = llvm.ptrtoint %new : !llvm.ptr to i64
  %page = llvm.and %address, %page_mask : i64
  %advised = llvm.call @madvise(%page, %size, %huge_pages) : (i64, i64, i32) -> i32
  llvm.br ^done(%new : !llvm.ptr)
^done(%buffer: !llvm.ptr):
  llvm.return %buffer : !llvm.ptr
}

// In place of free. A large buffer goes first and pushes the others along, so the one that falls off is the oldest.
llvm.func @pyopt.keep_spare(%buffer: !llvm.ptr) attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %slots = llvm.mlir.constant(16 : i64) : i64
  %large = llvm.mlir.constant(65536 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %size = llvm.call @malloc_usable_size(%buffer) : (!llvm.ptr) -> i64
  %is_large = llvm.icmp "uge" %size, %large : i64
  llvm.cond_br %is_large, ^push(%zero, %buffer : i64, !llvm.ptr), ^done(%buffer : !llvm.ptr)
^push(%at: i64, %carried: !llvm.ptr):
  %pushed = llvm.call @pyopt.swap_spare(%at, %carried) : (i64, !llvm.ptr) -> !llvm.ptr
  %next = llvm.add %at, %one : i64
  %is_left = llvm.icmp "ult" %next, %slots : i64
  %was_taken = llvm.icmp "ne" %pushed, %null : !llvm.ptr
  %goes_on = llvm.and %is_left, %was_taken : i1
  llvm.cond_br %goes_on, ^push(%next, %pushed : i64, !llvm.ptr), ^done(%pushed : !llvm.ptr)
^done(%unwanted: !llvm.ptr):
  llvm.call @free(%unwanted) : (!llvm.ptr) -> ()
  llvm.return
}

llvm.func @pyopt.free_spares() {
  %one = llvm.mlir.constant(1 : i64) : i64
  %any = llvm.mlir.constant(-1 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.br ^take
^take:
  %spare = llvm.call @pyopt.take_spare(%one, %any) : (i64, i64) -> !llvm.ptr
  llvm.call @free(%spare) : (!llvm.ptr) -> ()
  %is_found = llvm.icmp "ne" %spare, %null : !llvm.ptr
  llvm.cond_br %is_found, ^take, ^done
^done:
  llvm.return
}

llvm.func @malloc_usable_size(!llvm.ptr) -> i64
llvm.func @madvise(i64, i64, i32) -> i32
