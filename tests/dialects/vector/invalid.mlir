// RUN: pyopt %s -split-input-file -verify-diagnostics

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{cannot stretch 'vector<4xf32>' to 'vector<8xf32>': only a fixed dimension of 1 stretches}}
  vector.broadcast %v : vector<4xf32> to vector<8xf32>
  return
}

// -----

func.func @f(%w: vector<2x4xf32>) {
  // expected-error @below {{source rank is higher than destination rank}}
  vector.broadcast %w : vector<2x4xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{needs the same element type in 'vector<4xf32>' and 'vector<4xi32>'}}
  vector.broadcast %v : vector<4xf32> to vector<4xi32>
  return
}

// -----

func.func @f(%w: vector<2x4xf32>) {
  // expected-error @below {{has index 2 in a dimension of size 2}}
  vector.extract %w[2] : vector<4xf32> from vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{has more indices than the vector has dimensions}}
  vector.extract %v[0, 0] : f32 from vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{expects a scalar instead of a 0-D vector}}
  vector.extract %v[0] : vector<f16> from vector<4xf32>
  return
}

// -----

func.func @f(%x: f32, %w: vector<2x4xf32>) {
  // expected-error @below {{expects its value to have type 'vector<4xf32>', but got 'f32'}}
  vector.insert %x, %w[0] : f32 into vector<2x4xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{needs 4 elements of type 'f32' for 'vector<4xf32>'}}
  vector.from_elements %x, %x : vector<4xf32>
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @below {{prints a string with nothing else}}
  vector.print %x : f32 str "text"
  return
}

// -----

func.func @f(%w: vector<2x4xf32>) {
  // expected-error @below {{has different numbers of elements at source and result}}
  vector.shape_cast %w : vector<2x4xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%s: vector<[4]xf32>) {
  // expected-error @below {{changes the number of scalable dimensions}}
  vector.shape_cast %s : vector<[4]xf32> to vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{needs the same number of bits along the innermost dimension}}
  vector.bitcast %v : vector<4xf32> to vector<4xf16>
  return
}

// -----

func.func @f(%w: vector<2x4xf32>) {
  // expected-error @below {{may only change the innermost dimension}}
  vector.bitcast %w : vector<2x4xf32> to vector<4x2xf32>
  return
}

// -----

func.func @f(%w: vector<2x4xf32>) {
  // expected-error @below {{needs a permutation of 2 dimensions, but got [0, 0]}}
  vector.transpose %w, [0, 0] : vector<2x4xf32> to vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>) {
  // expected-error @below {{operands may differ only in their leading dimension}}
  vector.shuffle %v, %w [0] : vector<4xf32>, vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{has a mask index out of range}}
  vector.shuffle %v, %v [8] : vector<4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{expects its result to have type 'vector<8xf32>', but got 'vector<4xf32>'}}
  vector.interleave %v, %v : vector<4xf32> -> vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{has a slice of 2 at offset 3 in a dimension of size 4}}
  vector.extract_strided_slice %v {offsets = [3], sizes = [2], strides = [1]} : vector<4xf32> to vector<2xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{supports only strides of 1}}
  vector.extract_strided_slice %v {offsets = [0], sizes = [2], strides = [2]} : vector<4xf32> to vector<2xf32>
  return
}

// -----

func.func @f(%s: vector<[4]xf32>) {
  // expected-error @below {{must take the whole of a scalable dimension}}
  vector.extract_strided_slice %s {offsets = [0], sizes = [2], strides = [1]} : vector<[4]xf32> to vector<[2]xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>) {
  // expected-error @below {{needs one offset for each dimension of the destination}}
  vector.insert_strided_slice %v, %w {offsets = [0], strides = [1]} : vector<4xf32> into vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %s: vector<[4]xf32>) {
  // expected-error @below {{must fill the whole of a scalable dimension}}
  vector.insert_strided_slice %v, %s {offsets = [0], strides = [1]} : vector<4xf32> into vector<[4]xf32>
  return
}

// -----

func.func @f(%s: vector<[4]xf32>) {
  // expected-error @below {{needs a position that is a multiple of the part's length}}
  vector.scalable.extract %s[2] : vector<4xf32> from vector<[4]xf32>
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @below {{needs one bound for each dimension, or one for a 0-D mask}}
  vector.create_mask %i, %i : vector<4xi1>
  return
}

// -----

func.func @f() {
  // expected-error @below {{has a size outside the bounds of its dimension}}
  vector.constant_mask [5] : vector<4xi1>
  return
}

// -----

func.func @f() {
  // expected-error @below {{must set all or none of a scalable dimension}}
  vector.constant_mask [2] : vector<[4]xi1>
  return
}

// -----

