// Conversions of 16-bit floats, which LLVM expects of the compiler's support library.

llvm.func weak @__truncsfhf2(%number: f32) -> f16 {
  %fraction_bits = llvm.mlir.constant(10 : i64) : i64
  %wide = llvm.fpext %number : f32 to f64
  %bits = llvm.call @pyopt.narrow(%wide, %fraction_bits) : (f64, i64) -> i16
  %narrow = llvm.bitcast %bits : i16 to f16
  llvm.return %narrow : f16
}

llvm.func weak @__truncdfhf2(%number: f64) -> f16 {
  %fraction_bits = llvm.mlir.constant(10 : i64) : i64
  %bits = llvm.call @pyopt.narrow(%number, %fraction_bits) : (f64, i64) -> i16
  %narrow = llvm.bitcast %bits : i16 to f16
  llvm.return %narrow : f16
}

llvm.func weak @__truncsfbf2(%number: f32) -> bf16 {
  %fraction_bits = llvm.mlir.constant(7 : i64) : i64
  %wide = llvm.fpext %number : f32 to f64
  %bits = llvm.call @pyopt.narrow(%wide, %fraction_bits) : (f64, i64) -> i16
  %narrow = llvm.bitcast %bits : i16 to bf16
  llvm.return %narrow : bf16
}

llvm.func weak @__truncdfbf2(%number: f64) -> bf16 {
  %fraction_bits = llvm.mlir.constant(7 : i64) : i64
  %bits = llvm.call @pyopt.narrow(%number, %fraction_bits) : (f64, i64) -> i16
  %narrow = llvm.bitcast %bits : i16 to bf16
  llvm.return %narrow : bf16
}

llvm.func weak @__trunctfbf2(%number: f128) -> bf16 {
  %odd = llvm.call @pyopt.round_to_odd(%number) : (f128) -> f64
  %narrow = llvm.call @__truncdfbf2(%odd) : (f64) -> bf16
  llvm.return %narrow : bf16
}

llvm.func weak @__truncxfbf2(%number: f80) -> bf16 {
  %wide = llvm.fpext %number : f80 to f128
  %narrow = llvm.call @__trunctfbf2(%wide) : (f128) -> bf16
  llvm.return %narrow : bf16
}

// The neighbouring f64 whose last bit is set, unless the number is an f64. Rounding that again is as rounding once.
llvm.func @pyopt.round_to_odd(%number: f128) -> f64 {
  %nearest = llvm.fptrunc %number : f128 to f64
  %back = llvm.fpext %nearest : f64 to f128
  %magnitude = llvm.intr.fabs(%number) : (f128) -> f128
  %back_magnitude = llvm.intr.fabs(%back) : (f128) -> f128
  %went_up = llvm.fcmp "ogt" %back_magnitude, %magnitude : f128
  %is_inexact = llvm.fcmp "one" %back, %number : f128
  %bits = llvm.bitcast %nearest : f64 to i64
  %step = llvm.zext %went_up : i1 to i64
  %toward_zero = llvm.sub %bits, %step : i64
  %last_bit = llvm.zext %is_inexact : i1 to i64
  %odd_bits = llvm.or %toward_zero, %last_bit : i64
  %odd = llvm.bitcast %odd_bits : i64 to f64
  llvm.return %odd : f64
}

