// Each op prints as it is written.
// RUN: pyopt %s --keep-names -mlir-print-local-scope | FileCheck %s
// RUN: pyopt %s -mlir-print-op-generic --keep-names | pyopt --keep-names -mlir-print-local-scope | FileCheck %s

// CHECK: func.func @f
func.func @f(
    %x: f32,
    %i: index,
    %v: vector<4xf32>,
    %w: vector<2x4xf32>,
    %s: vector<[4]xf32>,
    %k: vector<4xi1>,
    %ix: vector<4xi32>,
    %m: memref<4x4xf32>,
    %t: tensor<?x?xf32>) {
  // CHECK-NEXT: %splat = vector.broadcast %x : f32 to vector<2x4xf32>
  %splat = vector.broadcast %x : f32 to vector<2x4xf32>
  // CHECK-NEXT: %lane = vector.extract %w[1, %i] : f32 from vector<2x4xf32>
  %lane = vector.extract %w[1, %i] : f32 from vector<2x4xf32>
  // CHECK-NEXT: %set = vector.insert %v, %w [%i] : vector<4xf32> into vector<2x4xf32>
  %set = vector.insert %v, %w [%i] : vector<4xf32> into vector<2x4xf32>
  // CHECK-NEXT: %part = vector.scalable.extract %s[4] : vector<4xf32> from vector<[4]xf32>
  %part = vector.scalable.extract %s[4] : vector<4xf32> from vector<[4]xf32>
  // CHECK-NEXT: %pair = vector.from_elements %x, %x : vector<2xf32>
  %pair = vector.from_elements %x, %x : vector<2xf32>
  // CHECK-NEXT: %step = vector.step : vector<[4]xindex>
  %step = vector.step : vector<[4]xindex>
  // CHECK-NEXT: %vscale = vector.vscale
  %vscale = vector.vscale
  // CHECK-NEXT: %pick = vector.shuffle %v, %v [7, -1] : vector<4xf32>, vector<4xf32>
  %pick = vector.shuffle %v, %v [7, -1] : vector<4xf32>, vector<4xf32>
  // CHECK-NEXT: %even, %odd = vector.deinterleave %v : vector<4xf32> -> vector<2xf32>
  %even, %odd = vector.deinterleave %v : vector<4xf32> -> vector<2xf32>
  // CHECK-NEXT: %turned = vector.transpose %w, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %turned = vector.transpose %w, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  // CHECK-NEXT: %slice = vector.insert_strided_slice %v, %w {offsets = [1, 0], strides = [1]} : vector<4xf32> into vector<2x4xf32>
  %slice = vector.insert_strided_slice %v, %w {offsets = [1, 0], strides = [1]} : vector<4xf32> into vector<2x4xf32>
  // CHECK-NEXT: %first = vector.create_mask %i : vector<4xi1>
  %first = vector.create_mask %i : vector<4xi1>
  // CHECK-NEXT: %three = vector.constant_mask [3] : vector<4xi1>
  %three = vector.constant_mask [3] : vector<4xi1>
  // CHECK-NEXT: %sum = vector.mask %k { vector.reduction <add>, %v, %x fastmath<reassoc> : vector<4xf32> into f32 } : vector<4xi1> -> f32
  %sum = vector.mask %k { vector.reduction <add>, %v, %x fastmath<reassoc> : vector<4xf32> into f32 } : vector<4xi1> -> f32
  // CHECK-NEXT: %most = vector.multi_reduction <maxnumf>, %w, %v [0] : vector<2x4xf32> to vector<4xf32>
  %most = vector.multi_reduction <maxnumf>, %w, %v [0] : vector<2x4xf32> to vector<4xf32>
  // CHECK-NEXT: %axpy = vector.outerproduct %v, %x, %v {kind = #vector.kind<add>} : vector<4xf32>, f32
  %axpy = vector.outerproduct %v, %x, %v {kind = #vector.kind<add>} : vector<4xf32>, f32
  // CHECK-NEXT: %matvec = vector.contract {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d1)>], iterator_types = ["reduction", "parallel"], kind = #vector.kind<add>} %w, %v, %pair : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  %matvec = vector.contract {indexing_maps = [affine_map<(d0, d1) -> (d1, d0)>, affine_map<(d0, d1) -> (d0)>, affine_map<(d0, d1) -> (d1)>], iterator_types = ["reduction", "parallel"], kind = #vector.kind<add>} %w, %v, %pair : vector<2x4xf32>, vector<4xf32> into vector<2xf32>
  // CHECK-NEXT: %load = vector.load %m[%i, %i] {nontemporal = true} : memref<4x4xf32>, vector<4xf32>
  %load = vector.load %m[%i, %i] {nontemporal = true} : memref<4x4xf32>, vector<4xf32>
  // CHECK-NEXT: vector.store %v, %m[%i, %i] : memref<4x4xf32>, vector<4xf32>
  vector.store %v, %m[%i, %i] : memref<4x4xf32>, vector<4xf32>
  // CHECK-NEXT: %some = vector.maskedload %m[%i, %i], %k, %v : memref<4x4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %some = vector.maskedload %m[%i, %i], %k, %v : memref<4x4xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  // CHECK-NEXT: %spread = vector.scatter %t[%i, %i] [%ix], %k, %v : tensor<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<?x?xf32>
  %spread = vector.scatter %t[%i, %i] [%ix], %k, %v : tensor<?x?xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<?x?xf32>
  // CHECK-NEXT: %column = vector.transfer_read %t[%i, %i], %x, %k {permutation_map = affine_map<(d0, d1) -> (d0)>} : tensor<?x?xf32>, vector<4xf32>
  %column = vector.transfer_read %t[%i, %i], %x, %k {permutation_map = affine_map<(d0, d1) -> (d0)>} : tensor<?x?xf32>, vector<4xf32>
  // CHECK-NEXT: vector.transfer_write %w, %m[%i, %i] {in_bounds = [false, true]} : vector<2x4xf32>, memref<4x4xf32>
  vector.transfer_write %w, %m[%i, %i] {in_bounds = [false, true]} : vector<2x4xf32>, memref<4x4xf32>
  // CHECK-NEXT: vector.print %v : vector<4xf32> punctuation <comma>
  vector.print %v : vector<4xf32> punctuation <comma>
  // CHECK-NEXT: vector.print str "done"
  vector.print str "done"
  return
}

func.func @scalable_part(%part: vector<4xf32>, %whole: vector<[4]xf32>) {
  // CHECK: vector.scalable.insert %part, %whole[0] : vector<4xf32> into vector<[4]xf32>
  %0 = vector.scalable.insert %part, %whole[0] : vector<4xf32> into vector<[4]xf32>
  return
}

// MLIR would take %scale for the operand of a bare print.
func.func @newline_before_a_result() {
  // CHECK: vector.print punctuation <newline>
  vector.print punctuation <newline>
  %scale = vector.vscale
  return
}
