// RUN: not pyopt %s -split-input-file 2> %t | FileCheck %s
// RUN: FileCheck %s --check-prefix=ERRORS < %t
// RUN: not pyopt %s -split-input-file -verify-diagnostics -o %t.out 2>&1 | FileCheck %s --check-prefix=VERIFY

// expected-error-re @below {{out of range for 'i{{[0-9]+}}'}}
#a = 256 : i8
// ERRORS: chunks.mlir:6:6: error: integer constant

// -----
// expected-note @+1 {{see existing symbol}}
func.func private @f()
func.func private @f()
// expected-error @above {{redefinition}}
// ERRORS: chunks.mlir:12:1: error:

// -----
#a = #b // expected-warning {{something else}}
// VERIFY-NOT: chunks.mlir:{{(6|11|12)}}:
// VERIFY: chunks.mlir:17:6: error: unexpected error: undefined alias '#b'
// VERIFY: chunks.mlir:17:12: error: expected warning "something else" was not produced

// -----
// CHECK-COUNT-3: // {{-+}}
// CHECK: @carries_on
func.func private @carries_on()
