// RUN: stepc-opt %s --split-input-file --verify-schedule --verify-diagnostics

train.state buffer @s : tensor<4xf32>
exec.program @piece_written_and_source_read(%x: !exec.view<2xf32>) {
  %s = exec.state @s : <4xf32>
  %out = exec.result 0 : <4xf32>
  exec.micro_batches 2 {
    // expected-note @+1 {{the piece is here}}
    %piece = exec.micro_batch %s : <4xf32> -> <2xf32>
    exec.copy %x into %piece : <2xf32>
    // expected-error @+1 {{reads memory that its loop also writes through a piece}}
    exec.copy %s into %out : <4xf32>
  }
}

// -----

train.state buffer @s : tensor<4xf32>
exec.program @piece_read_and_source_written() {
  %s = exec.state @s : <4xf32>
  %tail = exec.view %s[1] + 2 : <4xf32> -> <2xf32>
  exec.micro_batches 2 {
    // expected-note @+1 {{the piece is here}}
    %piece = exec.micro_batch %s : <4xf32> -> <2xf32>
    // expected-error @+1 {{writes memory that its loop also reads through a piece}}
    exec.copy %piece into %tail : <2xf32>
  }
}

// -----

train.state buffer @s : tensor<4xf32>
exec.program @two_pieces_of_one_source() {
  %s = exec.state @s : <4xf32>
  exec.micro_batches 2 {
    // expected-note @+1 {{the piece is here}}
    %piece = exec.micro_batch %s : <4xf32> -> <2xf32>
    %again = exec.micro_batch %s : <4xf32> -> <2xf32>
    // expected-error @+1 {{writes memory that its loop also reads through a piece}}
    exec.copy %piece into %again : <2xf32>
  }
}
