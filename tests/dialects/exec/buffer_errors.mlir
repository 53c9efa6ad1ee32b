// The rules of exec's buffers and views.
// RUN: stepc-opt %s --split-input-file --verify-diagnostics

exec.program @no_such_state() {
  // expected-error @+1 {{@w}}
  %w = exec.state @w : <2xf32>
}

// -----

// expected-note @+1 {{declared}}
train.state parameter @w : tensor<2xf32>
exec.program @state_of_other_shape() {
  // expected-error @+1 {{@w}}
  %w = exec.state @w : <3xf32>
}

// -----

exec.program @constant_of_other_shape() {
  // expected-error @+1 {{needs the dense elements of}}
  %c = exec.constant dense<1.0> : tensor<2xf32> : <3xf32>
}

// -----

exec.program @constant_of_other_type() {
  // expected-error @+1 {{needs the dense elements of}}
  %c = exec.constant dense<1.0> : tensor<2xf64> : <2xf32>
}

// -----

exec.program @sparse_constant() {
  // expected-error @+1 {{needs the dense elements of}}
  %c = exec.constant sparse<[[0]], [1.0]> : tensor<2xf32> : <2xf32>
}

// -----

exec.program @no_such_axis() {
  // expected-error @+1 {{model}}
  %rank = exec.axis_index "model" : <i64>
}

// -----

exec.program @narrow_rank() {
  // expected-error @+1 {{needs a single i64}}
  %rank = exec.axis_index "data" : <i32>
}

// -----

exec.program @negative_offset() {
  // expected-error @+1 {{-4 bytes is outside any arena}}
  %a = exec.alloc at -4 : <f32>
}

// -----

exec.program @negative_bucket_offset() {
  // expected-error @+1 {{-4 bytes is outside any arena}}
  %b = exec.coalesce_tensor at -4 offsets [0] sizes [1] -> <1xf32>
}

// -----

exec.program @missing_size() {
  // expected-error @+1 {{needs a size for each of its 2 offsets}}
  %b = exec.coalesce_tensor offsets [0, 2] sizes [2] -> <4xf32>
}

// -----

exec.program @missing_input(%x: !exec.view<2xf32>) {
  // expected-error @+1 {{an input for each or for none}}
  %b = exec.coalesce_tensor offsets [0, 2] sizes [2, 2] copying %x : <2xf32> -> <4xf32>
}

// -----

exec.program @slots_overlap() {
  // expected-error @+1 {{slot 1 overlaps the one before}}
  %b = exec.coalesce_tensor offsets [0, 1] sizes [2, 2] -> <4xf32>
}

// -----

exec.program @slot_too_long() {
  // expected-error @+1 {{slot 0 overlaps the one before, or leaves the bucket}}
  %b = exec.coalesce_tensor offsets [3] sizes [2] -> <4xf32>
}

// -----

exec.program @negative_slot() {
  // expected-error @+1 {{slot 0}}
  %b = exec.coalesce_tensor offsets [3] sizes [-1] -> <4xf32>
}

// -----

exec.program @input_of_other_type(%x: !exec.view<2xi32>) {
  // expected-error @+1 {{mixes the element types}}
  %b = exec.coalesce_tensor offsets [0] sizes [2] copying %x : <2xi32> -> <2xf32>
}

// -----

exec.program @short_input(%x: !exec.view<2xf32>) {
  // expected-error @+1 {{does not fill a slot of 3}}
  %b = exec.coalesce_tensor offsets [0] sizes [3] copying %x : <2xf32> -> <3xf32>
}

// -----

exec.program @strided_input(%x: !exec.view<4xf32>) {
  %even = exec.view %x[2] : <4xf32> -> <2xf32>
  // expected-error @+1 {{cannot work on operand 0}}
  %b = exec.coalesce_tensor offsets [0] sizes [2] copying %even : <2xf32> -> <2xf32>
}

// -----

exec.program @view_past_the_end(%x: !exec.view<4xf32>) {
  %fits = exec.view %x[2] + 1 : <4xf32> -> <2xf32>
  // expected-error @+1 {{does not place}}
  %v = exec.view %x[2] + 2 : <4xf32> -> <2xf32>
}

// -----

exec.program @view_that_overflows(%x: !exec.view<4xf32>) {
  // expected-error @+1 {{does not place}}
  %v = exec.view %x[4611686018427387904] : <4xf32> -> <5xf32>
}

// -----

exec.program @missing_stride(%x: !exec.view<4xf32>) {
  // expected-error @+1 {{does not place}}
  %v = exec.view %x[1] : <4xf32> -> <2x2xf32>
}

// -----

exec.program @view_of_other_type(%x: !exec.view<4xf32>) {
  // expected-error @+1 {{mixes the element types}}
  %v = exec.view %x[1] : <4xf32> -> <4xi32>
}

// -----

exec.program @view_of_strided_view(%x: !exec.view<4xf32>) {
  %even = exec.view %x[2] : <4xf32> -> <2xf32>
  // expected-error @+1 {{cannot work on operand 0}}
  %v = exec.view %even[1] : <2xf32> -> <2xf32>
}
