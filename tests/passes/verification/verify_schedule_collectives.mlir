// RUN: stepc-opt %s --split-input-file --verify-schedule --verify-diagnostics

exec.program @read_before_wait() {
  %w = exec.state @w : <8xf32>
  %out = exec.result 0 : <8xf32>
  // expected-note @+1 {{the collective starts here}}
  %done = exec.allreduce sum %w over "data" : <8xf32>
  // expected-error @+1 {{reads the memory of a collective before its wait}}
  exec.copy %w into %out : <8xf32>
  exec.wait %done
}
train.state parameter @w : tensor<8xf32>

// -----

exec.program @write_to_last_element_before_wait(%x: !exec.view<f32>) {
  %w = exec.state @w : <8xf32>
  %last = exec.view %w[] + 7 : <8xf32> -> <f32>
  // expected-note @+1 {{the collective starts here}}
  %done = exec.allreduce sum %w over "data" : <8xf32>
  // expected-error @+1 {{writes the memory of a collective before its wait}}
  exec.copy %x into %last : <f32>
  exec.wait %done
}
train.state parameter @w : tensor<8xf32>

// -----

exec.program @wait_for_the_wrong_one() {
  %w = exec.state @w : <8xf32>
  %out = exec.result 0 : <4xf32>
  %low = exec.view %w[1] : <8xf32> -> <4xf32>
  %high = exec.view %w[1] + 4 : <8xf32> -> <4xf32>
  %low_done = exec.allreduce sum %low over "data" : <4xf32>
  // expected-note @+1 {{the collective starts here}}
  %high_done = exec.allreduce sum %high over "data" : <4xf32>
  exec.wait %low_done
  // expected-error @+1 {{reads the memory of a collective before its wait}}
  exec.copy %high into %out : <4xf32>
  exec.wait %high_done
}
train.state parameter @w : tensor<8xf32>

// -----

exec.program @use_in_a_loop_before_wait(%x: !exec.view<2xf32>) {
  %w = exec.state @w : <8xf32>
  %tail = exec.view %w[1] + 6 : <8xf32> -> <2xf32>
  // expected-note @+1 {{the collective starts here}}
  %done = exec.allreduce sum %tail over "data" : <2xf32>
  exec.micro_batches 4 {
    %piece = exec.micro_batch %w : <8xf32> -> <2xf32>
    // expected-error @+1 {{writes the memory of a collective before its wait}}
    exec.copy %x into %piece : <2xf32>
  }
  exec.wait %done
}
train.state parameter @w : tensor<8xf32>

// -----

exec.program @overlapping_collectives() {
  %w = exec.state @w : <8xf32>
  %low = exec.view %w[1] : <8xf32> -> <5xf32>
  %high = exec.view %w[1] + 4 : <8xf32> -> <4xf32>
  // expected-note @+1 {{the collective starts here}}
  %low_done = exec.allreduce sum %low over "data" : <5xf32>
  // expected-error @+1 {{starts on memory that another collective still holds}}
  %high_done = exec.allreduce max %high over "data" : <4xf32>
  exec.wait %low_done
  exec.wait %high_done
}
train.state parameter @w : tensor<8xf32>

// -----

exec.program @never_awaited() {
  %w = exec.state @w : <8xf32>
  // expected-error @+1 {{is never awaited}}
  %done = exec.allreduce sum %w over "data" : <8xf32>
}
train.state parameter @w : tensor<8xf32>

// -----

exec.program @awaited_twice() {
  %w = exec.state @w : <8xf32>
  %done = exec.allreduce sum %w over "data" : <8xf32>
  // expected-note @+1 {{it is first awaited here}}
  exec.wait %done
  // expected-error @+1 {{awaits a completion a second time}}
  exec.wait %done
}
train.state parameter @w : tensor<8xf32>
