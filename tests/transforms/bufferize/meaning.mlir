// RUN: pyopt %s -one-shot-bufferize=bufferize-function-boundaries | pyopt-run - --interpret -e main -entry-point-result=void | FileCheck %s

func.func @show(%t: tensor<?xi32>) {
  %c0 = arith.constant 0 : index
  %missing = arith.constant -1 : i32
  %v = vector.transfer_read %t[%c0], %missing : tensor<?xi32>, vector<6xi32>
  vector.print %v : vector<6xi32>
  return
}

func.func @unranked(%t: tensor<*xi32>) -> tensor<*xi32> {
  return %t : tensor<*xi32>
}

func.func @doubled(%t: tensor<?xi32>, %times: index) -> tensor<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %done = arith.cmpi eq, %times, %c0 : index
  cf.cond_br %done, ^exit(%t : tensor<?xi32>), ^again
^again:
  %less = arith.subi %times, %c1 : index
  %twice = arith.addi %t, %t : tensor<?xi32>
  %r = call @doubled(%twice, %less) : (tensor<?xi32>, index) -> tensor<?xi32>
  cf.br ^exit(%r : tensor<?xi32>)
^exit(%result: tensor<?xi32>):
  return %result : tensor<?xi32>
}

func.func @main() {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %nine = arith.constant 9 : i32
  %grid = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>

  // Columns that are not contiguous.
  // CHECK: ( 2, 3, 5, 6, -1, -1 )
  %right = tensor.extract_slice %grid[0, 1] [2, %c2] [1, 1] : tensor<2x3xi32> to tensor<2x?xi32>
  %t = tensor.collapse_shape %right [[0, 1]] : tensor<2x?xi32> into tensor<?xi32>
  call @show(%t) : (tensor<?xi32>) -> ()

  // CHECK: ( 0, 2, 3, 5, 6, 5 )
  %padded = tensor.pad %t low[%c1] high[1] {
  ^bb0(%i: index):
    %n = arith.index_cast %i : index to i32
    tensor.yield %n : i32
  } : tensor<?xi32> to tensor<?xi32>
  call @show(%padded) : (tensor<?xi32>) -> ()

  // CHECK: ( 2, 3, 5, 6, -1, -1 )
  %any = tensor.cast %right : tensor<2x?xi32> to tensor<*xi32>
  %copy = call @unranked(%any) : (tensor<*xi32>) -> tensor<*xi32>
  %four = arith.constant dense<4> : tensor<1xindex>
  %flat = tensor.reshape %copy(%four) : (tensor<*xi32>, tensor<1xindex>) -> tensor<?xi32>
  call @show(%flat) : (tensor<?xi32>) -> ()

  // CHECK: ( 8, 12, 20, 24, -1, -1 )
  %large = call @doubled(%t, %c2) : (tensor<?xi32>, index) -> tensor<?xi32>
  call @show(%large) : (tensor<?xi32>) -> ()

  // CHECK: ( 1065353216, -1, -1, -1, -1, -1 )
  %one = arith.constant dense<1.0> : tensor<1xf32>
  %bits = tensor.bitcast %one : tensor<1xf32> to tensor<?xi32>
  call @show(%bits) : (tensor<?xi32>) -> ()

  // A write to the memref changes neither the tensor that it came from, nor one that was made of it earlier.
  // CHECK: ( 2, 3, 5, 6, -1, -1 )
  // CHECK: ( 2, 3, 5, 6, -1, -1 )
  // CHECK: ( 2, 9, 5, 6, -1, -1 )
  %m = bufferization.to_buffer %t : tensor<?xi32> to memref<?xi32>
  %before = bufferization.to_tensor %m : memref<?xi32> to tensor<?xi32>
  memref.store %nine, %m[%c1] : memref<?xi32>
  %after = bufferization.to_tensor %m restrict : memref<?xi32> to tensor<?xi32>
  call @show(%t) : (tensor<?xi32>) -> ()
  call @show(%before) : (tensor<?xi32>) -> ()
  call @show(%after) : (tensor<?xi32>) -> ()

  // A buffer that the program frees is not freed again.
  // CHECK: ( 8, 12, 20, 24, -1, -1 )
  %freed = bufferization.to_buffer %large : tensor<?xi32> to memref<?xi32>
  memref.dealloc %freed : memref<?xi32>
  call @show(%large) : (tensor<?xi32>) -> ()
  return
}