func.func @f() {
  // expected-error @below {{needs all its sizes to be zero if one is}}
  vector.constant_mask [0, 2] : vector<4x4xi1>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %k: vector<4xi1>) {
  // expected-error @below {{cannot mask 'arith.addf'}}
  vector.mask %k { arith.addf %v, %v : vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>, %k: vector<4xi1>) {
  // expected-error @below {{expects its mask to have type 'vector<2x4xi1>', but got 'vector<4xi1>'}}
  vector.mask %k { vector.multi_reduction <add>, %w, %v [0] : vector<2x4xf32> to vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  return
}

// -----

func.func @f(%x: f32, %v: vector<4xf32>, %k: vector<4xi1>) {
  // expected-error @below {{does not expect a passthru value for this operation}}
  vector.mask %k, %x { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  return
}

// -----

func.func @f(%i: index, %m: memref<4x4xf32>) {
  // expected-error @below {{expected 2 indices for 'memref<4x4xf32>', but got 1}}
  vector.load %m[%i] : memref<4x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %col: memref<4xf32, strided<[2]>>) {
  // expected-error @below {{needs a memref whose innermost dimension has unit stride}}
  vector.load %col[%i] : memref<4xf32, strided<[2]>>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %m: memref<4x4xf32>) {
  // expected-error @below {{'alignment' must be a power of two}}
  vector.load %m[%i, %i] {alignment = 3} : memref<4x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %w: vector<2x4xf32>, %k: vector<4xi1>, %m: memref<4x4xf32>) {
  // expected-error @below {{needs the same shape in 'vector<4xi1>' and 'vector<2x4xf32>'}}
  vector.maskedstore %m[%i, %i], %k, %w : memref<4x4xf32>, vector<4xi1>, vector<2x4xf32>
  return
}

// -----

func.func @f(%i: index, %v: vector<4xf32>, %k: vector<4xi1>, %ix: vector<4xi32>, %t: tensor<?x?xf32>) {
  // expected-error @below {{gives a result of its base's type, for a tensor only}}
  vector.scatter %t[%i, %i] [%ix], %k, %v : tensor<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @below {{needs the same dimensions in all, those of memref and vector taken together}}
  vector.type_cast %m : memref<4x4xf32> to memref<vector<2x4xf32>>
  return
}

// -----

func.func @f(%x: f32, %i: index, %m: memref<4x4xf32>) {
  // expected-error @below {{requires a permutation_map with 1 results for 'vector<4xf32>'}}
  vector.transfer_read %m[%i, %i], %x {permutation_map = affine_map<(i, j) -> (i, j)>} : memref<4x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%x: f32, %i: index, %m: memref<4x4xf32>) {
  // expected-error @below {{requires a projected permutation_map}}
  vector.transfer_read %m[%i, %i], %x {permutation_map = affine_map<(i, j) -> (i + j)>} : memref<4x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%x: f32, %i: index, %m: memref<4x4xf32>) {
  // expected-error @below {{requires one in_bounds flag for each result of its permutation_map}}
  vector.transfer_read %m[%i, %i], %x {in_bounds = [true, true]} : memref<4x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %m: memref<4x4xf32>) {
  // expected-error @below {{is written as %base[...], %padding, and perhaps %mask, with the types of base and vector}}
  vector.transfer_read %m[%i, %i] : memref<4x4xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%i: index, %v: vector<4xf32>, %m: memref<4x4xf32>) {
  // expected-error @below {{should not have broadcast dimensions}}
  vector.transfer_write %v, %m[%i, %i] {permutation_map = affine_map<(i, j) -> (0)>} : vector<4xf32>, memref<4x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>) {
  // expected-error @below {{cannot combine elements of type 'f32' with kind 'xor'}}
  vector.reduction <xor>, %v : vector<4xf32> into f32
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>) {
  // expected-error @below {{expects a scalar or a 1-D vector as its second operand}}
  vector.outerproduct %v, %w : vector<4xf32>, vector<2x4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %s: vector<[4]xf32>) {
  // expected-error @below {{needs a scalable second operand if the first is scalable}}
  vector.outerproduct %s, %v : vector<[4]xf32>, vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>) {
  // expected-error @below {{operands disagree on the extent of loop d0}}
  vector.contract {indexing_maps = [affine_map<(d0, d1) -> (d0, d1)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %w, %v, %v : vector<2x4xf32>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>) {
  // expected-error @below {{expects at least one reduction loop that both factors use}}
  vector.contract {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %w, %v, %v : vector<2x4xf32>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f(%v: vector<4xf32>, %w: vector<2x4xf32>) {
  // expected-error @below {{expects indexing map 0 to take 2 dimensions and give 2}}
  vector.contract {indexing_maps = [affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d1)>, affine_map<(d0, d1) -> (d0)>], iterator_types = ["parallel", "reduction"], kind = #vector.kind<add>} %w, %v, %v : vector<2x4xf32>, vector<4xf32> into vector<4xf32>
  return
}

// -----

func.func @f(%m: memref<f32>, %x: f32) {
  // expected-error @below {{requires a permutation_map with 1 results}}
  %0 = vector.transfer_read %m[], %x : memref<f32>, vector<1xf32>
  return
}
