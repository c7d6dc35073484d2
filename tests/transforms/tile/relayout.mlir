// RUN: pyopt %s -tile=sizes=3,2 | FileCheck %s
// RUN: pyopt %s --verify-semantics -tile="num-threads=2,2 fuse" -tile="sizes=3,2 peel" -o %t 2>&1 | FileCheck %s --check-prefix=SAME

// SAME: functions that agree: 5, {{.*}} not checked: 0

// The loops are the outer dimensions of the result, and only the last tiles have padding.
// CHECK-LABEL: @pack
// CHECK-COUNT-2: scf.for
// CHECK:           linalg.pack {{.*}} padding_value{{.*}} : tensor<?x?xi32> -> tensor<?x2x4x2xi32>
func.func @pack(%a: tensor<7x13xi32>, %to: tensor<4x4x4x2xi32>, %filler: i32) -> tensor<4x4x4x2xi32> {
  %r = linalg.pack %a padding_value(%filler : i32) outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2]
      into %to : tensor<7x13xi32> -> tensor<4x4x4x2xi32>
  return %r : tensor<4x4x4x2xi32>
}

// A tile may start within a block, so it is cut out of the blocks that it overlaps.
// CHECK-LABEL: @unpack
// CHECK-COUNT-2: scf.for
// CHECK:           %[[BLOCKS:.*]] = linalg.unpack
// CHECK-NEXT:      tensor.extract_slice %[[BLOCKS]]
func.func @unpack(%a: tensor<4x4x4x2xi32>, %to: tensor<7x13xi32>) -> tensor<7x13xi32> {
  %r = linalg.unpack %a outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [4, 2]
      into %to : tensor<4x4x4x2xi32> -> tensor<7x13xi32>
  return %r : tensor<7x13xi32>
}

// The block size is an operand, so it stays out of the types even where it is known.
// CHECK-LABEL: @dynamic_blocks
// CHECK: linalg.unpack {{.*}} : tensor<?x2x?xi32> -> tensor<?x2xi32>
func.func @dynamic_blocks(%a: tensor<3x2x4xi32>, %to: tensor<11x2xi32>) -> tensor<11x2xi32> {
  %c4 = arith.constant 4 : index
  %packed = tensor.cast %a : tensor<3x2x4xi32> to tensor<3x2x?xi32>
  %r = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [%c4] into %to : tensor<3x2x?xi32> -> tensor<11x2xi32>
  return %r : tensor<11x2xi32>
}

// Some tiles are all padding, and the body needs indices into the whole result.
// CHECK-LABEL: @pad
// CHECK-COUNT-2: scf.for
// CHECK:           tensor.pad
// CHECK:           } : tensor<?x?xindex> to tensor<3x2xindex>
func.func @pad(%a: tensor<3x4xindex>) -> tensor<12x6xindex> {
  %r = tensor.pad %a low[4, 0] high[5, 2] {
  ^bb0(%i: index, %j: index):
    %product = arith.muli %i, %j : index
    tensor.yield %product : index
  } : tensor<3x4xindex> to tensor<12x6xindex>
  return %r : tensor<12x6xindex>
}

func.func @padded_convolution(%a: tensor<1x6x2xi32>, %w: tensor<3x2x3xi32>, %to: tensor<1x4x3xi32>, %filler: i32)
    -> tensor<1x4x3xi32> {
  %padded = tensor.pad %a low[0, 4, 0] high[0, 1, 0] {
  ^bb0(%n: index, %x: index, %c: index):
    tensor.yield %filler : i32
  } : tensor<1x6x2xi32> to tensor<1x11x2xi32>
  %r = linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>, dilations = dense<2> : tensor<1xi64>}
      ins(%padded, %w : tensor<1x11x2xi32>, tensor<3x2x3xi32>) outs(%to : tensor<1x4x3xi32>) -> tensor<1x4x3xi32>
  return %r : tensor<1x4x3xi32>
}
