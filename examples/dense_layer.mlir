// A dense layer, relu(x * w + bias), and a script that makes it fast. docs/scripts.md goes through it.
func.func @dense(%x: tensor<100x512xf32>, %w: tensor<512x1000xf32>, %bias: tensor<1000xf32>) -> tensor<100x1000xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<100x1000xf32>
  %start = linalg.broadcast ins(%bias : tensor<1000xf32>) outs(%empty : tensor<100x1000xf32>) dimensions = [0]
  %sums = linalg.matmul ins(%x, %w : tensor<100x512xf32>, tensor<512x1000xf32>)
                        outs(%start : tensor<100x1000xf32>) -> tensor<100x1000xf32>
  %relu = linalg.map ins(%sums : tensor<100x1000xf32>) outs(%empty : tensor<100x1000xf32>) (%sum: f32, %old: f32) {
    %positive = arith.maximumf %sum, %zero : f32
    linalg.yield %positive : f32
  }
  return %relu : tensor<100x1000xf32>
}

!op = !transform.any_op

// Each sequence includes the one before it, so any of them can be the entry point.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @tile(%root: !op {transform.readonly}) -> !op {
    %relu = transform.structured.match ops{["linalg.map"]} in %root : (!op) -> !op
    %tile, %columns, %rows = transform.structured.tile_using_for %relu tile_sizes [6, 16] interchange = [1, 0]
      : (!op) -> (!op, !op, !op)
    transform.yield %rows : !op
  }

  transform.named_sequence @fuse(%root: !op {transform.readonly}) {
    %rows = transform.include @tile failures(propagate) (%root) : (!op) -> !op
    %producers = transform.structured.match ops{["linalg.matmul", "linalg.broadcast"]} in %root : (!op) -> !op
    transform.structured.fuse_into_containing_op %producers into %rows : (!op, !op) -> (!op, !op)
    transform.yield
  }

  transform.named_sequence @pad(%root: !op {transform.readonly}) -> !op {
    transform.include @fuse failures(propagate) (%root) : (!op) -> ()
    %matmul = transform.structured.match ops{["linalg.matmul"]} in %root : (!op) -> !op
    %padded, %pads, %copy = transform.structured.pad %matmul
      {padding_dimensions = [0, 1], nofold_flags = [0, 1, 0], copy_back_op = "none"} : (!op) -> (!op, !op, !op)
    %weights = transform.get_producer_of_operand %padded[1] : (!op) -> !op
    transform.structured.hoist_pad %weights by 1 loops : (!op) -> !op
    %inputs = transform.get_producer_of_operand %padded[0] : (!op) -> !op
    transform.structured.hoist_pad %inputs by 2 loops : (!op) -> !op
    transform.yield %padded : !op
  }

  transform.named_sequence @__transform_main(%root: !op {transform.readonly}) {
    %matmul = transform.include @pad failures(propagate) (%root) : (!op) -> !op
    %step, %depth = transform.structured.tile_using_for %matmul tile_sizes [0, 0, 4] : (!op) -> (!op, !op)
    transform.structured.vectorize %step : !op
    %others = transform.structured.match ops{["linalg.broadcast", "linalg.map"]} in %root : (!op) -> !op
    transform.structured.vectorize %others vector_sizes [6, 16] : !op
    transform.apply_licm to %depth : !op
    transform.loop.hoist_loop_invariant_subsets %depth : !op
    transform.yield
  }
}
