func.func @scale(%x: i32) -> (i32, i32) {
  %c6 = arith.constant 6 : i32
  %c8 = arith.constant 8 : i32
  %six = arith.muli %x, %c6 : i32
  %eight = arith.muli %x, %c8 : i32
  return %six, %eight : i32, i32
}
