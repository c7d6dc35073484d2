// Every property that MLIR 22 gives these ops survives, so mlir-opt reads our text as it reads the input.
// REQUIRES: mlir-opt
// RUN: %mlir-opt %s -mlir-print-op-generic -mlir-print-local-scope > %t.wanted
// RUN: pyopt %t.wanted -allow-unregistered-dialect -verify-roundtrip \
// RUN:   | %mlir-opt -mlir-print-op-generic -mlir-print-local-scope | diff %t.wanted -

llvm.mlir.global @x(1 : i32) {dbg_exprs = [], target_specific_attrs = ["a", ["b", "c"]]} : i32
llvm.func @g(f32) -> f32

llvm.func @instructions(%p: !llvm.ptr, %n: i64, %x: f32, %v: vector<4xi32>, %mask: vector<4xi1>, %c: i1) {
  llvm.alloca inalloca %n x f32 : (i64) -> !llvm.ptr
  llvm.load %p atomic syncscope("singlethread") monotonic invariant_group dereferenceable<bytes = 4>
      {access_groups = [], alignment = 8, tbaa = []} : !llvm.ptr -> !llvm.ptr
  llvm.store %n, %p atomic syncscope("singlethread") monotonic invariant_group
      {alias_scopes = [#llvm.alias_scope<id = "a", domain = <id = "d">>], alignment = 8} : i64, !llvm.ptr
  llvm.atomicrmw add %p, %n syncscope("singlethread") monotonic {noalias_scopes = []} : !llvm.ptr, i64
  llvm.cmpxchg %p, %n, %n syncscope("singlethread") monotonic monotonic {tbaa = []} : !llvm.ptr, i64
  llvm.inttoptr %n dereferenceable<bytes = 4> : i64 to !llvm.ptr
  llvm.call @g(%x) {always_inline, convergent, inline_hint, no_unwind, tbaa = [], will_return}
      : (f32 {llvm.inreg}) -> (f32 {llvm.noundef})
  llvm.call_intrinsic "llvm.fabs"(%x) : (f32 {llvm.noundef}) -> (f32 {llvm.noundef})
  "llvm.intr.memcpy"(%p, %p, %n) <{arg_attrs = [{llvm.align = 4}, {}, {}], isVolatile = false, tbaa = []}>
      : (!llvm.ptr, !llvm.ptr, i64) -> ()
  "llvm.intr.masked.compressstore"(%v, %p, %mask) <{arg_attrs = [{}, {llvm.align = 4}, {}]}>
      : (vector<4xi32>, !llvm.ptr, vector<4xi1>) -> ()
  llvm.switch %n : i64, ^a [1: ^b] {branch_weights = array<i32: 1, 2>}
^a:
  llvm.br ^b {loop_annotation = #llvm.loop_annotation<mustProgress = true>}
^b:
  llvm.cond_br %c, ^a, ^b {loop_annotation = #llvm.loop_annotation<mustProgress = true>}
}

llvm.func @function() vscale_range(1, 2) attributes {
  arm_new_za, arm_streaming, convergent, denormal_fp_math = "preserve-sign", denormal_fp_math_f32 = "ieee",
  fp_contract = "fast", frame_pointer = #llvm.framePointerKind<"non-leaf">, function_entry_count = 3,
  garbageCollector = "shadow-stack", inline_hint, instrument_function_entry = "a", no_inline, no_nans_fp_math = true,
  optimize_none, personality = @g, prefer_vector_width = "128", reqd_work_group_size = array<i32: 1, 1, 1>,
  target_cpu = "znver4", target_features = #llvm.target_features<["+avx"]>, uwtable_kind = #llvm.uwtableKind<sync>
} {
  llvm.return
}
