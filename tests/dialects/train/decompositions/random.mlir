// Each decomposition against its op's reference semantics.
// RUN: stepc-opt %s -split-input-file -decompose | stepc-compare %s -

train.mesh data = 2

train.step @keys(%seed: tensor<i64>, %n: tensor<i64>) {
  %a = train.random_key %seed id 3 : (tensor<i64>) -> tensor<i64>
  %b = train.random_key %seed id 3 micro_batch %n : (tensor<i64>, tensor<i64>) -> tensor<i64>
  train.return %a, %b : tensor<i64>, tensor<i64>
}

// -----

train.step @uniform(%key: tensor<i64>) {
  %y = train.random_uniform %key : (tensor<i64>) -> tensor<3x50xf32>
  train.return %y : tensor<3x50xf32>
}

// -----

train.step @one_number(%key: tensor<i64>) {
  %y = train.random_uniform %key : (tensor<i64>) -> tensor<f32>
  train.return %y : tensor<f32>
}

// -----

train.step @dropout(%x: tensor<64xbf16>, %key: tensor<i64>) {
  %y = train.dropout %x probability 0.25 key %key
      : (tensor<64xbf16>, tensor<i64>) -> tensor<64xbf16>
  train.return %y : tensor<64xbf16>
}

// -----

train.step @drop_nothing(%x: tensor<8xf32>, %key: tensor<i64>) {
  %y = train.dropout %x probability 0 key %key : (tensor<8xf32>, tensor<i64>) -> tensor<8xf32>
  train.return %y : tensor<8xf32>
}
