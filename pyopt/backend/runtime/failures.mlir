// Ends a call early when an assertion or an allocation fails. backend/failures.py says how these are used.
//
// A guard lies on the stack of the thread that it protects, and a thread finds its innermost one under a pthread key:
//
//   struct Guard {
//     char *message;          // 0: why it failed, or null
//     struct Guard *starter;  // 1: in a parallel loop, the guard of the thread that started it
//     int64_t count;          // 2: how many buffers are listed
//     jmp_buf resume;         // 4 to 67
//     void *buffers[4096];    // 68 on: those allocated and not yet freed. Any more would be lost in a failure.
//   };

llvm.mlir.global internal @pyopt.key(-1 : i64) : i64

// The innermost guard of this thread, or null.
llvm.func @pyopt.current_guard() -> !llvm.ptr {
  %none = llvm.mlir.constant(-1 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %key_at = llvm.mlir.addressof @pyopt.key : !llvm.ptr
  %key = llvm.load %key_at : !llvm.ptr -> i64
  %has_key = llvm.icmp "ne" %key, %none : i64
  llvm.cond_br %has_key, ^ask, ^done(%null : !llvm.ptr)
^ask:
  %found = llvm.call @pthread_getspecific(%key) : (i64) -> !llvm.ptr
  llvm.br ^done(%found : !llvm.ptr)
^done(%guard: !llvm.ptr):
  llvm.return %guard : !llvm.ptr
}

// Runs body(argument). Gives null, or the message of its failure once its buffers are freed.
llvm.func @pyopt.guard(%body: !llvm.ptr, %argument: !llvm.ptr, %key: i64, %starter: !llvm.ptr) -> !llvm.ptr attributes {no_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %words = llvm.mlir.constant(4164 : i64) : i64
  %first_time = llvm.mlir.constant(0 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %guard = llvm.alloca %words x i64 {alignment = 16} : (i64) -> !llvm.ptr
  %starter_at = llvm.getelementptr %guard[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %count_at = llvm.getelementptr %guard[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %resume = llvm.getelementptr %guard[4] : (!llvm.ptr) -> !llvm.ptr, i64
  %buffers = llvm.getelementptr %guard[68] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.store %null, %guard : !llvm.ptr, !llvm.ptr
  llvm.store %starter, %starter_at : !llvm.ptr, !llvm.ptr
  llvm.store %zero, %count_at : i64, !llvm.ptr
  %outer = llvm.call @pthread_getspecific(%key) : (i64) -> !llvm.ptr
  %entered = llvm.call @pthread_setspecific(%key, %guard) : (i64, !llvm.ptr) -> i32
  %jumped = llvm.call @_setjmp(%resume) : (!llvm.ptr) -> i32
  %is_first = llvm.icmp "eq" %jumped, %first_time : i32
  llvm.cond_br %is_first, ^run, ^failed
^run:
  llvm.call %body(%argument) : !llvm.ptr, (!llvm.ptr) -> ()
  llvm.br ^done
^failed:
  %count = llvm.load %count_at : !llvm.ptr -> i64
  llvm.br ^test(%zero : i64)
^test(%at: i64):
  %is_left = llvm.icmp "slt" %at, %count : i64
  llvm.cond_br %is_left, ^free, ^done
^free:
  %entry = llvm.getelementptr %buffers[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %buffer = llvm.load %entry : !llvm.ptr -> !llvm.ptr
  llvm.call @free(%buffer) : (!llvm.ptr) -> ()
  %next = llvm.add %at, %one : i64
  llvm.br ^test(%next : i64)
^done:
  %left = llvm.call @pthread_setspecific(%key, %outer) : (i64, !llvm.ptr) -> i32
  %message = llvm.load %guard : !llvm.ptr -> !llvm.ptr
  llvm.return %message : !llvm.ptr
}

// The guard of a whole call. The caller owns the key, so that any number of libraries can share one.
llvm.func @pyopt.guard_call(%body: !llvm.ptr, %argument: !llvm.ptr, %key: i64) -> !llvm.ptr {
  %null = llvm.mlir.zero : !llvm.ptr
  %key_at = llvm.mlir.addressof @pyopt.key : !llvm.ptr
  llvm.store %key, %key_at : i64, !llvm.ptr
  %message = llvm.call @pyopt.guard(%body, %argument, %key, %null) : (!llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> !llvm.ptr
  llvm.return %message : !llvm.ptr
}

// Failing.

llvm.func @pyopt.check(%holds: i1, %message: !llvm.ptr) attributes {always_inline} {
  llvm.cond_br %holds, ^done, ^fail
^fail:
  llvm.call @pyopt.fail(%message) : (!llvm.ptr) -> ()
  llvm.unreachable
^done:
  llvm.return
}

// An allocator may give null for no bytes.
llvm.func @pyopt.check_allocation(%buffer: !llvm.ptr, %size: i64, %message: !llvm.ptr) attributes {always_inline} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %exists = llvm.icmp "ne" %buffer, %null : !llvm.ptr
  %is_empty = llvm.icmp "eq" %size, %zero : i64
  %holds = llvm.or %exists, %is_empty : i1
  llvm.call @pyopt.check(%holds, %message) : (i1, !llvm.ptr) -> ()
  llvm.return
}

llvm.mlir.global internal @pyopt.is_exiting(0 : i32) : i32
llvm.mlir.global private constant @pyopt.one_line("%s\0A\00") : !llvm.array<4 x i8>

// Goes back to the guard. Without one, the first thread to get here prints the message and ends the process.
llvm.func @pyopt.fail(%message: !llvm.ptr) attributes {no_inline, passthrough = ["cold", "noreturn"]} {
  %one = llvm.mlir.constant(1 : i32) : i32
  %stderr = llvm.mlir.constant(2 : i32) : i32
  %null = llvm.mlir.zero : !llvm.ptr
  %guard = llvm.call @pyopt.current_guard() : () -> !llvm.ptr
  %is_guarded = llvm.icmp "ne" %guard, %null : !llvm.ptr
  llvm.cond_br %is_guarded, ^jump, ^race
^jump:
  llvm.store %message, %guard : !llvm.ptr, !llvm.ptr
  %resume = llvm.getelementptr %guard[4] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.call @_longjmp(%resume, %one) : (!llvm.ptr, i32) -> ()
  llvm.unreachable
^race:
  %flag = llvm.mlir.addressof @pyopt.is_exiting : !llvm.ptr
  %earlier = llvm.atomicrmw xchg %flag, %one monotonic : !llvm.ptr, i32
  %is_late = llvm.icmp "eq" %earlier, %one : i32
  llvm.cond_br %is_late, ^wait, ^exit
^wait:
  %woken = llvm.call @pause() : () -> i32
  llvm.br ^wait
^exit:
  %format = llvm.mlir.addressof @pyopt.one_line : !llvm.ptr
  %flushed = llvm.call @fflush(%null) : (!llvm.ptr) -> i32
  %printed = llvm.call @dprintf(%stderr, %format, %message) vararg(!llvm.func<i32 (i32, ptr, ...)>) : (i32, !llvm.ptr, !llvm.ptr) -> i32
  llvm.call @_exit(%one) : (i32) -> ()
  llvm.unreachable
}

// Allocators that keep the guard's list. Their attributes let LLVM remove a needless buffer, as it does with malloc's.

llvm.func @pyopt.malloc(%size: i64) -> (!llvm.ptr {llvm.noalias}) attributes {no_inline, passthrough = [["allockind", "9"], ["alloc-family", "pyopt"]]} {
  %buffer = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
  llvm.call @pyopt.list(%buffer) : (!llvm.ptr) -> ()
  llvm.return %buffer : !llvm.ptr
}

llvm.func @pyopt.aligned_alloc(%alignment: i64, %size: i64) -> (!llvm.ptr {llvm.noalias}) attributes {no_inline, passthrough = [["allockind", "9"], ["alloc-family", "pyopt"]]} {
  %buffer = llvm.call @aligned_alloc(%alignment, %size) : (i64, i64) -> !llvm.ptr
  llvm.call @pyopt.list(%buffer) : (!llvm.ptr) -> ()
  llvm.return %buffer : !llvm.ptr
}

llvm.func @pyopt.list(%buffer: !llvm.ptr) {
  %one = llvm.mlir.constant(1 : i64) : i64
  %room = llvm.mlir.constant(4096 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %guard = llvm.call @pyopt.current_guard() : () -> !llvm.ptr
  %is_guarded = llvm.icmp "ne" %guard, %null : !llvm.ptr
  llvm.cond_br %is_guarded, ^look, ^done
^look:
  %count_at = llvm.getelementptr %guard[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %count = llvm.load %count_at : !llvm.ptr -> i64
  %fits = llvm.icmp "slt" %count, %room : i64
  llvm.cond_br %fits, ^add, ^done
^add:
  %buffers = llvm.getelementptr %guard[68] : (!llvm.ptr) -> !llvm.ptr, i64
  %entry = llvm.getelementptr %buffers[%count] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  llvm.store %buffer, %entry : !llvm.ptr, !llvm.ptr
  %more = llvm.add %count, %one : i64
  llvm.store %more, %count_at : i64, !llvm.ptr
  llvm.br ^done
^done:
  llvm.return
}

// A buffer that is not on this thread's list may be on a starter's, which other threads may be looking for too.
// So those lists are emptied: a failure then leaks their buffers, but frees none twice.
llvm.func @pyopt.free(%buffer: !llvm.ptr {llvm.allocptr}) attributes {no_inline, passthrough = [["allockind", "4"], ["alloc-family", "pyopt"]]} {
  %zero = llvm.mlir.constant(0 : i64) : i64
  %one = llvm.mlir.constant(1 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %guard = llvm.call @pyopt.current_guard() : () -> !llvm.ptr
  %is_guarded = llvm.icmp "ne" %guard, %null : !llvm.ptr
  llvm.cond_br %is_guarded, ^look, ^done
^look:
  %count_at = llvm.getelementptr %guard[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %buffers = llvm.getelementptr %guard[68] : (!llvm.ptr) -> !llvm.ptr, i64
  %count = llvm.load %count_at : !llvm.ptr -> i64
  %last = llvm.sub %count, %one : i64
  llvm.br ^test(%last : i64)
^test(%at: i64):
  %is_left = llvm.icmp "sge" %at, %zero : i64
  llvm.cond_br %is_left, ^compare, ^outward(%guard : !llvm.ptr)
^compare:
  %entry = llvm.getelementptr %buffers[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %listed = llvm.load %entry : !llvm.ptr -> !llvm.ptr
  %is_found = llvm.icmp "eq" %listed, %buffer : !llvm.ptr
  %before = llvm.sub %at, %one : i64
  llvm.cond_br %is_found, ^remove, ^test(%before : i64)
^remove:
  %last_entry = llvm.getelementptr %buffers[%last] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %moved = llvm.load %last_entry : !llvm.ptr -> !llvm.ptr
  llvm.store %moved, %entry : !llvm.ptr, !llvm.ptr
  llvm.store %last, %count_at : i64, !llvm.ptr
  llvm.br ^done
^outward(%inner: !llvm.ptr):
  %starter_at = llvm.getelementptr %inner[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %starter = llvm.load %starter_at : !llvm.ptr -> !llvm.ptr
  %has_starter = llvm.icmp "ne" %starter, %null : !llvm.ptr
  llvm.cond_br %has_starter, ^empty, ^done
^empty:
  %its_count_at = llvm.getelementptr %starter[2] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.store %zero, %its_count_at atomic monotonic {alignment = 8} : i64, !llvm.ptr
  llvm.br ^outward(%starter : !llvm.ptr)
^done:
  llvm.call @free(%buffer) : (!llvm.ptr) -> ()
  llvm.return
}

// Parallel loops. No jump may leave OpenMP's runtime, so each thread has a guard, and the starter fails afterwards.
//
//   struct Team { void (*body)(void *); void *shared; struct Guard *starter; char *message; };

llvm.func @pyopt.GOMP_parallel(%body: !llvm.ptr, %shared: !llvm.ptr, %threads: i32, %flags: i32) attributes {no_inline} {
  %words = llvm.mlir.constant(4 : i64) : i64
  %null = llvm.mlir.zero : !llvm.ptr
  %team = llvm.alloca %words x i64 : (i64) -> !llvm.ptr
  %guard = llvm.call @pyopt.current_guard() : () -> !llvm.ptr
  %is_guarded = llvm.icmp "ne" %guard, %null : !llvm.ptr
  %shared_at = llvm.getelementptr %team[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %starter_at = llvm.getelementptr %team[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %message_at = llvm.getelementptr %team[3] : (!llvm.ptr) -> !llvm.ptr, i64
  llvm.store %body, %team : !llvm.ptr, !llvm.ptr
  llvm.store %shared, %shared_at : !llvm.ptr, !llvm.ptr
  llvm.store %guard, %starter_at : !llvm.ptr, !llvm.ptr
  llvm.store %null, %message_at : !llvm.ptr, !llvm.ptr
  %guarded = llvm.mlir.addressof @pyopt.guard_thread : !llvm.ptr
  %function = llvm.select %is_guarded, %guarded, %body : i1, !llvm.ptr
  %argument = llvm.select %is_guarded, %team, %shared : i1, !llvm.ptr
  llvm.call @GOMP_parallel(%function, %argument, %threads, %flags) : (!llvm.ptr, !llvm.ptr, i32, i32) -> ()
  %message = llvm.load %message_at : !llvm.ptr -> !llvm.ptr
  %holds = llvm.icmp "eq" %message, %null : !llvm.ptr
  llvm.call @pyopt.check(%holds, %message) : (i1, !llvm.ptr) -> ()
  llvm.return
}

llvm.func @pyopt.guard_thread(%team: !llvm.ptr) {
  %null = llvm.mlir.zero : !llvm.ptr
  %key_at = llvm.mlir.addressof @pyopt.key : !llvm.ptr
  %shared_at = llvm.getelementptr %team[1] : (!llvm.ptr) -> !llvm.ptr, i64
  %starter_at = llvm.getelementptr %team[2] : (!llvm.ptr) -> !llvm.ptr, i64
  %message_at = llvm.getelementptr %team[3] : (!llvm.ptr) -> !llvm.ptr, i64
  %key = llvm.load %key_at : !llvm.ptr -> i64
  %body = llvm.load %team : !llvm.ptr -> !llvm.ptr
  %shared = llvm.load %shared_at : !llvm.ptr -> !llvm.ptr
  %starter = llvm.load %starter_at : !llvm.ptr -> !llvm.ptr
  %message = llvm.call @pyopt.guard(%body, %shared, %key, %starter) : (!llvm.ptr, !llvm.ptr, i64, !llvm.ptr) -> !llvm.ptr
  %failed = llvm.icmp "ne" %message, %null : !llvm.ptr
  llvm.cond_br %failed, ^report, ^done
^report:
  llvm.store %message, %message_at atomic monotonic {alignment = 8} : !llvm.ptr, !llvm.ptr
  llvm.br ^done
^done:
  llvm.return
}
