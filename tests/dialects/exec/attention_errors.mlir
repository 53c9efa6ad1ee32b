// RUN: stepc-opt %s --split-input-file --verify-diagnostics

!x = !exec.view<4x4xf64>
exec.program @wide(%x: !x) {
  %y = exec.alloc : !x
  // expected-error @+1 {{needs f32, f16 or bf16, and some elements}}
  exec.attention %x, %x, %x scale 1.0 into %y : !x, !x, !x, !x
}

// -----

!x = !exec.view<4x4xf32>
exec.program @short_mask(%x: !x, %mask: !exec.view<4x1xi1>) {
  %y = exec.alloc : !x
  // expected-error @+1 {{needs a mask with an element for each key}}
  exec.attention %x, %x, %x scale 1.0 mask %mask into %y : !x, !x, !x, !exec.view<4x1xi1>, !x
}

// -----

!x = !exec.view<4x4xf32>
exec.program @key(%x: !x) {
  %y = exec.alloc : !x
  // expected-error @+1 {{random key must be}}
  exec.attention %x, %x, %x scale 1.0 dropout 0.5 key %x into %y : !x, !x, !x, !x, !x
}

// -----

!x = !exec.view<4x4xf32>
exec.program @columns(%x: !x) {
  %y = exec.alloc : !x
  %transposed = exec.view %x[1, 4] : !x -> !x
  // expected-error @+1 {{cannot work on operand 1}}
  exec.attention %x, %transposed, %x scale 1.0 into %y : !x, !x, !x, !x
}

// -----

!x = !exec.view<4x4xf32>
exec.program @overlap(%x: !x) {
  %a = exec.alloc : !x
  %b = exec.alloc : !x
  // expected-error @+1 {{writes operand 6, which overlaps operand 7}}
  exec.attention_grad %x, %x, %x scale 1.0 output %x, %x into %a, %b, %b
      : !x, !x, !x, !x, !x, !x, !x, !x
}

// -----

!x = !exec.view<4x2x2xf32>
!k = !exec.view<3x2x2xf32>
exec.program @groups(%x: !x, %k: !k) {
  %y = exec.alloc : !x
  // expected-error @+1 {{key must be 'tensor<4x2x2xf32>'}}
  exec.attention %x, %k, %k scale 1.0 into %y : !x, !k, !k, !x
}
