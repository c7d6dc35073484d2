"""What several dialects build their ops from. It is not a dialect, and defines no op of its own.

checks.py         checks for verifiers. Start here.
formats.py        pieces of formats
tensor_memref.py  the op families of the tensor and memref dialects, such as Dim, Cast and Slice
arm.py            those of arm_neon and arm_sve
linalg_ext.py     those of tm_tensor and iree_linalg_ext
"""
