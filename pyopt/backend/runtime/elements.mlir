// How each kind of element is printed in a memref.

llvm.mlir.global private constant @pyopt.text.complex("(%g,%g)\00")

// As a character, which is what C++ makes of a byte.
llvm.func @pyopt.element.I8(%base: !llvm.ptr, %at: i64) {
  %address = llvm.getelementptr %base[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i8
  %value = llvm.load %address : !llvm.ptr -> i8
  %character = llvm.zext %value : i8 to i32
  %put = llvm.call @putchar(%character) : (i32) -> i32
  llvm.return
}

llvm.func @pyopt.element.I16(%base: !llvm.ptr, %at: i64) {
  %address = llvm.getelementptr %base[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i16
  %value = llvm.load %address : !llvm.ptr -> i16
  %wide = llvm.sext %value : i16 to i64
  llvm.call @printI64(%wide) : (i64) -> ()
  llvm.return
}

llvm.func @pyopt.element.I32(%base: !llvm.ptr, %at: i64) {
  %address = llvm.getelementptr %base[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i32
  %value = llvm.load %address : !llvm.ptr -> i32
  %wide = llvm.sext %value : i32 to i64
  llvm.call @printI64(%wide) : (i64) -> ()
  llvm.return
}

llvm.func @pyopt.element.I64(%base: !llvm.ptr, %at: i64) {
  %address = llvm.getelementptr %base[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %value = llvm.load %address : !llvm.ptr -> i64
  llvm.call @printI64(%value) : (i64) -> ()
  llvm.return
}

llvm.func @pyopt.element.Ind(%base: !llvm.ptr, %at: i64) {
  %address = llvm.getelementptr %base[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i64
  %value = llvm.load %address : !llvm.ptr -> i64
  llvm.call @printU64(%value) : (i64) -> ()
  llvm.return
}

llvm.func @pyopt.element.F16(%base: !llvm.ptr, %at: i64) {
  %address = llvm.getelementptr %base[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i16
  %value = llvm.load %address : !llvm.ptr -> i16
  llvm.call @printF16(%value) : (i16) -> ()
  llvm.return
}

llvm.func @pyopt.element.BF16(%base: !llvm.ptr, %at: i64) {
  %address = llvm.getelementptr %base[%at] : (!llvm.ptr, i64) -> !llvm.ptr, i16
  %value = llvm.load %address : !llvm.ptr -> i16
  llvm.call @printBF16(%value) : (i16) -> ()
  llvm.return
}

llvm.func @pyopt.element.F32(%base: !llvm.ptr, %at: i64) {
  %address = llvm.getelementptr %base[%at] : (!llvm.ptr, i64) -> !llvm.ptr, f32
  %value = llvm.load %address : !llvm.ptr -> f32
  llvm.call @printF32(%value) : (f32) -> ()
  llvm.return
}

llvm.func @pyopt.element.F64(%base: !llvm.ptr, %at: i64) {
  %address = llvm.getelementptr %base[%at] : (!llvm.ptr, i64) -> !llvm.ptr, f64
  %value = llvm.load %address : !llvm.ptr -> f64
  llvm.call @printF64(%value) : (f64) -> ()
  llvm.return
}

llvm.func @pyopt.element.C32(%base: !llvm.ptr, %at: i64) {
  %address = llvm.getelementptr %base[%at] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<2 x f32>
  %value = llvm.load %address : !llvm.ptr -> !llvm.array<2 x f32>
  %real = llvm.extractvalue %value[0] : !llvm.array<2 x f32>
  %wide_real = llvm.fpext %real : f32 to f64
  %imaginary = llvm.extractvalue %value[1] : !llvm.array<2 x f32>
  %wide_imaginary = llvm.fpext %imaginary : f32 to f64
  llvm.call @pyopt.complex(%wide_real, %wide_imaginary) : (f64, f64) -> ()
  llvm.return
}

llvm.func @pyopt.element.C64(%base: !llvm.ptr, %at: i64) {
  %address = llvm.getelementptr %base[%at] : (!llvm.ptr, i64) -> !llvm.ptr, !llvm.array<2 x f64>
  %value = llvm.load %address : !llvm.ptr -> !llvm.array<2 x f64>
  %real = llvm.extractvalue %value[0] : !llvm.array<2 x f64>
  %imaginary = llvm.extractvalue %value[1] : !llvm.array<2 x f64>
  llvm.call @pyopt.complex(%real, %imaginary) : (f64, f64) -> ()
  llvm.return
}

llvm.func @pyopt.complex(%real: f64, %imaginary: f64) {
  %format = llvm.mlir.addressof @pyopt.text.complex : !llvm.ptr
  %written = llvm.call @printf(%format, %real, %imaginary) vararg(!llvm.func<i32 (ptr, ...)>)
      : (!llvm.ptr, f64, f64) -> i32
  llvm.return
}
