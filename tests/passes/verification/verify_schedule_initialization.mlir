// RUN: stepc-opt %s --split-input-file --verify-schedule --verify-diagnostics

exec.program @bucket_reduced_early(%x: !exec.view<2xf32>) {
  %bucket = exec.coalesce_tensor offsets [0, 4] sizes [2, 2] -> <8xf32>
  %a = exec.view %bucket[1] : <8xf32> -> <2xf32>
  %b = exec.view %bucket[1] + 4 : <8xf32> -> <2xf32>
  exec.copy %x into %a : <2xf32>
  // expected-error @+1 {{reads element 4 of a buffer before it is written}}
  %done = exec.allreduce sum %bucket over "data" : <8xf32>
  exec.wait %done
  // expected-note @+1 {{it is written here}}
  exec.copy %x into %b : <2xf32>
}

// -----

exec.program @accumulate_into_nothing(%x: !exec.view<2x2xf32>) {
  // expected-note @+1 {{the buffer is here}}
  %sum = exec.alloc : <2x2xf32>
  exec.micro_batches 2 {
    // expected-error @+1 {{reads element 0 of a buffer before it is written}}
    exec.matmul %x, %x into %sum accumulate : <2x2xf32>, <2x2xf32> -> <2x2xf32>
  }
}

// -----

exec.program @carried_in_the_body(%x: !exec.view<2xf32>) {
  %out = exec.result 0 : <2xf32>
  exec.micro_batches 2 {
    %previous = exec.alloc : <2xf32>
    // expected-error @+1 {{reads element 0 of a buffer before it is written}}
    exec.copy %previous into %out : <2xf32>
    // expected-note @+1 {{it is written here}}
    exec.copy %x into %previous : <2xf32>
  }
}

// -----

exec.program @middle_column_missing(%x: !exec.view<3xf32>) {
  %out = exec.result 0 : <3x3xf32>
  // expected-note @+1 {{the buffer is here}}
  %matrix = exec.alloc : <3x3xf32>
  %left = exec.view %matrix[3] : <3x3xf32> -> <3xf32>
  %right = exec.view %matrix[3] + 2 : <3x3xf32> -> <3xf32>
  exec.copy %x into %left : <3xf32>
  exec.copy %x into %right : <3xf32>
  // expected-error @+1 {{reads element 1 of a buffer before it is written}}
  exec.copy %matrix into %out : <3x3xf32>
}

// -----

exec.program @result_never_written() {
  // expected-error @+1 {{never has its element 0 written}}
  %out = exec.result 0 : <f32>
}

// -----

exec.program @last_piece_of_a_result_missing(%x: !exec.view<2xf32>) {
  // expected-error @+1 {{never has its element 6 written}}
  %out = exec.result 0 : <8xf32>
  exec.micro_batches 3 {
    %piece = exec.micro_batch %out : <8xf32> -> <2xf32>
    exec.copy %x into %piece : <2xf32>
  }
}
