// A dot product of bytes that is right at every vector length. The mask turns off the lanes past the end.
func.func @dot(%x: memref<?xi8>, %y: memref<?xi8>) -> i32 {
  %c0 = arith.constant 0 : index
  %c16 = arith.constant 16 : index
  %nothing = arith.constant dense<0> : vector<[16]xi8>
  %zeros = arith.constant dense<0> : vector<[4]xi32>
  %length = memref.dim %x, %c0 : memref<?xi8>
  %vscale = vector.vscale
  %step = arith.muli %vscale, %c16 : index
  %sums = scf.for %i = %c0 to %length step %step iter_args(%acc = %zeros) -> vector<[4]xi32> {
    %left = arith.subi %length, %i : index
    %mask = vector.create_mask %left : vector<[16]xi1>
    %a = vector.maskedload %x[%i], %mask, %nothing : memref<?xi8>, vector<[16]xi1>, vector<[16]xi8> into vector<[16]xi8>
    %b = vector.maskedload %y[%i], %mask, %nothing : memref<?xi8>, vector<[16]xi1>, vector<[16]xi8> into vector<[16]xi8>
    %new = arm_sve.sdot %acc, %a, %b : vector<[16]xi8> to vector<[4]xi32>
    scf.yield %new : vector<[4]xi32>
  }
  %sum = vector.reduction <add>, %sums : vector<[4]xi32> into i32
  return %sum : i32
}

memref.global "private" constant @threes : memref<100xi8> = dense<-3>

func.func @main() -> i32 {
  %fixed = memref.get_global @threes : memref<100xi8>
  %x = memref.cast %fixed : memref<100xi8> to memref<?xi8>
  %sum = call @dot(%x, %x) : (memref<?xi8>, memref<?xi8>) -> i32
  return %sum : i32
}
