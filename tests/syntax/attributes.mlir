// RUN: pyopt %s -allow-unregistered-dialect -split-input-file > %t
// RUN: FileCheck %s < %t
// RUN: pyopt %s -allow-unregistered-dialect -split-input-file -mlir-print-op-generic \
// RUN:   | pyopt -allow-unregistered-dialect -split-input-file | diff - %t

// CHECK: a = -1 : i8, b = 255 : ui8, c = true, d = 16 : i64, e = [1, 2.000000e+00, 3 : i32]
"test.integers"() {a = 255 : i8, b = 255 : ui8, c = 1 : i1, d = 0x10, e = [1, 2.0, 3 : i32]} : () -> ()
// CHECK: a = 0.699999988 : f32, b = 0x7FC00001 : f32, c = -0.000000e+00 : f64, d = 0x7C00 : f16
"test.floats"() {a = 0.7 : f32, b = 0x7FC00001 : f32, c = -0.0, d = 1.0e9 : f16} : () -> ()
// CHECK: a = 1.10000000000000008882 : f80, b = 1.015630e-01 : f8E4M3FN
"test.odd_floats"() {a = 1.1 : f80, b = 0.1 : f8E4M3FN} : () -> ()
// CHECK: {a = "\0A\22\C3\A9", "b c", d = @m::@"f 1"}
"test.names"() {d = @m::@"f 1", a = "\n\"é", "b c" = unit} : () -> ()
// CHECK: a = dense<7> : tensor<2xi8>, b = dense<[1, 2]> : tensor<2xi16>, c = dense<(1,2)> : tensor<complex<i8>>
"test.dense"() {a = dense<[7, 7]> : tensor<2xi8>, b = dense<"0x01000200"> : tensor<2xi16>,
                c = dense<(1, 2)> : tensor<complex<i8>>} : () -> ()
// CHECK: a = dense<["x", "y"]> : tensor<2x!test.text>, b = sparse<{{\[}}[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi32>
"test.rare"() {a = dense<["x", "y"]> : tensor<2x!test.text>, b = sparse<[[0, 1], [1, 0]], [5, 6]> : tensor<2x2xi32>} : () -> ()
// CHECK: a = array<i1: true>, b = strided<[?, 1]>, c = #test.pretty<(i1) -> i1>, d = !test<"a>b">
"test.others"() {a = array<i1: true>, b = strided<[?, 1], offset: 0>, c = #test<pretty<(i1) -> i1>>, d = !test<"a>b">} : () -> ()
// CHECK: (tensor<0x4xf32>, memref<4xf32>, memref<*xi1, 3>, vector<2x[4]xindex>, tuple<>)
%0:5 = "test.types"() : () -> (tensor<0 x 4 x f32>, memref<4xf32, affine_map<(i) -> (i)>, 0>, memref<*xi1, 3>, vector<2x[4]xindex>, tuple<>)

// -----
// An alias comes after those that it holds.
// CHECK:      #distinct = distinct[0]<1 : i8>
// CHECK-NEXT: #map = affine_map<(d0, d1)[s0] -> (d0 + s0 + 3, d1 mod 4, d0 * 2)>
// CHECK-NEXT: #set = affine_set<(d0) : (-d0 + 9 >= 0)>
// CHECK-NEXT: #distinct1 = distinct[1]<#map>
// CHECK:      a = #set, b = [#distinct, #distinct1, #distinct]
#sums = affine_map<(i, j)[n] -> (1 + i + n + 2, j - (j floordiv 4) * 4, (i * 8) floordiv 4)>
"test.aliases"() {a = affine_set<(i) : (i <= 9)>, b = [distinct[7]<1 : i8>, distinct[3]<#sums>, distinct[7]<1 : i8>]} : () -> ()

// -----
// The attributes of a named argument make no alias.
// CHECK: func.func @inline_map(%arg0: i1 {test.map = affine_map<(d0) -> (d0 + 1)>})
func.func @inline_map(%a: i1 {test.map = affine_map<(d0) -> (d0 + 1)>}) { return }

// -----
// CHECK: a = dense_resource<weights> : tensor<2xi16>, b = dense_resource<__elided__> : tensor<9xf32>
// CHECK: memref.global @g : memref<2xi16> = dense_resource<weights>
// CHECK: arith.constant dense_resource<weights> : tensor<2xi16>
// CHECK: weights: "0x0200000001000200"
"test.resources"() {a = dense_resource<weights> : tensor<2xi16>, b = dense_resource<__elided__> : tensor<9xf32>} : () -> ()
memref.global @g : memref<2xi16> = dense_resource<weights>
%0 = arith.constant dense_resource<weights> : tensor<2xi16>
{-# dialect_resources: { builtin: { weights: "0x0200000001000200" } } #-}
