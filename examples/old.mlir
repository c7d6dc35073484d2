// As it would have been written in 2020.
func @widen(%a: vector<8xi8>, %b: vector<8xi8>) -> vector<8xi16> {
  %product = neon.smull %a, %b : vector<8xi8> to vector<8xi16>
  %twice = addi %product, %product : vector<8xi16>
  return %twice : vector<8xi16>
}
