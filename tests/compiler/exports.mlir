// Another LLVM may be in the process, so the library exports its C API and nothing else.
// RUN: llvm-nm -Dj --defined-only %root/compiler/libstepc_compiler.so > %t
// RUN: FileCheck %s < %t
// RUN: not grep -v '^stepc_' %t

// CHECK: stepc_compiler_compile
// CHECK: stepc_output_data
