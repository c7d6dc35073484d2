module attributes {transform.with_named_sequence} {
  transform.named_sequence @by_rows(%op: !transform.any_op {transform.consumed}) {
    %tile, %loop = transform.structured.tile_using_for %op tile_sizes [3]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
  transform.named_sequence @mark(%op: !transform.any_op {transform.readonly}, %n: !transform.param<i64> {transform.readonly}) {
    transform.annotate %op "marked" = %n : !transform.any_op, !transform.param<i64>
    transform.yield
  }
}
