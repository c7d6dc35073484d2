// RUN: pyopt %s | pyopt-translate -mlir-to-llvmir | FileCheck %s
// RUN: pyopt-translate -mlir-to-llvmir -g %s | FileCheck %s --check-prefix=LINES

// CHECK: @"odd \22name\22" = private constant [3 x i8] c"\22\0A\\"
llvm.mlir.global private constant @"odd \"name\""("\"\n\\")
// CHECK: @rows = global [2 x <2 x float>] [<2 x float> <float 1.000000e+00, float 0x3FB99999A0000000>, <2 x float> <float -0.000000e+00, float 0x7FF8000020000000>], align 64
llvm.mlir.global @rows(dense<[[1.0, 0.1], [-0.0, 0x7FC00001]]> : tensor<2x2xf32>) {alignment = 64} : !llvm.array<2 x vector<2xf32>>
// CHECK: @placed = internal externally_initialized global i32 1, section ".m\22ine"
llvm.mlir.global internal @placed(1 : i32) {externally_initialized, section = ".m\"ine"} : i32
// CHECK: declare void @early() section ".init"
llvm.func @early() attributes {section = ".init"}
// CHECK: @elsewhere = external global half
llvm.mlir.global @elsewhere() : f16
// CHECK: @record = global { i64, ptr } { i64 undef, ptr getelementptr (float, ptr @rows, i32 1) }
llvm.mlir.global @record() : !llvm.struct<(i64, ptr)> {
  %empty = llvm.mlir.undef : !llvm.struct<(i64, ptr)>
  %rows = llvm.mlir.addressof @rows : !llvm.ptr
  %second = llvm.getelementptr %rows[1] : (!llvm.ptr) -> !llvm.ptr, f32
  %record = llvm.insertvalue %second, %empty[1] : !llvm.struct<(i64, ptr)>
  llvm.return %record : !llvm.struct<(i64, ptr)>
}

// CHECK: declare noalias ptr @malloc(i64)
llvm.func @malloc(i64) -> !llvm.ptr

// CHECK-LABEL: define i32 @two_edges_to_one_block(i1 %0, i32 %1)
// CHECK: br i1 %0, label %3, label %edge0
// CHECK: phi i32 [ %1, %2 ], [ -1, %edge0 ]
llvm.func @two_edges_to_one_block(%c: i1, %a: i32) -> i32 {
  %ones = llvm.mlir.constant(0xFFFFFFFF : i32) : i32
  llvm.cond_br %c, ^join(%a : i32), ^join(%ones : i32)
^join(%chosen: i32):
  // LINES: ret i32 %4, !dbg ![[AT:[0-9]+]]
  // LINES: ![[AT]] = !DILocation(line: 7, column: 9,
  llvm.return %chosen : i32 loc("kernel.py":7:9)
}

// CHECK-LABEL: define void @intrinsics(ptr noalias %0,
llvm.func @intrinsics(%p: !llvm.ptr {llvm.noalias}, %m: vector<4xi1>, %v: vector<[2]xi64>) {
  // CHECK: call <4 x float> @llvm.masked.load.v4f32.p0(ptr %0, i32 4, <4 x i1> %1, <4 x float> poison)
  %0 = llvm.intr.masked.load %p, %m {alignment = 4 : i32} : (!llvm.ptr, vector<4xi1>) -> vector<4xf32>
  // CHECK: call fast <4 x float> @llvm.sqrt.v4f32(
  %1 = llvm.intr.sqrt(%0) {fastmathFlags = #llvm.fastmath<fast>} : (vector<4xf32>) -> vector<4xf32>
  // CHECK: getelementptr inbounds i8, ptr %0, i32 1
  %2 = llvm.getelementptr inbounds|nuw %p[1] : (!llvm.ptr) -> !llvm.ptr, i8
  // CHECK: add <vscale x 2 x i64> %2, shufflevector (<vscale x 2 x i64> insertelement ({{.*}} poison, i64 3, i64 0)
  %three = llvm.mlir.constant(dense<3> : vector<[2]xindex>) : vector<[2]xi64>
  %3 = llvm.add %v, %three : vector<[2]xi64>
  // LINES: !DILocation(line: 0, column: 0,
  llvm.return loc("kernel.py":99999999999:99999)
}
// CHECK: declare <4 x float> @llvm.sqrt.v4f32(<4 x float>)
