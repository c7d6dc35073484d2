// Forms whose upgrade takes more than a new name must still compute what they did.
// RUN: pyopt %s --remarks -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: pyopt-run %t -entry-point-result=void -bufferize-module --interpret | FileCheck %s
// RUN: %if mlir-opt %{ %mlir-opt %t -o %t.accepted %}

// REMARK-DAG: remark: upgraded 'func' to 'func.func'
// REMARK-DAG: remark: upgraded 'linalg.matmul_unsigned' to 'linalg.matmul'
// REMARK-DAG: remark: upgraded an older form of 'scf.parallel': its body had an scf.reduce for each result
// REMARK-DAG: remark: 'func.func' op declares @print_memref_f32, which was upgraded to @printMemrefF32
func private @print_memref_f32(tensor<*xf32>)

func @show(%t: tensor<2x2xf32>) {
  %any = tensor.cast %t : tensor<2x2xf32> to tensor<*xf32>
  call @print_memref_f32(%any) : (tensor<*xf32>) -> ()
  return
}

func @named() {
  %a = arith.constant dense<[[1, 2], [3, -1]]> : tensor<2x2xi8>
  %b = arith.constant dense<[[1, 0], [1, 1]]> : tensor<2x2xi8>
  %zero = arith.constant 0 : i32
  %empty = linalg.init_tensor [2, 2] : tensor<2x2xf32>
  %c = linalg.fill ins(%zero : i32) outs(%empty : tensor<2x2xf32>) -> tensor<2x2xf32>
  // CHECK: [3, 2],
  // CHECK-NEXT: [258, 255]
  %0 = linalg.matmul_unsigned ins(%a, %b : tensor<2x2xi8>, tensor<2x2xi8>) outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32>
  call @show(%0) : (tensor<2x2xf32>) -> ()
  // CHECK: [4, 3],
  // CHECK-NEXT: [1, -1]
  %1 = linalg.matmul_transpose_a ins(%a, %b : tensor<2x2xi8>, tensor<2x2xi8>)
    outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32>
  call @show(%1) : (tensor<2x2xf32>) -> ()
  // CHECK: [2, 2],
  // CHECK-NEXT: [3, 2]
  %two = arith.constant 2.0 : f64
  %2 = linalg.elemwise_binary {fun = #linalg.binary_fn<max_signed>} ins(%a, %two : tensor<2x2xi8>, f64)
    outs(%c : tensor<2x2xf32>) -> tensor<2x2xf32>
  call @show(%2) : (tensor<2x2xf32>) -> ()
  // CHECK: [-4, -3],
  // CHECK-NEXT: [-1, 1]
  %3 = linalg.map ins(%1 : tensor<2x2xf32>) outs(%c : tensor<2x2xf32>) (%x: f32) {
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  }
  call @show(%3) : (tensor<2x2xf32>) -> ()
  // CHECK: [1, -1],
  // CHECK-NEXT: [4, 3]
  %n = arith.constant 2 : index
  %4 = scf.foreach_thread (%i) in (%n) -> (tensor<2x2xf32>) {
    %row = tensor.extract_slice %1[%i, 0] [1, 2] [1, 1] : tensor<2x2xf32> to tensor<2xf32>
    %j = affine.apply affine_map<(i) -> (1 - i)>(%i)
    scf.foreach_thread.perform_concurrently {
      tensor.parallel_insert_slice %row into %c[%j, 0] [1, 2] [1, 1] : tensor<2xf32> into tensor<2x2xf32>
    }
  }
  call @show(%4) : (tensor<2x2xf32>) -> ()
  return
}

func @vectors() {
  %v = arith.constant dense<[1, 2, 3, 4, 5, 6]> : vector<6xi32>
  // CHECK: ( 1, 3, 5, 2, 4, 6 )
  %0 = vector.flat_transpose %v {rows = 2 : i32, columns = 3 : i32} : vector<6xi32> -> vector<6xi32>
  vector.print %0 : vector<6xi32>
  // CHECK-NEXT: ( 22, 28, 49, 64 )
  %1 = vector.matrix_multiply %v, %v {lhs_rows = 2 : i32, lhs_columns = 3 : i32, rhs_columns = 2 : i32}
    : (vector<6xi32>, vector<6xi32>) -> vector<4xi32>
  vector.print %1 : vector<4xi32>
  // CHECK-NEXT: 720
  %2 = vector.reduction "mul", %v : vector<6xi32> into i32
  vector.print %2 : i32
  // CHECK-NEXT: ( -1, -3 )
  %w = arith.constant dense<[[-1.0, -2.0], [-4.0, -3.0]]> : vector<2x2xf32>
  %3 = vector.multi_reduction <maxf>, %w [1] : vector<2x2xf32> to vector<2xf32>
  vector.print %3 : vector<2xf32>
  // CHECK-NEXT: ( ( 1, 0 ), ( 2, 5 ), ( 0, 6 ) )
  %t = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %mask = arith.constant dense<[[1, 0], [1, 1], [0, 1]]> : vector<3x2xi1>
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %4 = vector.transfer_read %t[%c0, %c0], %pad, %mask {permutation_map = affine_map<(i, j) -> (j, i)>}
    : tensor<2x3xi32>, vector<3x2xi32>
  vector.print %4 : vector<3x2xi32>
  return
}

func @reductions() {
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %r:2 = scf.parallel (%i) = (%c1) to (%c5) step (%c1) init (%c5, %c1) -> (index, index) {
    scf.reduce(%i) : index {
    ^bb0(%a: index, %b: index):
      %sum = arith.addi %a, %b : index
      scf.reduce.return %sum : index
    }
    %next = arith.addi %i, %c1 : index
    scf.reduce(%next) : index {
    ^bb0(%a: index, %b: index):
      %product = arith.muli %a, %b : index
      scf.reduce.return %product : index
    }
  }
  // CHECK-NEXT: 15
  // CHECK-NEXT: 120
  vector.print %r#0 : index
  vector.print %r#1 : index
  return
}

func @main() {
  call @named() : () -> ()
  call @vectors() : () -> ()
  call @reductions() : () -> ()
  return
}
