// RUN: stepc --version | FileCheck %s
// RUN: stepc-run --version | FileCheck %s
// CHECK: stepc{{(-run)? [0-9]+\.[0-9]+\.[0-9]+$}}
