// RUN: stepc-opt %s --emit-ptx --verify-diagnostics

exec.program @step(%indices: !exec.view<2xi64>, %updates: !exec.view<2xf32>) {
  %target = exec.result 0 : <9xf32>
  // expected-error @+1 {{a scatter cannot be compiled to PTX}}
  exec.scatter add %target[%indices], %updates axis 0 : <9xf32>, <2xi64>, <2xf32>
}