// The nearest 16-bit float with that many bits of fraction, ties to even.
llvm.func @pyopt.narrow(%number: f64, %fraction_bits: i64) -> i16 attributes {no_inline} {
  %one = llvm.mlir.constant(1 : i64) : i64
  %c14 = llvm.mlir.constant(14 : i64) : i64
  %c48 = llvm.mlir.constant(48 : i64) : i64
  %c52 = llvm.mlir.constant(52 : i64) : i64
  %c1023 = llvm.mlir.constant(1023 : i64) : i64
  %sign_bit = llvm.mlir.constant(0x8000 : i64) : i64
  %all_but_sign = llvm.mlir.constant(0x7FFF : i64) : i64
  %bits = llvm.bitcast %number : f64 to i64
  %top = llvm.lshr %bits, %c48 : i64
  %sign = llvm.and %top, %sign_bit : i64
  %magnitude = llvm.intr.fabs(%number) : (f64) -> f64
  %magnitude_bits = llvm.bitcast %magnitude : f64 to i64

  // The exponent, biased as in a double. Subnormals share the least one.
  %bias_bits = llvm.sub %c14, %fraction_bits : i64
  %half_range = llvm.shl %one, %bias_bits : i64
  %bias = llvm.sub %half_range, %one : i64
  %below_least = llvm.sub %c1023, %bias : i64
  %least = llvm.add %below_least, %one : i64
  %too_large = llvm.add %c1023, %half_range : i64
  %written = llvm.lshr %magnitude_bits, %c52 : i64
  %raised = llvm.intr.smax(%written, %least) : (i64, i64) -> i64
  %exponent = llvm.intr.smin(%raised, %too_large) : (i64, i64) -> i64

  // Adding a power of two whose last bit is worth one unit of the result makes the CPU round, and count the units.
  %dropped = llvm.sub %c52, %fraction_bits : i64
  %anchor_exponent = llvm.add %exponent, %dropped : i64
  %anchor_bits = llvm.shl %anchor_exponent, %c52 : i64
  %anchor = llvm.bitcast %anchor_bits : i64 to f64
  %sum = llvm.fadd %magnitude, %anchor : f64
  %sum_bits = llvm.bitcast %sum : f64 to i64
  %units = llvm.sub %sum_bits, %anchor_bits : i64

  // The leading one among the units carries into the exponent.
  %binade = llvm.sub %exponent, %least : i64
  %binade_bits = llvm.shl %binade, %fraction_bits : i64
  %rounded = llvm.add %binade_bits, %units : i64
  %all_ones = llvm.lshr %all_but_sign, %fraction_bits : i64
  %infinity = llvm.shl %all_ones, %fraction_bits : i64
  %clamped = llvm.intr.umin(%rounded, %infinity) : (i64, i64) -> i64
  %quiet_position = llvm.sub %fraction_bits, %one : i64
  %quiet = llvm.shl %one, %quiet_position : i64
  %nan = llvm.or %infinity, %quiet : i64
  %is_nan = llvm.fcmp "uno" %number, %number : f64
  %unsigned = llvm.select %is_nan, %nan, %clamped : i1, i64
  %signed = llvm.or %unsigned, %sign : i64
  %narrow = llvm.trunc %signed : i64 to i16
  llvm.return %narrow : i16
}

// Moves the bits into place, and corrects the exponent's bias by scaling with 2^112.
llvm.func weak @__extendhfsf2(%number: f16) -> f32 {
  %c13 = llvm.mlir.constant(13 : i32) : i32
  %sign_and_digits = llvm.mlir.constant(0x8FFFFFFF : i32) : i32
  %narrow_exponent = llvm.mlir.constant(0x7C00 : i32) : i32
  %wide_exponent = llvm.mlir.constant(0x7F800000 : i32) : i32
  %scale = llvm.mlir.constant(0x77800000 : f32) : f32
  %narrow = llvm.bitcast %number : f16 to i16
  %bits = llvm.sext %narrow : i16 to i32
  %shifted = llvm.shl %bits, %c13 : i32
  %placed = llvm.and %shifted, %sign_and_digits : i32
  %unscaled = llvm.bitcast %placed : i32 to f32
  %finite = llvm.fmul %unscaled, %scale : f32
  %special_bits = llvm.or %placed, %wide_exponent : i32
  %special = llvm.bitcast %special_bits : i32 to f32
  %exponent = llvm.and %bits, %narrow_exponent : i32
  %is_special = llvm.icmp "eq" %exponent, %narrow_exponent : i32
  %wide = llvm.select %is_special, %special, %finite : i1, f32
  llvm.return %wide : f32
}
