func.func @main() -> f32 {
  %low = arith.constant 10.0 : f32
  %high = arith.constant 20.0 : f32
  %quarter = arith.constant 0.25 : f32
  %mixed = blend.mix %low to %high by %quarter : f32
  return %mixed : f32
}
