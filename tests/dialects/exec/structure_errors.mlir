// The rules of exec's types, programs and loops.
// RUN: stepc-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{a view cannot hold 'index'}}
exec.program @element(%x: !exec.view<2xindex>) {}

// -----

// expected-error @+1 {{a view has at most 16 dimensions and 2^40 elements}}
exec.program @size(%x: !exec.view<1048576x1048577xi8>) {}

// -----

// expected-error @+1 {{takes views, not 'tensor<2xf32>'}}
exec.program @tensor(%x: tensor<2xf32>) {}

// -----

// expected-error @+1 {{-1 bytes is outside any arena}}
exec.program @negative arena -1 () {}

// -----

exec.program @largest arena 281474976710656 () {}
// expected-error @+1 {{bytes is outside any arena}}
exec.program @too_large arena 281474976710657 () {}

// -----

// expected-error @+1 {{name}}
"exec.program"() <{sym_name = "unnamed_input", input_names = []}> ({
^bb0(%x: !exec.view<f32>):
}) : () -> ()

// -----

exec.program @train_op() {
  // expected-error @+1 {{cannot be in an exec.program}}
  %one = train.constant dense<1.0> : tensor<f32>
}

// -----

train.state parameter @w : tensor<2xf32>
exec.program @state_twice() {
  // expected-note @+1 {{first named here}}
  %a = exec.state @w : <2xf32>
  // expected-error @+1 {{names @w again}}
  %b = exec.state @w : <2xf32>
}

// -----

exec.program @result_twice() {
  // expected-note @+1 {{first named here}}
  %a = exec.result 0 : <f32>
  // expected-error @+1 {{names 0 : i64 again}}
  %b = exec.result 0 : <f32>
}

// -----

exec.program @result_skipped() {
  // expected-error @+1 {{is number 1 of 1}}
  %a = exec.result 1 : <f32>
}

// -----

exec.program @no_micro_batches() {
  // expected-error @+1 {{needs 1 to 1048576 micro-batches, not 0}}
  exec.micro_batches 0 {}
}

// -----

exec.program @too_many_micro_batches() {
  exec.micro_batches 1048576 {}
  // expected-error @+1 {{not 1048577}}
  exec.micro_batches 1048577 {}
}

// -----

exec.program @nested_loop() {
  exec.micro_batches 2 {
    // expected-error @+1 {{expects parent op 'exec.program'}}
    exec.micro_batches 2 {}
  }
}

// -----

exec.program @collective_in_loop() {
  %a = exec.alloc : <f32>
  exec.micro_batches 2 {
    // expected-error @+1 {{cannot be in a loop over micro-batches}}
    %done = exec.allreduce sum %a over "data" : <f32>
  }
}

// -----

exec.program @train_op_in_loop() {
  exec.micro_batches 2 {
    // expected-error @+1 {{cannot be in an exec.program}}
    %one = train.constant dense<1.0> : tensor<f32>
  }
}

// -----

exec.program @too_few_pieces(%x: !exec.view<5xf32>) {
  exec.micro_batches 3 {
    // expected-error @+1 {{does not hold 3 pieces}}
    %piece = exec.micro_batch %x : <5xf32> -> <2xf32>
  }
}

// -----

exec.program @piece_of_inner_buffer() {
  exec.micro_batches 2 {
    %a = exec.alloc : <2xf32>
    // expected-error @+1 {{must cut a buffer from outside the loop}}
    %piece = exec.micro_batch %a : <2xf32> -> <f32>
  }
}

// -----

exec.program @piece_of_other_type(%x: !exec.view<2xf32>) {
  exec.micro_batches 2 {
    // expected-error @+1 {{mixes the element types}}
    %piece = exec.micro_batch %x : <2xf32> -> <i32>
  }
}

// -----

exec.program @piece_of_strided_view(%x: !exec.view<4xf32>) {
  %even = exec.view %x[2] : <4xf32> -> <2xf32>
  exec.micro_batches 2 {
    // expected-error @+1 {{cannot work on operand 0, whose strides are [2]}}
    %piece = exec.micro_batch %even : <2xf32> -> <f32>
  }
}

// -----

// expected-error @+1 {{axis}}
exec.kernel @reduces_no_axis [2] reduce [1] {
^bb0(%x: f32):
  train.yield %x : f32
}

// -----

exec.program @view_of_itself() {
  // expected-error @+1 {{uses operand 0 before it is defined}}
  %v = exec.view %v[1] : <4xf32> -> <4xf32>
}

// -----

// expected-error @+1 {{expects parent op to be one of}}
%v = exec.view %v[1] : <4xf32> -> <4xf32>
