"""A failed assertion or allocation ends the call, and leaves the process as it was."""

import ctypes
import platform

import numpy as np
import pytest

import pyopt

LOOKUP = """
func.func private @row(%table: tensor<10xf32>, %id: i64) -> f32 attributes {no_inline} {
  %ten = arith.constant 10 : i64
  %fits = arith.cmpi ult, %id, %ten : i64
  %scratch = memref.alloc() : memref<262144xf32>
  %at = arith.index_cast %id : i64 to index
  func.call @keep(%scratch) : (memref<262144xf32>) -> ()
  cf.assert %fits, "no such token"
  memref.dealloc %scratch : memref<262144xf32>
  %x = tensor.extract %table[%at] : tensor<10xf32>
  return %x : f32
}
memref.global "private" @last : memref<index> = dense<0>
func.func private @keep(%buffer: memref<262144xf32>) {
  %last = memref.get_global @last : memref<index>
  %address = memref.extract_aligned_pointer_as_index %buffer : memref<262144xf32> -> index
  memref.store %address, %last[] : memref<index>
  return
}
func.func @lookup(%table: tensor<10xf32>, %ids: tensor<?xi64>, %room: index) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %count = tensor.dim %ids, %c0 : tensor<?xi64>
  %empty = tensor.empty(%room) : tensor<?xf32>
  %rows = scf.forall (%i) in (%count) shared_outs(%out = %empty) -> tensor<?xf32> {
    %id = tensor.extract %ids[%i] : tensor<?xi64>
    %x = func.call @row(%table, %id) : (tensor<10xf32>, i64) -> f32
    %one = tensor.splat %x : tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %one into %out[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    }
  }
  return %rows : tensor<?xf32>
}"""
TABLE = np.arange(10, dtype=np.float32) * 2


@pytest.fixture(scope="module", params=["", "-lower-to-llvm=threads=false"])
def lookup(request):
    return pyopt.compile(LOOKUP, request.param).lookup


@pytest.mark.parametrize("ids", [[10], [-1, 1, 2, 3], [0, 1, 2, 11], [10, 10, 10, 10]])
def test_a_failed_assertion_raises_from_any_thread(lookup, ids):
    with pytest.raises(pyopt.Error, match=r"^<string>:8:3: error: assertion failed: no such token\n  cf.assert"):
        lookup(TABLE, np.array(ids), len(ids))
    assert lookup(TABLE, np.array([3, 1, 4]), 3).tolist() == [6, 2, 8]


@pytest.mark.parametrize("room", [2**50, 2**62, -1])  # the last two would wrap around to a small size
def test_a_failed_allocation_raises(lookup, room):
    with pytest.raises(pyopt.Error, match="out of memory"):
        lookup(TABLE, np.array([1]), room)


def bytes_in_use():
    class Mallinfo(ctypes.Structure):
        _fields_ = [(f"field{at}", ctypes.c_size_t) for at in range(10)]

    info = ctypes.CFUNCTYPE(Mallinfo)(("mallinfo2", ctypes.CDLL(None)))()
    return info.field4 + info.field7  # mapped, and in the heap


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="it asks glibc's allocator")
def test_a_failure_leaks_nothing(lookup):
    def fail(times):
        for _ in range(times):
            with pytest.raises(pyopt.Error):
                lookup(TABLE, np.array([1, 10, 2, 10]), 2**18)

    fail(2)
    before = bytes_in_use()
    fail(20)
    assert bytes_in_use() - before < 2**22  # a few of its buffers may be kept as spares


def test_a_buffer_that_a_global_keeps_outlives_a_failure():
    program = pyopt.compile("""
    llvm.mlir.global internal @cache() : !llvm.ptr
    llvm.func @malloc(i64) -> !llvm.ptr
    func.func @store(%x: i64, %holds: i1) {
      %cache = llvm.mlir.addressof @cache : !llvm.ptr
      %size = arith.constant 8 : i64
      %buffer = llvm.call @malloc(%size) : (i64) -> !llvm.ptr
      llvm.store %x, %buffer : i64, !llvm.ptr
      llvm.store %buffer, %cache : !llvm.ptr, !llvm.ptr
      cf.assert %holds, "too late"
      return
    }
    func.func @load() -> i64 {
      %cache = llvm.mlir.addressof @cache : !llvm.ptr
      %buffer = llvm.load %cache : !llvm.ptr -> !llvm.ptr
      %x = llvm.load %buffer : !llvm.ptr -> i64
      return %x : i64
    }""")
    with pytest.raises(pyopt.Error, match="too late"):
        program.store(7, False)
    assert program.load() == 7
