// A property of the llvm dialect that changes meaning is honoured or refused, in `<{...}>` and in `{...}` alike.
// RUN: not pyopt-translate %s -mlir-to-llvmir -split-input-file 2> %t.errors | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERROR < %t.errors

llvm.func @g(i8) -> i8
// CHECK: define void @f({{.*}}) convergent "target-cpu"="znver4" "denormal-fp-math"="preserve-sign" "target-features"="+avx,-fma" {
llvm.func @f(%p: !llvm.ptr, %n: i8) attributes {
  convergent, denormal_fp_math = "preserve-sign", frame_pointer = #llvm.framePointerKind<all>, target_cpu = "znver4",
  target_features = #llvm.target_features<["+avx", "-fma"]>
} {
  // CHECK: alloca inalloca float, i8 %1
  "llvm.alloca"(%n) <{elem_type = f32, inalloca}> : (i8) -> !llvm.ptr
  // CHECK: call zeroext i8 @g(i8 signext %1) convergent
  "llvm.call"(%n) <{arg_attrs = [{llvm.signext}], callee = @g, convergent, op_bundle_sizes = array<i32>,
      operandSegmentSizes = array<i32: 1, 0>, res_attrs = [{llvm.zeroext}]}> : (i8) -> i8
  // CHECK: atomicrmw add ptr %0, i8 %1 monotonic
  llvm.atomicrmw add %p, %n syncscope("singlethread") monotonic : !llvm.ptr, i8
  llvm.return
}

// -----
// ERROR: properties.mlir:{{[0-9]+}}:1: error: 'llvm.func' op has the attribute 'arm_streaming', which pyopt cannot translate
"llvm.func"() <{arm_streaming, function_type = !llvm.func<void ()>, sym_name = "f"}> ({}) : () -> ()

// -----
// ERROR: properties.mlir:{{[0-9]+}}:1: error: 'llvm.mlir.global' op has the attribute 'comdat'
llvm.mlir.global @x(1 : i32) {comdat = @group::@any} : i32

// -----
// ERROR: properties.mlir:{{[0-9]+}}:1: error: 'llvm.func' op attribute 'target_features' must be like
llvm.func @f() attributes {target_features = "+avx"}
