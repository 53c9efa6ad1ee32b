// The interpreter finds unsafe schedules by running them, with no help from verify-schedule.

// RUN: not stepc-interpret %s 2>&1 | FileCheck %s --implicit-check-not error: --implicit-check-not "step 1"

exec.program @unwritten() {
  %out = exec.result 0 : <2xi64>
  %a = exec.alloc : <2xi64>
  // CHECK: :[[@LINE+1]]:3: error: 'exec.copy' op needs memory that nothing has written
  exec.copy %a into %out : <2xi64>
}

// -----

exec.program @result_partly_written(%x: !exec.view<f32>) {
  // CHECK: :[[@LINE+1]]:10: error: 'exec.result' op needs memory that nothing has written
  %out = exec.result 0 : <2xf32>
  %first = exec.view %out[] : <2xf32> -> <f32>
  exec.copy %x into %first : <f32>
}

// -----

exec.program @reduced_early(%x: !exec.view<f32>) {
  %bucket = exec.coalesce_tensor offsets [0] sizes [1] -> <2xf32>
  %slot = exec.view %bucket[] : <2xf32> -> <f32>
  // CHECK: :[[@LINE+1]]:11: error: 'exec.allreduce' op needs memory that nothing has written
  %done = exec.allreduce sum %bucket over "data" : <2xf32>
  exec.copy %x into %slot : <f32>
  exec.wait %done
}

// -----

exec.program @late_wait(%x: !exec.view<f32>) {
  %out = exec.result 0 : <f32>
  %a = exec.alloc : <f32>
  exec.copy %x into %a : <f32>
  %done = exec.allreduce sum %a over "data" : <f32>
  // CHECK: :[[@LINE+2]]:3: error: 'exec.copy' op touches the memory of a transfer in flight
  // CHECK: :[[@LINE-2]]:11: note: the transfer starts here
  exec.copy %a into %out : <f32>
  exec.wait %done
}

// -----

exec.program @no_wait(%x: !exec.view<f32>) {
  %a = exec.alloc : <f32>
  exec.copy %x into %a : <f32>
  // CHECK: :[[@LINE+1]]:11: error: 'exec.allreduce' op is never awaited
  %done = exec.allreduce sum %a over "data" : <f32>
}

// -----

exec.program @two_waits(%x: !exec.view<f32>) {
  %a = exec.alloc : <f32>
  exec.copy %x into %a : <f32>
  %done = exec.allreduce sum %a over "data" : <f32>
  exec.wait %done
  // CHECK: :[[@LINE+1]]:3: error: 'exec.wait' op awaits a completion a second time
  exec.wait %done
}

// -----

exec.program @reused_in_flight arena 8 (%x: !exec.view<f64>, %y: !exec.view<i8>) {
  %a = exec.alloc at 0 : <f64>
  %b = exec.alloc at 7 : <i8>
  exec.copy %x into %a : <f64>
  %done = exec.allreduce sum %a over "data" : <f64>
  // CHECK: :[[@LINE+1]]:3: error: 'exec.copy' op touches the memory of a transfer in flight
  exec.copy %y into %b : <i8>
  exec.wait %done
}

// -----

exec.program @reused_while_live arena 4 (%x: !exec.view<f32>) {
  %out = exec.result 0 : <f32>
  %a = exec.alloc at 0 : <f32>
  %b = exec.alloc at 0 : <f32>
  exec.copy %x into %a : <f32>
  exec.copy %x into %b : <f32>
  // CHECK: :[[@LINE+2]]:3: error: 'exec.copy' op needs memory that holds the data of another buffer
  // CHECK: :[[@LINE-4]]:8: note: this buffer was the last to write it
  exec.copy %a into %out : <f32>
}

// -----

exec.program @output_on_its_input arena 12 (%x: !exec.view<2xf32>) {
  %a = exec.alloc at 0 : <2xf32>
  %b = exec.alloc at 4 : <2xf32>
  exec.copy %x into %a : <2xf32>
  // CHECK: :[[@LINE+1]]:3: error: 'exec.copy' op needs memory that holds the data of another buffer
  exec.copy %a into %b : <2xf32>
}

// -----

exec.program @outside_the_arena arena 7 () {
  // CHECK: :[[@LINE+1]]:8: error: the buffer is outside the arena
  %a = exec.alloc at 4 : <f32>
}

// -----

exec.program @unknown_fault() {
  %code = exec.constant dense<1> : tensor<i64> : <i64>
  // CHECK: :[[@LINE+1]]:3: error: 'exec.report_fault' op was given the code 1, which names none
  exec.report_fault %code [] : <i64>
}
