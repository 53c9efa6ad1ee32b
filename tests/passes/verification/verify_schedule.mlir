// What verify-schedule accepts, each at the edge of a rule. The interpreter accepts it too.

// RUN: stepc-opt %s --split-input-file --verify-schedule | stepc-interpret - --input x=1 \
// RUN:   | FileCheck %s

// CHECK-LABEL: @neighbours_in_flight_awaited_out_of_order
// CHECK-NEXT: rank 0 result 0 = [2, 2, 1, 1, 2, 2]
train.mesh data = 2
exec.program @neighbours_in_flight_awaited_out_of_order(%x: !exec.view<2xf32>) {
  %out = exec.result 0 : <6xf32>
  %a = exec.view %out[1] : <6xf32> -> <2xf32>
  %b = exec.view %out[1] + 2 : <6xf32> -> <2xf32>
  %c = exec.view %out[1] + 4 : <6xf32> -> <2xf32>
  exec.copy %x into %a : <2xf32>
  %a_done = exec.allreduce sum %a over "data" : <2xf32>
  exec.copy %x into %c : <2xf32>
  %c_done = exec.allreduce sum %c over "data" : <2xf32>
  exec.copy %x into %b : <2xf32>
  exec.wait %c_done
  exec.wait %a_done
}

// -----

// CHECK-LABEL: @strided_write_around_a_collective
// CHECK-NEXT: rank 0 result 0 = [1, 2, 2, 1]
train.mesh data = 2
exec.program @strided_write_around_a_collective(%x: !exec.view<2xf32>) {
  %out = exec.result 0 : <4xf32>
  %middle = exec.view %out[1] + 1 : <4xf32> -> <2xf32>
  %ends = exec.view %out[3] : <4xf32> -> <2xf32>
  exec.copy %x into %middle : <2xf32>
  %done = exec.allreduce sum %middle over "data" : <2xf32>
  exec.copy %x into %ends : <2xf32>
  exec.wait %done
}

// -----

// CHECK-LABEL: @reuse_after_the_wait_in_a_full_arena
// CHECK-NEXT: rank 0 result 0 = [4, 4]
train.mesh data = 2
exec.program @reuse_after_the_wait_in_a_full_arena arena 16 (%x: !exec.view<2xf32>) {
  %out = exec.result 0 : <2xf32>
  %first = exec.alloc at 0 : <2xf32>
  %second = exec.alloc at 8 : <2xf32>
  %third = exec.alloc at 0 : <2xf32>
  %unused = exec.alloc at 0 : <4xf32>
  %empty = exec.alloc at 16 : <0xf32>
  exec.copy %x into %first : <2xf32>
  %first_done = exec.allreduce sum %first over "data" : <2xf32>
  exec.wait %first_done
  exec.copy %first into %second : <2xf32>
  exec.copy %second into %third : <2xf32>
  %third_done = exec.allreduce sum %third over "data" : <2xf32>
  exec.wait %third_done
  exec.copy %third into %out : <2xf32>
}

// -----

// CHECK-LABEL: @loop_beside_a_collective_on_the_last_piece
// CHECK-NEXT: rank 0 result 0 = [1, 1, 1, 1, 2, 2]
train.mesh data = 2
exec.program @loop_beside_a_collective_on_the_last_piece arena 8 (%x: !exec.view<2xf32>) {
  %out = exec.result 0 : <6xf32>
  %last = exec.view %out[1] + 4 : <6xf32> -> <2xf32>
  exec.copy %x into %last : <2xf32>
  %done = exec.allreduce sum %last over "data" : <2xf32>
  exec.micro_batches 2 {
    %piece = exec.micro_batch %out : <6xf32> -> <2xf32>
    %early = exec.alloc at 0 : <2xf32>
    %late = exec.alloc at 0 : <2xf32>
    exec.copy %x into %early : <2xf32>
    exec.copy %early into %piece : <2xf32>
    exec.copy %piece into %late : <2xf32>
  }
  exec.wait %done
}

// -----

// CHECK-LABEL: @source_read_whole_and_by_piece
// CHECK-NEXT: rank 0 result 0 = [1, 1, 1, 1]
exec.program @source_read_whole_and_by_piece(%x: !exec.view<4xf32>) {
  %out = exec.result 0 : <4xf32>
  %source = exec.alloc : <4xf32>
  exec.copy %x into %source : <4xf32>
  exec.micro_batches 2 {
    %piece = exec.micro_batch %source : <4xf32> -> <2xf32>
    %scratch = exec.alloc : <2xf32>
    exec.copy %piece into %scratch : <2xf32>
    exec.copy %source into %out : <4xf32>
  }
}

// -----

// Too many stretches to follow one by one.
// CHECK-LABEL: @written_by_long_columns
// CHECK-NEXT: rank 0 result 0 = [1, 1,
exec.program @written_by_long_columns(%x: !exec.view<2000xf32>) {
  %out = exec.result 0 : <2000x2xf32>
  %left = exec.view %out[2] : <2000x2xf32> -> <2000xf32>
  %right = exec.view %out[2] + 1 : <2000x2xf32> -> <2000xf32>
  exec.copy %x into %left : <2000xf32>
  exec.copy %left into %right : <2000xf32>
}

// -----

// CHECK-LABEL: @nothing_to_write
// CHECK-NEXT: rank 0 result 0 = []
exec.program @nothing_to_write(%x: !exec.view<f32>) {
  %out = exec.result 0 : <0x3xf32>
  %done = exec.allreduce sum %out over "data" : <0x3xf32>
  exec.wait %done
}
