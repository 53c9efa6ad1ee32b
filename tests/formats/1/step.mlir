// Format 1 of the IR. Frozen: tests/python/test_formats.py says how the files beside it were made.

!tokens = tensor<2x4xi64>
!mask = tensor<2x4xi1>
!x = tensor<2x4x8xf32>
!split = tensor<2x4x2x4xf32>
!heads = tensor<2x2x4x4xf32>
!wide = tensor<2x4x16xf32>
!row = tensor<8xf32>
!table = tensor<16x8xf32>
!scalar = tensor<f32>

#lookup = loc("model.py":12:9)

module attributes {train.unsigned = [@steps]} {
  train.state parameter @table : !table = #train.normal<0.5>
  train.state parameter @norm.scale : !row = dense<1.0>
  train.state parameter @norm.bias : !row = dense<[0.0, 0.1, 0.2, 0.3, -0.3, -0.2, -0.1, 0.0]>
  train.state parameter @qkv : tensor<24x8xf32> = #train.normal<0.3>
  train.state parameter @"up weight" : !table = #train.normal<0.3>
  train.state parameter @"up bias" : tensor<16xf32> = dense<0.0>
  train.state setting @temperature : tensor<f64> = dense<1.5>
  train.state buffer @steps : tensor<i32> = dense<0>
  train.state buffer @signs : tensor<2xbf16> = dense<"0x803F80BF">
  train.state buffer @odd : tensor<i1> = dense<false>

  train.step @train(%tokens: !tokens, %labels: !tokens, %keep: !mask) {
    %table = train.read @table : !table
    %rows = train.embedding %table[%tokens] : (!table, !tokens) -> !x loc(#lookup)
    %counting = train.iota : tensor<32xi64>
    %angles = train.cast %counting : (tensor<32xi64>) -> tensor<32xf32>
    %waves = train.sin %angles : tensor<32xf32>
    %positions = train.reshape %waves : (tensor<32xf32>) -> tensor<4x8xf32>
    %x0 = train.add %rows, %positions : (!x, tensor<4x8xf32>) -> !x

    %scale = train.read @norm.scale : !row
    %bias = train.read @norm.bias : !row
    %qkv = train.read @qkv : tensor<24x8xf32>
    %n0 = train.layer_norm %x0 scale %scale bias %bias epsilon 1.0e-5 : (!x, !row, !row) -> !x
    %joined = train.linear %n0, %qkv : (!x, tensor<24x8xf32>) -> tensor<2x4x24xf32>
    %six = train.reshape %joined : (tensor<2x4x24xf32>) -> tensor<2x4x6x4xf32>
    %by_head = train.transpose %six [0, 2, 1, 3] : (tensor<2x4x6x4xf32>) -> tensor<2x6x4x4xf32>
    %part:3 = train.split %by_head axis 1 : (tensor<2x6x4x4xf32>) -> (!heads, !heads, !heads)
    %visible = train.reshape %keep : (!mask) -> tensor<2x1x1x4xi1>
    %mixed = train.attention %part#0, %part#1, %part#2 scale 0.5 causal mask %visible
        : (!heads, !heads, !heads, tensor<2x1x1x4xi1>) -> !heads
    %by_token = train.transpose %mixed [0, 2, 1, 3] : (!heads) -> !split
    %attended = train.reshape %by_token : (!split) -> !x
    %sum = train.add %x0, %attended : !x
    %x1 = train.next_stage %sum : !x

    %up = train.read @"up weight" : !table
    %up_bias = train.read @"up bias" : tensor<16xf32>
    %n1 = train.rms_norm %x1 epsilon 1.0e-6 : (!x) -> !x
    %hidden = train.linear %n1, %up, %up_bias : (!x, !table, tensor<16xf32>) -> !wide
    %even = train.slice %hidden axis 2 start 0 step 2 : (!wide) -> !x
    %uneven = train.slice %hidden axis 2 start 1 step 2 : (!wide) -> !x
    %gate = train.gelu tanh %even : !x
    %value = train.silu %uneven : !x
    %gated = train.mul %gate, %value : !x
    %x2 = train.add %x1, %gated : !x

    %columns = train.transpose %table [1, 0] : (!table) -> tensor<8x16xf32>
    %scores = train.matmul %x2, %columns : (!x, tensor<8x16xf32>) -> !wide
    %precise = train.read @temperature : tensor<f64>
    %temperature = train.cast %precise : (tensor<f64>) -> !scalar
    %logits = train.div %scores, %temperature : (!wide, !scalar) -> !wide
    %ignored = train.constant dense<-100> : tensor<i64>
    %targets = train.select %keep, %labels, %ignored : (!mask, !tokens, tensor<i64>) -> !tokens
    %losses = train.cross_entropy %logits, %targets ignore_index -100
        : (!wide, !tokens) -> tensor<2x4xf32> loc("loss"("model.py":30:5))
    %counted = train.cast %keep : (!mask) -> tensor<2x4xf32>
    %count = train.reduce_sum %counted [0, 1] : (tensor<2x4xf32>) -> !scalar
    %total = train.reduce_sum %losses [0, 1] : (tensor<2x4xf32>) -> !scalar
    %loss = train.div %total, %count : !scalar
    train.minimize %loss with adamw {lr = 1.0e-2, beta2 = 0.99, weight_decay = 0.1} : !scalar

    %steps = train.read @steps : tensor<i32>
    %one = train.constant dense<1> : tensor<i32>
    %more = train.add %steps, %one : tensor<i32>
    train.commit @steps = %more : tensor<i32>
    %signs = train.read @signs : tensor<2xbf16>
    %swapped = train.reverse %signs axis 0 : (tensor<2xbf16>) -> tensor<2xbf16>
    train.commit @signs = %swapped : tensor<2xbf16>
    %odd = train.read @odd : tensor<i1>
    %flipped = train.not %odd : tensor<i1>
    train.commit @odd = %flipped : tensor<i1>
    train.return %loss : !scalar
  }
}
