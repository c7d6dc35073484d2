// RUN: pyopt %s -split-input-file -verify-diagnostics

// expected-error @+1 {{expected a type, found 'tenosr'; did you mean 'tensor'?}}
func.func private @f(tenosr<4xf32>)

// -----
// expected-error @+1 {{unknown operation 'arith.constnat'; did you mean 'arith.constant'?}}
%0 = arith.constnat 1 : i32

// -----
// expected-error @+1 {{pyopt has no 'tosa' dialect}}
%0 = tosa.reciprocal %1

// -----
// expected-error @+1 {{use -allow-unregistered-dialect}}
"test.op"() : () -> ()

// -----
// expected-error @+1 {{unknown type '!test.type'}}
func.func private @f(!test.type)

// -----
// expected-error @+1 {{unexpected character '→' (U+2192 RIGHTWARDS ARROW); type -> instead}}
func.func private @f() → i32

// -----
// expected-error @+1 {{(U+201C LEFT DOUBLE QUOTATION MARK); type " instead}}
#a = “text”

// -----
// expected-error @+1 {{this string has no closing quote}}
#a = "text

// -----
// expected-error @+1 {{unknown escape}}
#a = "\q"

// -----
// expected-error @+1 {{expected a name after '%'}}
% = arith.constant 1 : i32

// -----
// expected-error @+1 {{integer constant out of range for 'i8'}}
#a = 256 : i8

// -----
// expected-error @+1 {{this integer does not fit in 64 bits}}
#a = strided<[9223372036854775808]>

// -----
// expected-error @+1 {{write 1.0}}
#a = 1 : f32

// -----
// expected-error @+1 {{neither one element nor a nested list}}
#a = dense<[1, 2, 3]> : tensor<2xi32>

// -----
// expected-error @+1 {{expected an element of the literal, found 'x'}}
#a = dense<[1, 2, x]> : tensor<3xi32>

// -----
// expected-error @+1 {{3 bytes of hex data do not fit}}
#a = dense<"0x010203"> : tensor<2xi16>

// -----
// expected-error @+1 {{sparse index [4] is not contained}}
#a = sparse<[[4]], [1]> : tensor<4xi32>

// -----
// expected-error @+1 {{expected 'true' or 'false'}}
#a = array<i1: 1>

// -----
// expected-error @+1 {{duplicate key 'a'}}
#a = {a, a}

// -----
// expected-error @+1 {{distinct[0] referred to '1 : i64' before}}
#a = [distinct[0]<1>, distinct[0]<2>]

// -----
// expected-error @+1 {{non-affine expression}}
#a = affine_map<(i, j) -> (i * j)>

// -----
// expected-error @+1 {{use of undeclared identifier 'k'}}
#a = affine_map<(i) -> (k)>

// -----
#map = unit
// expected-error @+1 {{undefined alias '#mapp'; did you mean '#map'?}}
#a = #mapp

// -----
!t = i1
// expected-error @+1 {{redefinition of alias '!t'}}
!t = i8

// -----
// expected-error @+1 {{a vector's extents must be static}}
!t = vector<?xf32>

// -----
// expected-error @+1 {{memref has rank 1, but its layout has rank 2}}
!t = memref<4xf32, strided<[4, 1]>>

// -----
// expected-error @+1 {{location alias '#nowhere' was never defined}}
module {} loc(#nowhere)

// -----
%count = arith.constant 1 : i32
// expected-error @+1 {{use of undeclared SSA value name '%cuont'; did you mean '%count'?}}
%0 = arith.addi %cuont, %count : i32

// -----
%a = arith.constant 1 : i32
// expected-error @+1 {{'%a' has type 'i32', but is used here as 'i64'}}
%0 = arith.addi %a, %a : i64

// -----
%a = arith.constant 1 : i32
// expected-error @+1 {{redefinition of SSA value '%a'}}
%a = arith.constant 2 : i32

// -----
// expected-error @+1 {{defines 1 results, but was provided 2}}
%a:2 = arith.constant 1 : i32

// -----
func.func @f() {
  // expected-error @+1 {{reference to an undefined block '^missing'}}
  cf.br ^missing
}

// -----
// expected-error @+1 {{expected ']' or ',', found ':'}}
#a = strided<[1 : i32]>
