#loc = loc("model.py":12:9)
#loc1 = loc("model.py":30:5)
#loc2 = loc("loss"(#loc1))
module attributes {train.unsigned = [@steps]} {
  train.mesh stage = 2, data = 2
  train.state parameter @table : tensor<16x8xf32> = #train.normal<0.5>
  train.state parameter @norm.scale : tensor<8xf32> = dense<1.000000e+00>
  train.state parameter @norm.bias : tensor<8xf32> = dense<[0.000000e+00, 1.000000e-01, 2.000000e-01, 3.000000e-01, -3.000000e-01, -2.000000e-01, -1.000000e-01, 0.000000e+00]>
  train.state parameter @qkv : tensor<24x8xf32> = #train.normal<0.3>
  train.state parameter @"up weight" : tensor<16x8xf32> = #train.normal<0.3>
  train.state parameter @"up bias" : tensor<16xf32> = dense<0.000000e+00>
  train.state setting @temperature : tensor<f64> = dense<1.500000e+00>
  train.state buffer @steps : tensor<i32> = dense<0>
  train.state buffer @signs : tensor<2xbf16> = dense<[1.000000e+00, -1.000000e+00]>
  train.state buffer @odd : tensor<i1> = dense<false>
  train.state setting @optimizer.lr : tensor<f64> = dense<1.000000e-02>
  train.state setting @optimizer.beta1 : tensor<f64> = dense<9.000000e-01>
  train.state setting @optimizer.beta2 : tensor<f64> = dense<0.98999999999999999>
  train.state setting @optimizer.eps : tensor<f64> = dense<1.000000e-08>
  train.state setting @optimizer.weight_decay : tensor<f64> = dense<1.000000e-01>
  train.state optimizer @table.exp_avg : tensor<16x8xf32> = dense<0.000000e+00> sharded
  train.state optimizer @table.exp_avg_sq : tensor<16x8xf32> = dense<0.000000e+00> sharded
  train.state optimizer @table.step : tensor<f32> = dense<0.000000e+00>
  train.state optimizer @norm.scale.exp_avg : tensor<8xf32> = dense<0.000000e+00> sharded
  train.state optimizer @norm.scale.exp_avg_sq : tensor<8xf32> = dense<0.000000e+00> sharded
  train.state optimizer @norm.scale.step : tensor<f32> = dense<0.000000e+00>
  train.state optimizer @norm.bias.exp_avg : tensor<8xf32> = dense<0.000000e+00> sharded
  train.state optimizer @norm.bias.exp_avg_sq : tensor<8xf32> = dense<0.000000e+00> sharded
  train.state optimizer @norm.bias.step : tensor<f32> = dense<0.000000e+00>
  train.state optimizer @qkv.exp_avg : tensor<24x8xf32> = dense<0.000000e+00> sharded
  train.state optimizer @qkv.exp_avg_sq : tensor<24x8xf32> = dense<0.000000e+00> sharded
  train.state optimizer @qkv.step : tensor<f32> = dense<0.000000e+00>
  train.state optimizer @"up weight.exp_avg" : tensor<16x8xf32> = dense<0.000000e+00> sharded
  train.state optimizer @"up weight.exp_avg_sq" : tensor<16x8xf32> = dense<0.000000e+00> sharded
  train.state optimizer @"up weight.step" : tensor<f32> = dense<0.000000e+00>
  train.state optimizer @"up bias.exp_avg" : tensor<16xf32> = dense<0.000000e+00> sharded
  train.state optimizer @"up bias.exp_avg_sq" : tensor<16xf32> = dense<0.000000e+00> sharded
  train.state optimizer @"up bias.step" : tensor<f32> = dense<0.000000e+00>
  exec.kernel @kernel0 [32] {
    %0 = train.position [1]
    %1 = train.cast %0 : (i64) -> f32
    %2 = train.sin %1 : f32
    train.yield %2 : f32
  }
  exec.kernel @kernel1 [2, 4, 8] reduce [2] {
  ^bb0(%arg0: i64, %arg1: !train.table<16, f32>, %arg2: f32, %arg3: f32, %arg4: f32):
    %0 = train.lookup %arg1[%arg0] : !train.table<16, f32>
    %1 = train.add %0, %arg2 : f32
    %2 = train.fold sum %1 : f32
    %3 = train.constant 8.000000e+00 : f32
    %4 = train.div %2, %3 : f32
    %5 = train.sub %1, %4 : f32
    %6 = train.mul %5, %5 : f32
    %7 = train.fold sum %6 : f32
    %8 = train.div %7, %3 : f32
    %9 = train.constant 9.99999974E-6 : f32
    %10 = train.add %8, %9 : f32
    %11 = train.rsqrt %10 : f32
    %12 = train.mul %5, %11 : f32
    %13 = train.mul %12, %arg3 : f32
    %14 = train.add %13, %arg4 : f32
    train.yield %4, %11, %14 : f32, f32, f32
  }
  exec.kernel @kernel2 [2, 4] reduce [0, 1] {
  ^bb0(%arg0: i64):
    %0 = train.constant 0 : i64
    %1 = train.compare lt %arg0, %0 : (i64, i64) -> i1
    %2 = train.constant 16 : i64
    %3 = train.compare ge %arg0, %2 : (i64, i64) -> i1
    %4 = train.or %1, %3 : i1
    %5 = train.constant -140737488355327 : i64
    %6 = train.max %arg0, %5 : i64
    %7 = train.constant 140737488355327 : i64
    %8 = train.min %6, %7 : i64
    %9 = train.constant 9223231299366420480 : i64
    %10 = train.add %8, %9 : i64
    %11 = train.select %4, %10, %0 : (i1, i64, i64) -> i64
    %12 = train.fold max %11 : i64
    train.yield %12 : i64
  }
  exec.kernel @kernel3 [2, 4, 2, 4] {
  ^bb0(%arg0: i64, %arg1: !train.table<16, f32>, %arg2: f32, %arg3: f32):
    %0 = train.lookup %arg1[%arg0] : !train.table<16, f32>
    %1 = train.add %0, %arg2 : f32
    %2 = train.add %1, %arg3 : f32
    train.yield %2 : f32
  }
  exec.kernel @kernel4 [2, 4] reduce [0, 1] {
  ^bb0(%arg0: i1, %arg1: i64, %arg2: i64, %arg3: i64):
    %0 = train.constant -100 : i64
    %1 = train.select %arg0, %arg1, %0 : (i1, i64, i64) -> i64
    %2 = train.constant 0 : i64
    %3 = train.compare lt %1, %2 : (i64, i64) -> i1
    %4 = train.constant 16 : i64
    %5 = train.compare ge %1, %4 : (i64, i64) -> i1
    %6 = train.or %3, %5 : i1
    %7 = train.compare ne %1, %0 : (i64, i64) -> i1
    %8 = train.and %6, %7 : i1
    %9 = train.constant -140737488355327 : i64
    %10 = train.max %1, %9 : i64
    %11 = train.constant 140737488355327 : i64
    %12 = train.min %10, %11 : i64
    %13 = train.constant 9222949824389709824 : i64
    %14 = train.add %12, %13 : i64
    %15 = train.select %8, %14, %2 : (i1, i64, i64) -> i64
    %16 = train.fold max %15 : i64
    %17 = train.max %arg3, %16 : i64
    %18 = train.max %arg2, %17 : i64
    train.yield %18 : i64
  }
  exec.kernel @kernel5 [2, 4, 8] reduce [0, 1] {
  ^bb0(%arg0: f32, %arg1: i64, %arg2: !train.table<16, f32>, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: f32, %arg7: f32):
    %0 = train.lookup %arg2[%arg1] : !train.table<16, f32>
    %1 = train.add %0, %arg3 : f32
    %2 = train.sub %1, %arg4 : f32
    %3 = train.mul %2, %arg5 : f32
    %4 = train.mul %arg0, %3 : f32
    %5 = train.fold sum %4 : f32
    %6 = train.add %arg6, %5 : f32
    %7 = train.fold sum %arg0 : f32
    %8 = train.add %arg7, %7 : f32
    train.yield %6, %8 : f32, f32
  }
  exec.kernel @kernel6 [2, 4, 8] reduce [2] {
  ^bb0(%arg0: f32, %arg1: f32, %arg2: i64, %arg3: !train.table<16, f32>, %arg4: f32, %arg5: f32, %arg6: f32, %arg7: f32):
    %0 = train.mul %arg0, %arg1 : f32
    %1 = train.lookup %arg3[%arg2] : !train.table<16, f32>
    %2 = train.add %1, %arg4 : f32
    %3 = train.sub %2, %arg5 : f32
    %4 = train.mul %3, %arg6 : f32
    %5 = train.mul %0, %4 : f32
    %6 = train.fold sum %5 : f32
    %7 = train.constant 8.000000e+00 : f32
    %8 = train.div %6, %7 : f32
    %9 = train.fold sum %0 : f32
    %10 = train.div %9, %7 : f32
    %11 = train.sub %0, %10 : f32
    %12 = train.mul %4, %8 : f32
    %13 = train.sub %11, %12 : f32
    %14 = train.mul %13, %arg6 : f32
    %15 = train.add %arg7, %14 : f32
    train.yield %15 : f32
  }
  exec.kernel @kernel7 [] {
  ^bb0(%arg0: i64):
    %0 = train.constant 0 : i64
    %1 = train.compare ne %arg0, %0 : (i64, i64) -> i1
    train.yield %1 : i1
  }
  exec.kernel @kernel8 [] {
  ^bb0(%arg0: f64, %arg1: f64):
    %0 = train.constant 1.000000e+00 : f64
    %1 = train.mul %arg0, %arg1 : f64
    %2 = train.sub %0, %1 : f64
    %3 = train.cast %2 : (f64) -> f32
    train.yield %3 : f32
  }
  exec.kernel @kernel9 [] {
  ^bb0(%arg0: f64):
    %0 = train.constant 1.000000e+00 : f64
    %1 = train.sub %0, %arg0 : f64
    %2 = train.cast %1 : (f64) -> f32
    train.yield %2 : f32
  }
  exec.kernel @kernel10 [] {
  ^bb0(%arg0: f64):
    %0 = train.cast %arg0 : (f64) -> f32
    train.yield %0 : f32
  }
  exec.kernel @kernel11 [] {
  ^bb0(%arg0: f64, %arg1: f64, %arg2: f32):
    %0 = train.constant 1.000000e+00 : f64
    %1 = train.constant 1.000000e+00 : f32
    %2 = train.add %arg2, %1 : f32
    %3 = train.cast %2 : (f32) -> f64
    %4 = train.pow %arg1, %3 : f64
    %5 = train.sub %0, %4 : f64
    %6 = train.div %arg0, %5 : f64
    %7 = train.cast %6 : (f64) -> f32
    train.yield %7 : f32
  }
  exec.kernel @kernel12 [] {
  ^bb0(%arg0: f64, %arg1: f32):
    %0 = train.constant 1.000000e+00 : f64
    %1 = train.constant 1.000000e+00 : f32
    %2 = train.add %arg1, %1 : f32
    %3 = train.cast %2 : (f32) -> f64
    %4 = train.pow %arg0, %3 : f64
    %5 = train.sub %0, %4 : f64
    %6 = train.rsqrt %5 : f64
    %7 = train.cast %6 : (f64) -> f32
    train.yield %7 : f32
  }
  exec.kernel @kernel13 [64] {
  ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: f32, %arg7: i1, %arg8: f32, %arg9: f32, %arg10: f32, %arg11: f32, %arg12: f32):
    %0 = train.constant 5.000000e-01 : f32
    %1 = train.mul %arg0, %0 : f32
    %2 = train.mul %1, %0 : f32
    %3 = train.add %2, %arg1 : f32
    %4 = train.sub %3, %arg2 : f32
    %5 = train.mul %4, %arg3 : f32
    %6 = train.add %arg2, %5 : f32
    %7 = train.mul %arg4, %arg5 : f32
    %8 = train.mul %arg6, %3 : f32
    %9 = train.mul %8, %3 : f32
    %10 = train.add %7, %9 : f32
    %11 = train.mul %arg8, %arg9 : f32
    %12 = train.mul %arg10, %6 : f32
    %13 = train.sqrt %10 : f32
    %14 = train.mul %13, %arg11 : f32
    %15 = train.add %14, %arg12 : f32
    %16 = train.div %12, %15 : f32
    %17 = train.sub %11, %16 : f32
    %18 = train.select %arg7, %arg8, %17 : (i1, f32, f32) -> f32
    train.yield %6, %10, %18 : f32, f32, f32
  }
  exec.kernel @kernel14 [] {
  ^bb0(%arg0: i1, %arg1: i32):
    %0 = train.constant 1 : i32
    %1 = train.add %arg1, %0 : i32
    %2 = train.select %arg0, %arg1, %1 : (i1, i32, i32) -> i32
    train.yield %2 : i32
  }
  exec.kernel @kernel15 [2] {
  ^bb0(%arg0: i1, %arg1: bf16, %arg2: !train.table<2, bf16>):
    %0 = train.position [1]
    %1 = train.constant 1 : i64
    %2 = train.sub %1, %0 : i64
    %3 = train.lookup %arg2[%2] : !train.table<2, bf16>
    %4 = train.select %arg0, %arg1, %3 : (i1, bf16, bf16) -> bf16
    train.yield %4 : bf16
  }
  exec.kernel @kernel16 [] {
  ^bb0(%arg0: i1, %arg1: i1):
    %0 = train.not %arg1 : i1
    %1 = train.select %arg0, %arg1, %0 : (i1, i1, i1) -> i1
    train.yield %1 : i1
  }
  exec.kernel @kernel17 [] {
  ^bb0(%arg0: i1, %arg1: f32):
    %0 = train.constant 1.000000e+00 : f32
    %1 = train.add %arg1, %0 : f32
    %2 = train.select %arg0, %arg1, %1 : (i1, f32, f32) -> f32
    train.yield %2 : f32
  }
  exec.kernel @kernel18 [64] {
  ^bb0(%arg0: i1, %arg1: f32, %arg2: f32):
    %0 = train.select %arg0, %arg1, %arg2 : (i1, f32, f32) -> f32
    train.yield %0 : f32
  }
  exec.kernel @kernel19 [4] {
  ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: i1):
    %0 = train.constant 5.000000e-01 : f32
    %1 = train.mul %arg1, %0 : f32
    %2 = train.mul %1, %0 : f32
    %3 = train.sub %2, %arg0 : f32
    %4 = train.mul %3, %arg2 : f32
    %5 = train.add %arg0, %4 : f32
    %6 = train.mul %arg3, %arg4 : f32
    %7 = train.mul %arg5, %2 : f32
    %8 = train.mul %7, %2 : f32
    %9 = train.add %6, %8 : f32
    %10 = train.select %arg6, %arg3, %9 : (i1, f32, f32) -> f32
    %11 = train.select %arg6, %arg0, %5 : (i1, f32, f32) -> f32
    train.yield %5, %9, %10, %11 : f32, f32, f32, f32
  }
  exec.kernel @kernel20 [96] {
  ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: i1, %arg7: f32, %arg8: f32, %arg9: f32, %arg10: f32, %arg11: f32):
    %0 = train.constant 5.000000e-01 : f32
    %1 = train.mul %arg1, %0 : f32
    %2 = train.mul %1, %0 : f32
    %3 = train.sub %2, %arg0 : f32
    %4 = train.mul %3, %arg2 : f32
    %5 = train.add %arg0, %4 : f32
    %6 = train.mul %arg3, %arg4 : f32
    %7 = train.mul %arg5, %2 : f32
    %8 = train.mul %7, %2 : f32
    %9 = train.add %6, %8 : f32
    %10 = train.select %arg6, %arg3, %9 : (i1, f32, f32) -> f32
    %11 = train.select %arg6, %arg0, %5 : (i1, f32, f32) -> f32
    %12 = train.mul %arg7, %arg8 : f32
    %13 = train.mul %arg9, %5 : f32
    %14 = train.sqrt %9 : f32
    %15 = train.mul %14, %arg10 : f32
    %16 = train.add %15, %arg11 : f32
    %17 = train.div %13, %16 : f32
    %18 = train.sub %12, %17 : f32
    %19 = train.select %arg6, %arg7, %18 : (i1, f32, f32) -> f32
    train.yield %10, %11, %19 : f32, f32, f32
  }
  exec.kernel @kernel21 [4] {
  ^bb0(%arg0: i1, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: f32, %arg7: f32):
    %0 = train.mul %arg1, %arg2 : f32
    %1 = train.mul %arg3, %arg4 : f32
    %2 = train.sqrt %arg5 : f32
    %3 = train.mul %2, %arg6 : f32
    %4 = train.add %3, %arg7 : f32
    %5 = train.div %1, %4 : f32
    %6 = train.sub %0, %5 : f32
    %7 = train.select %arg0, %arg1, %6 : (i1, f32, f32) -> f32
    train.yield %7 : f32
  }
  exec.program @train.0 stage 0 arena 8960 (%tokens: !exec.view<4x4xi64>, %labels: !exec.view<4x4xi64>, %keep: !exec.view<4x4xi1>) {
    %0 = exec.alloc at 768 : <32xf32>
    exec.launch @kernel0() into %0 : () -> <32xf32>
    %1 = exec.constant dense<-9223372036854775808> : tensor<i64> : <i64>
    %2 = exec.alloc at 5120 : <i64>
    exec.copy %1 into %2 : <i64>
    %3 = exec.constant dense<0.000000e+00> : tensor<f32> : <f32>
    %4 = exec.view %3[0, 0] : <f32> -> <24x8xf32>
    %5 = exec.alloc at 0 : <24x8xf32>
    exec.copy %4 into %5 : <24x8xf32>
    %6 = exec.constant dense<0.000000e+00> : tensor<f32> : <f32>
    %7 = exec.view %6[0] : <f32> -> <8xf32>
    %8 = exec.alloc at 5888 : <8xf32>
    exec.copy %7 into %8 : <8xf32>
    %9 = exec.view %6[0] : <f32> -> <8xf32>
    %10 = exec.alloc at 6144 : <8xf32>
    exec.copy %9 into %10 : <8xf32>
    %11 = exec.constant dense<0.000000e+00> : tensor<f32> : <f32>
    %12 = exec.view %11[0, 0] : <f32> -> <16x8xf32>
    %13 = exec.alloc at 7680 : <16x8xf32>
    exec.copy %12 into %13 : <16x8xf32>
    %14 = exec.state @table : <16x8xf32>
    %15 = exec.state @norm.scale : <8xf32>
    %16 = exec.state @norm.bias : <8xf32>
    %17 = exec.state @qkv : <24x8xf32>
    exec.micro_batches 2 ahead 2 {
      %120 = exec.micro_batch %tokens : <4x4xi64> -> <2x4xi64>
      %121 = exec.view %120[4, 1, 0] : <2x4xi64> -> <2x4x8xi64>
      %122 = exec.view %14[8, 0, 0, 1] : <16x8xf32> -> <16x2x4x8xf32>
      %123 = exec.view %0[0, 8, 1] : <32xf32> -> <2x4x8xf32>
      %124 = exec.view %15[0, 0, 1] : <8xf32> -> <2x4x8xf32>
      %125 = exec.view %16[0, 0, 1] : <8xf32> -> <2x4x8xf32>
      %126 = exec.alloc at 1024 stride 256 : <2x4x1xf32>
      %127 = exec.alloc at 1536 stride 256 : <2x4x1xf32>
      %128 = exec.alloc at 2048 stride 256 : <2x4x8xf32>
      %129 = exec.alloc at 6400 : <i64>
      %130 = exec.view %129[0, 0] : <i64> -> <1x1xi64>
      exec.group {
        exec.launch @kernel1(%121, %122, %123, %124, %125) into %126, %127, %128 : (<2x4x8xi64>, <16x2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>) -> <2x4x1xf32>, <2x4x1xf32>, <2x4x8xf32>
        exec.launch @kernel2(%120) into %130 : (<2x4xi64>) -> <1x1xi64>
      }
      %131 = exec.view %128[8, 1] : <2x4x8xf32> -> <8x8xf32>
      %132 = exec.view %17[1, 8] : <24x8xf32> -> <8x24xf32>
      %133 = exec.alloc at 2560 stride 768 : <8x24xf32>
      exec.matmul %131, %132 into %133 : <8x8xf32>, <8x24xf32> -> <8x24xf32>
      %134 = exec.view %133[96, 4, 24, 1] : <8x24xf32> -> <2x2x4x4xf32>
      %135 = exec.view %133[96, 4, 24, 1] + 8 : <8x24xf32> -> <2x2x4x4xf32>
      %136 = exec.view %133[96, 4, 24, 1] + 16 : <8x24xf32> -> <2x2x4x4xf32>
      %137 = exec.micro_batch %keep : <4x4xi1> -> <2x4xi1>
      %138 = exec.view %137[4, 0, 0, 1] : <2x4xi1> -> <2x1x1x4xi1>
      %139 = exec.alloc at 4096 stride 256 : <2x2x4x4xf32>
      exec.attention %134, %135, %136 scale 0.5 causal mask %138 into %139 : !exec.view<2x2x4x4xf32>, !exec.view<2x2x4x4xf32>, !exec.view<2x2x4x4xf32>, !exec.view<2x1x1x4xi1>, !exec.view<2x2x4x4xf32>
      %140 = exec.view %120[4, 1, 0, 0] : <2x4xi64> -> <2x4x2x4xi64>
      %141 = exec.view %14[8, 0, 0, 4, 1] : <16x8xf32> -> <16x2x4x2x4xf32>
      %142 = exec.view %0[0, 8, 4, 1] : <32xf32> -> <2x4x2x4xf32>
      %143 = exec.view %139[32, 4, 16, 1] : <2x2x4x4xf32> -> <2x4x2x4xf32>
      %144 = exec.alloc at 4608 stride 256 : <2x4x8xf32>
      %145 = exec.view %144[32, 8, 4, 1] : <2x4x8xf32> -> <2x4x2x4xf32>
      exec.launch @kernel3(%140, %141, %142, %143) into %145 : (<2x4x2x4xi64>, <16x2x4x2x4xf32>, <2x4x2x4xf32>, <2x4x2x4xf32>) -> <2x4x2x4xf32>
      %146 = exec.send %144 to 1 over "stage" : <2x4x8xf32>
      %147 = exec.alloc at 5376 stride 256 : <2x4x8xf32>
      %148 = exec.receive %147 from 1 over "stage" : <2x4x8xf32>
      %149 = exec.micro_batch %labels : <4x4xi64> -> <2x4xi64>
      %150 = exec.view %2[0, 0] : <i64> -> <2x4xi64>
      %151 = exec.view %129[0, 0] : <i64> -> <2x4xi64>
      %152 = exec.view %2[0, 0] : <i64> -> <1x1xi64>
      exec.launch @kernel4(%137, %149, %150, %151) into %152 : (<2x4xi1>, <2x4xi64>, <2x4xi64>, <2x4xi64>) -> <1x1xi64>
      exec.turn
      exec.wait %148
      %153 = exec.view %133[96, 4, 24, 1] : <8x24xf32> -> <2x2x4x4xf32>
      %154 = exec.view %133[96, 4, 24, 1] + 8 : <8x24xf32> -> <2x2x4x4xf32>
      %155 = exec.view %133[96, 4, 24, 1] + 16 : <8x24xf32> -> <2x2x4x4xf32>
      %156 = exec.view %137[4, 0, 0, 1] : <2x4xi1> -> <2x1x1x4xi1>
      %157 = exec.view %147[32, 4, 8, 1] : <2x4x8xf32> -> <2x2x4x4xf32>
      %158 = exec.alloc at 6400 : <2x4x6x4xf32>
      %159 = exec.view %158[96, 4, 24, 1] : <2x4x6x4xf32> -> <2x2x4x4xf32>
      %160 = exec.view %158[96, 4, 24, 1] + 8 : <2x4x6x4xf32> -> <2x2x4x4xf32>
      %161 = exec.view %158[96, 4, 24, 1] + 16 : <2x4x6x4xf32> -> <2x2x4x4xf32>
      exec.attention_grad %153, %154, %155 scale 0.5 causal mask %156 output %139, %157 into %159, %160, %161 : !exec.view<2x2x4x4xf32>, !exec.view<2x2x4x4xf32>, !exec.view<2x2x4x4xf32>, !exec.view<2x1x1x4xi1>, !exec.view<2x2x4x4xf32>, !exec.view<2x2x4x4xf32>, !exec.view<2x2x4x4xf32>, !exec.view<2x2x4x4xf32>, !exec.view<2x2x4x4xf32>
      %162 = exec.view %158[24, 1] : <2x4x6x4xf32> -> <8x24xf32>
      %163 = exec.alloc at 7168 : <8x8xf32>
      exec.matmul %162, %17 into %163 : <8x24xf32>, <24x8xf32> -> <8x8xf32>
      %164 = exec.view %158[1, 24] : <2x4x6x4xf32> -> <24x8xf32>
      %165 = exec.view %128[8, 1] : <2x4x8xf32> -> <8x8xf32>
      exec.matmul %164, %165 into %5 accumulate : <24x8xf32>, <8x8xf32> -> <24x8xf32>
      %166 = exec.view %163[32, 8, 1] : <8x8xf32> -> <2x4x8xf32>
      %167 = exec.view %120[4, 1, 0] : <2x4xi64> -> <2x4x8xi64>
      %168 = exec.view %14[8, 0, 0, 1] : <16x8xf32> -> <16x2x4x8xf32>
      %169 = exec.view %0[0, 8, 1] : <32xf32> -> <2x4x8xf32>
      %170 = exec.view %126[4, 1, 0] : <2x4x1xf32> -> <2x4x8xf32>
      %171 = exec.view %127[4, 1, 0] : <2x4x1xf32> -> <2x4x8xf32>
      %172 = exec.view %10[0, 0, 1] : <8xf32> -> <2x4x8xf32>
      %173 = exec.view %8[0, 0, 1] : <8xf32> -> <2x4x8xf32>
      %174 = exec.view %10[0, 0, 1] : <8xf32> -> <1x1x8xf32>
      %175 = exec.view %8[0, 0, 1] : <8xf32> -> <1x1x8xf32>
      %176 = exec.view %163[32, 8, 1] : <8x8xf32> -> <2x4x8xf32>
      %177 = exec.view %15[0, 0, 1] : <8xf32> -> <2x4x8xf32>
      %178 = exec.view %120[4, 1, 0] : <2x4xi64> -> <2x4x8xi64>
      %179 = exec.view %14[8, 0, 0, 1] : <16x8xf32> -> <16x2x4x8xf32>
      %180 = exec.view %0[0, 8, 1] : <32xf32> -> <2x4x8xf32>
      %181 = exec.view %126[4, 1, 0] : <2x4x1xf32> -> <2x4x8xf32>
      %182 = exec.view %127[4, 1, 0] : <2x4x1xf32> -> <2x4x8xf32>
      %183 = exec.alloc at 6400 : <2x4x8xf32>
      exec.group {
        exec.launch @kernel5(%166, %167, %168, %169, %170, %171, %172, %173) into %174, %175 : (<2x4x8xf32>, <2x4x8xi64>, <16x2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>) -> <1x1x8xf32>, <1x1x8xf32>
        exec.launch @kernel6(%176, %177, %178, %179, %180, %181, %182, %147) into %183 : (<2x4x8xf32>, <2x4x8xf32>, <2x4x8xi64>, <16x2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>) -> <2x4x8xf32>
      }
      %184 = exec.view %120[1, 0] : <2x4xi64> -> <8x8xi64>
      %185 = exec.view %183[8, 1] : <2x4x8xf32> -> <8x8xf32>
      exec.scatter add %13[%184], %185 axis 0 : <16x8xf32>, <8x8xi64>, <8x8xf32>
      exec.wait %146
    }
    %18 = exec.allreduce max %2 over "data" : <i64>
    %19 = exec.alloc at 1280 : <96xf32>
    %20 = exec.alloc at 768 : <4xf32>
    %21 = exec.alloc at 1024 : <4xf32>
    %22 = exec.alloc at 6400 : <64xf32>
    %23 = exec.reduce_scatter sum %5, %10, %8, %13 into %19, %20, %21, %22 over "data" : <24x8xf32>, <8xf32>, <8xf32>, <16x8xf32> -> <96xf32>, <4xf32>, <4xf32>, <64xf32>
    %24 = exec.result 0 : <f32>
    %25 = exec.receive %24 from 1 over "stage" : <f32>
    %26 = exec.alloc at 6656 : <64xf32>
    %27 = exec.receive %26 from 1 over "stage" : <64xf32>
    exec.wait %18
    %28 = exec.alloc at 1792 : <i1>
    %29 = exec.state @optimizer.lr : <f64>
    %30 = exec.state @optimizer.weight_decay : <f64>
    %31 = exec.alloc at 2048 : <f32>
    %32 = exec.state @optimizer.beta1 : <f64>
    %33 = exec.alloc at 2304 : <f32>
    %34 = exec.state @optimizer.beta2 : <f64>
    %35 = exec.alloc at 2560 : <f32>
    %36 = exec.alloc at 2816 : <f32>
    %37 = exec.state @table.step : <f32>
    %38 = exec.alloc at 6912 : <f32>
    %39 = exec.alloc at 7168 : <f32>
    %40 = exec.state @optimizer.eps : <f64>
    %41 = exec.alloc at 3072 : <f32>
    exec.group {
      exec.launch @kernel7(%2) into %28 : (<i64>) -> <i1>
      exec.launch @kernel8(%29, %30) into %31 : (<f64>, <f64>) -> <f32>
      exec.launch @kernel9(%32) into %33 : (<f64>) -> <f32>
      exec.launch @kernel9(%34) into %35 : (<f64>) -> <f32>
      exec.launch @kernel10(%34) into %36 : (<f64>) -> <f32>
      exec.launch @kernel11(%29, %32, %37) into %38 : (<f64>, <f64>, <f32>) -> <f32>
      exec.launch @kernel12(%34, %37) into %39 : (<f64>, <f32>) -> <f32>
      exec.launch @kernel10(%40) into %41 : (<f64>) -> <f32>
    }
    %42 = exec.alloc at 7424 : <64xf32>
    exec.shard %14 into %42 over "data" : <16x8xf32> -> <64xf32>
    exec.wait %27
    %43 = exec.state @qkv.step : <f32>
    %44 = exec.alloc at 3328 : <f32>
    %45 = exec.alloc at 3584 : <f32>
    exec.group {
      exec.launch @kernel11(%29, %32, %43) into %44 : (<f64>, <f64>, <f32>) -> <f32>
      exec.launch @kernel12(%34, %43) into %45 : (<f64>, <f32>) -> <f32>
    }
    %46 = exec.view %28[0] : <i1> -> <2xi1>
    %47 = exec.state @signs : <2xbf16>
    %48 = exec.view %47[1, 0] : <2xbf16> -> <2x2xbf16>
    %49 = exec.alloc at 8704 : <2xbf16>
    %50 = exec.state @norm.scale.step : <f32>
    %51 = exec.alloc at 8448 : <f32>
    %52 = exec.state @norm.bias.step : <f32>
    %53 = exec.alloc at 8192 : <f32>
    %54 = exec.alloc at 3840 : <f32>
    %55 = exec.alloc at 4096 : <f32>
    %56 = exec.alloc at 4352 : <f32>
    %57 = exec.alloc at 4608 : <f32>
    exec.group {
      exec.launch @kernel15(%46, %47, %48) into %49 : (<2xi1>, <2xbf16>, <2x2xbf16>) -> <2xbf16>
      exec.launch @kernel17(%28, %37) into %37 : (<i1>, <f32>) -> <f32>
      exec.launch @kernel17(%28, %50) into %51 : (<i1>, <f32>) -> <f32>
      exec.launch @kernel17(%28, %52) into %53 : (<i1>, <f32>) -> <f32>
      exec.launch @kernel17(%28, %43) into %43 : (<i1>, <f32>) -> <f32>
      exec.launch @kernel11(%29, %32, %50) into %54 : (<f64>, <f64>, <f32>) -> <f32>
      exec.launch @kernel12(%34, %50) into %55 : (<f64>, <f32>) -> <f32>
      exec.launch @kernel11(%29, %32, %52) into %56 : (<f64>, <f64>, <f32>) -> <f32>
      exec.launch @kernel12(%34, %52) into %57 : (<f64>, <f32>) -> <f32>
    }
    %58 = exec.state @steps : <i32>
    exec.launch @kernel14(%28, %58) into %58 : (<i1>, <i32>) -> <i32>
    %59 = exec.state @odd : <i1>
    exec.launch @kernel16(%28, %59) into %59 : (<i1>, <i1>) -> <i1>
    exec.report_fault %2 [#train.check<"token {} is out of range: embedding takes 0 to 15" at #loc>, #train.check<"label {} is out of range: cross_entropy takes 0 to 15, or -100 to ignore it" at #loc2>] : <i64>
    %60 = exec.alloc at 4864 : <4xf32>
    exec.shard %15 into %60 over "data" : <8xf32> -> <4xf32>
    %61 = exec.alloc at 5120 : <4xf32>
    exec.shard %16 into %61 over "data" : <8xf32> -> <4xf32>
    %62 = exec.alloc at 5376 : <96xf32>
    exec.shard %17 into %62 over "data" : <24x8xf32> -> <96xf32>
    exec.copy %49 into %47 : <2xbf16>
    exec.copy %51 into %50 : <f32>
    exec.copy %53 into %52 : <f32>
    exec.wait %23
    %63 = exec.state @table.exp_avg : <64xf32>
    %64 = exec.view %33[0] : <f32> -> <64xf32>
    %65 = exec.state @table.exp_avg_sq : <64xf32>
    %66 = exec.view %36[0] : <f32> -> <64xf32>
    %67 = exec.view %35[0] : <f32> -> <64xf32>
    %68 = exec.view %28[0] : <i1> -> <64xi1>
    %69 = exec.view %31[0] : <f32> -> <64xf32>
    %70 = exec.view %38[0] : <f32> -> <64xf32>
    %71 = exec.view %39[0] : <f32> -> <64xf32>
    %72 = exec.view %41[0] : <f32> -> <64xf32>
    %73 = exec.alloc at 5888 : <64xf32>
    %74 = exec.alloc at 6144 : <64xf32>
    %75 = exec.alloc at 0 : <64xf32>
    exec.launch @kernel13(%22, %26, %63, %64, %65, %66, %67, %68, %42, %69, %70, %71, %72) into %73, %74, %75 : (<64xf32>, <64xf32>, <64xf32>, <64xf32>, <64xf32>, <64xf32>, <64xf32>, <64xi1>, <64xf32>, <64xf32>, <64xf32>, <64xf32>, <64xf32>) -> <64xf32>, <64xf32>, <64xf32>
    %76 = exec.all_gather %75 into %14 over "data" : <64xf32> -> <16x8xf32>
    %77 = exec.send %75 to 1 over "stage" : <64xf32>
    %78 = exec.state @norm.scale.exp_avg : <4xf32>
    %79 = exec.view %33[0] : <f32> -> <4xf32>
    %80 = exec.state @norm.scale.exp_avg_sq : <4xf32>
    %81 = exec.view %36[0] : <f32> -> <4xf32>
    %82 = exec.view %35[0] : <f32> -> <4xf32>
    %83 = exec.view %28[0] : <i1> -> <4xi1>
    %84 = exec.alloc at 6400 : <4xf32>
    %85 = exec.alloc at 6656 : <4xf32>
    %86 = exec.state @norm.bias.exp_avg : <4xf32>
    %87 = exec.view %33[0] : <f32> -> <4xf32>
    %88 = exec.state @norm.bias.exp_avg_sq : <4xf32>
    %89 = exec.view %36[0] : <f32> -> <4xf32>
    %90 = exec.view %35[0] : <f32> -> <4xf32>
    %91 = exec.view %28[0] : <i1> -> <4xi1>
    %92 = exec.alloc at 6912 : <4xf32>
    %93 = exec.alloc at 7168 : <4xf32>
    exec.group {
      exec.launch @kernel19(%78, %20, %79, %80, %81, %82, %83) into %84, %85, %80, %78 : (<4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xi1>) -> <4xf32>, <4xf32>, <4xf32>, <4xf32>
      exec.launch @kernel19(%86, %21, %87, %88, %89, %90, %91) into %92, %93, %88, %86 : (<4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xi1>) -> <4xf32>, <4xf32>, <4xf32>, <4xf32>
    }
    %94 = exec.view %28[0] : <i1> -> <64xi1>
    %95 = exec.view %28[0] : <i1> -> <64xi1>
    %96 = exec.state @qkv.exp_avg : <96xf32>
    %97 = exec.view %33[0] : <f32> -> <96xf32>
    %98 = exec.state @qkv.exp_avg_sq : <96xf32>
    %99 = exec.view %36[0] : <f32> -> <96xf32>
    %100 = exec.view %35[0] : <f32> -> <96xf32>
    %101 = exec.view %28[0] : <i1> -> <96xi1>
    %102 = exec.view %31[0] : <f32> -> <96xf32>
    %103 = exec.view %44[0] : <f32> -> <96xf32>
    %104 = exec.view %45[0] : <f32> -> <96xf32>
    %105 = exec.view %41[0] : <f32> -> <96xf32>
    %106 = exec.alloc at 256 : <96xf32>
    %107 = exec.view %28[0] : <i1> -> <4xi1>
    %108 = exec.view %31[0] : <f32> -> <4xf32>
    %109 = exec.view %54[0] : <f32> -> <4xf32>
    %110 = exec.view %55[0] : <f32> -> <4xf32>
    %111 = exec.view %41[0] : <f32> -> <4xf32>
    %112 = exec.alloc at 768 : <4xf32>
    %113 = exec.view %28[0] : <i1> -> <4xi1>
    %114 = exec.view %31[0] : <f32> -> <4xf32>
    %115 = exec.view %56[0] : <f32> -> <4xf32>
    %116 = exec.view %57[0] : <f32> -> <4xf32>
    %117 = exec.view %41[0] : <f32> -> <4xf32>
    %118 = exec.alloc at 1024 : <4xf32>
    exec.group {
      exec.launch @kernel18(%94, %65, %74) into %65 : (<64xi1>, <64xf32>, <64xf32>) -> <64xf32>
      exec.launch @kernel18(%95, %63, %73) into %63 : (<64xi1>, <64xf32>, <64xf32>) -> <64xf32>
      exec.launch @kernel20(%96, %19, %97, %98, %99, %100, %101, %62, %102, %103, %104, %105) into %98, %96, %106 : (<96xf32>, <96xf32>, <96xf32>, <96xf32>, <96xf32>, <96xf32>, <96xi1>, <96xf32>, <96xf32>, <96xf32>, <96xf32>, <96xf32>) -> <96xf32>, <96xf32>, <96xf32>
      exec.launch @kernel21(%107, %60, %108, %109, %84, %85, %110, %111) into %112 : (<4xi1>, <4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xf32>) -> <4xf32>
      exec.launch @kernel21(%113, %61, %114, %115, %92, %93, %116, %117) into %118 : (<4xi1>, <4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xf32>, <4xf32>) -> <4xf32>
    }
    %119 = exec.all_gather %112, %118, %106 into %15, %16, %17 over "data" : <4xf32>, <4xf32>, <96xf32> -> <8xf32>, <8xf32>, <24x8xf32>
    exec.wait %25
    exec.wait %76
    exec.wait %119
    exec.wait %77
  }
  exec.kernel @kernel22 [2, 4] reduce [0, 1] {
  ^bb0(%arg0: i1, %arg1: f32):
    %0 = train.cast %arg0 : (i1) -> f32
    %1 = train.fold sum %0 : f32
    %2 = train.constant 2.000000e+00 : f32
    %3 = train.mul %1, %2 : f32
    %4 = train.add %arg1, %3 : f32
    train.yield %4 : f32
  }
  exec.kernel @kernel23 [] {
  ^bb0(%arg0: f32):
    %0 = train.constant 5.000000e-01 : f32
    %1 = train.mul %arg0, %0 : f32
    %2 = train.constant 1.000000e+00 : f32
    %3 = train.div %2, %1 : f32
    %4 = train.constant 3.200000e+01 : f32
    %5 = train.mul %3, %4 : f32
    %6 = train.constant 8.000000e+00 : f32
    %7 = train.div %5, %6 : f32
    train.yield %1, %7 : f32, f32
  }
  exec.kernel @kernel24 [2, 4, 8] reduce [2] {
  ^bb0(%arg0: f32):
    %0 = train.mul %arg0, %arg0 : f32
    %1 = train.fold sum %0 : f32
    %2 = train.constant 8.000000e+00 : f32
    %3 = train.div %1, %2 : f32
    %4 = train.constant 9.99999997E-7 : f32
    %5 = train.add %3, %4 : f32
    %6 = train.rsqrt %5 : f32
    %7 = train.mul %arg0, %6 : f32
    train.yield %6, %7 : f32, f32
  }
  exec.kernel @kernel25 [2, 4, 8] {
  ^bb0(%arg0: f32, %arg1: f32, %arg2: f32):
    %0 = train.constant 1.000000e+00 : f32
    %1 = train.mul %arg1, %arg1 : f32
    %2 = train.constant -0.0713548139 : f32
    %3 = train.mul %1, %2 : f32
    %4 = train.constant 1.59576917 : f32
    %5 = train.sub %3, %4 : f32
    %6 = train.mul %arg1, %5 : f32
    %7 = train.exp %6 : f32
    %8 = train.add %7, %0 : f32
    %9 = train.div %0, %8 : f32
    %10 = train.mul %arg1, %9 : f32
    %11 = train.neg %arg2 : f32
    %12 = train.exp %11 : f32
    %13 = train.add %12, %0 : f32
    %14 = train.div %0, %13 : f32
    %15 = train.mul %arg2, %14 : f32
    %16 = train.mul %10, %15 : f32
    %17 = train.add %arg0, %16 : f32
    train.yield %17 : f32
  }
  exec.kernel @kernel26 [8, 16] reduce [1] {
  ^bb0(%arg0: f32, %arg1: f32):
    %0 = train.div %arg0, %arg1 : f32
    %1 = train.fold max %0 : f32
    %2 = train.sub %0, %1 : f32
    %3 = train.exp %2 : f32
    %4 = train.fold sum %3 : f32
    train.yield %0, %1, %4 : f32, f32, f32
  }
  exec.kernel @kernel27 [2, 4] {
  ^bb0(%arg0: i1, %arg1: i64):
    %0 = train.constant -100 : i64
    %1 = train.select %arg0, %arg1, %0 : (i1, i64, i64) -> i64
    %2 = train.compare eq %1, %0 : (i64, i64) -> i1
    train.yield %1, %2 : i64, i1
  }
  exec.kernel @kernel28 [8] {
  ^bb0(%arg0: i1, %arg1: i64, %arg2: !train.table<16, f32>):
    %0 = train.constant 0 : i64
    %1 = train.select %arg0, %0, %arg1 : (i1, i64, i64) -> i64
    %2 = train.lookup %arg2[%1] : !train.table<16, f32>
    train.yield %2 : f32
  }
  exec.kernel @kernel29 [2, 4] reduce [0, 1] {
  ^bb0(%arg0: i64, %arg1: i64, %arg2: i64):
    %0 = train.constant 0 : i64
    %1 = train.compare lt %arg0, %0 : (i64, i64) -> i1
    %2 = train.constant 16 : i64
    %3 = train.compare ge %arg0, %2 : (i64, i64) -> i1
    %4 = train.or %1, %3 : i1
    %5 = train.constant -100 : i64
    %6 = train.compare ne %arg0, %5 : (i64, i64) -> i1
    %7 = train.and %4, %6 : i1
    %8 = train.constant -140737488355327 : i64
    %9 = train.max %arg0, %8 : i64
    %10 = train.constant 140737488355327 : i64
    %11 = train.min %9, %10 : i64
    %12 = train.constant 9222949824389709824 : i64
    %13 = train.add %11, %12 : i64
    %14 = train.select %7, %13, %0 : (i1, i64, i64) -> i64
    %15 = train.fold max %14 : i64
    %16 = train.max %arg2, %15 : i64
    %17 = train.max %arg1, %16 : i64
    train.yield %17 : i64
  }
  exec.kernel @kernel30 [2, 4] reduce [0, 1] {
  ^bb0(%arg0: i1, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32):
    %0 = train.constant 0.000000e+00 : f32
    %1 = train.sub %arg1, %arg2 : f32
    %2 = train.log %arg3 : f32
    %3 = train.add %1, %2 : f32
    %4 = train.select %arg0, %0, %3 : (i1, f32, f32) -> f32
    %5 = train.fold sum %4 : f32
    %6 = train.constant 8.000000e+00 : f32
    %7 = train.div %5, %6 : f32
    %8 = train.constant 3.200000e+01 : f32
    %9 = train.mul %7, %8 : f32
    %10 = train.div %9, %arg5 : f32
    %11 = train.add %arg4, %10 : f32
    train.yield %11 : f32
  }
  exec.kernel @kernel31 [8] {
  ^bb0(%arg0: i64):
    %0 = train.constant 0 : i64
    %1 = train.max %arg0, %0 : i64
    %2 = train.constant 15 : i64
    %3 = train.min %1, %2 : i64
    train.yield %3 : i64
  }
  exec.kernel @kernel32 [8] {
  ^bb0(%arg0: f32):
    %0 = train.constant 1.000000e+00 : f32
    %1 = train.div %0, %arg0 : f32
    train.yield %1 : f32
  }
  exec.kernel @kernel33 [2, 4, 16] {
  ^bb0(%arg0: i1, %arg1: i64, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: f32):
    %0 = train.position [0, 0, 1]
    %1 = train.constant 0.000000e+00 : f32
    %2 = train.compare eq %0, %arg1 : (i64, i64) -> i1
    %3 = train.sub %arg2, %arg3 : f32
    %4 = train.exp %3 : f32
    %5 = train.mul %4, %arg4 : f32
    %6 = train.constant 1.000000e+00 : f32
    %7 = train.sub %5, %6 : f32
    %8 = train.select %2, %7, %5 : (i1, f32, f32) -> f32
    %9 = train.mul %8, %arg5 : f32
    %10 = train.select %arg0, %1, %9 : (i1, f32, f32) -> f32
    %11 = train.div %10, %arg6 : f32
    train.yield %11 : f32
  }
  exec.kernel @kernel34 [2, 4, 8] {
  ^bb0(%arg0: f32, %arg1: f32, %arg2: f32):
    %0 = train.constant 1.000000e+00 : f32
    %1 = train.mul %arg1, %arg1 : f32
    %2 = train.constant -0.0713548139 : f32
    %3 = train.mul %1, %2 : f32
    %4 = train.constant 1.59576917 : f32
    %5 = train.sub %3, %4 : f32
    %6 = train.mul %arg1, %5 : f32
    %7 = train.exp %6 : f32
    %8 = train.add %7, %0 : f32
    %9 = train.div %0, %8 : f32
    %10 = train.mul %arg1, %9 : f32
    %11 = train.mul %arg0, %10 : f32
    %12 = train.neg %arg2 : f32
    %13 = train.exp %12 : f32
    %14 = train.add %13, %0 : f32
    %15 = train.div %0, %14 : f32
    %16 = train.mul %11, %15 : f32
    %17 = train.sub %0, %15 : f32
    %18 = train.mul %arg2, %17 : f32
    %19 = train.add %18, %0 : f32
    %20 = train.mul %16, %19 : f32
    %21 = train.mul %arg2, %15 : f32
    %22 = train.mul %arg0, %21 : f32
    %23 = train.sub %0, %9 : f32
    %24 = train.mul %9, %23 : f32
    %25 = train.constant 0.214064449 : f32
    %26 = train.mul %1, %25 : f32
    %27 = train.add %26, %4 : f32
    %28 = train.mul %24, %27 : f32
    %29 = train.mul %arg1, %28 : f32
    %30 = train.add %29, %9 : f32
    %31 = train.mul %22, %30 : f32
    train.yield %20, %31 : f32, f32
  }
  exec.kernel @kernel35 [2, 4, 16] {
  ^bb0(%arg0: f32, %arg1: f32):
    %0 = train.add %arg0, %arg1 : f32
    train.yield %0 : f32
  }
  exec.kernel @kernel36 [2, 4, 8] reduce [2] {
  ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32):
    %0 = train.mul %arg0, %arg1 : f32
    %1 = train.fold sum %0 : f32
    %2 = train.constant 8.000000e+00 : f32
    %3 = train.div %1, %2 : f32
    %4 = train.mul %arg1, %3 : f32
    %5 = train.sub %arg0, %4 : f32
    %6 = train.mul %5, %arg3 : f32
    %7 = train.add %arg2, %6 : f32
    train.yield %7 : f32
  }
  exec.kernel @kernel37 [16, 8] {
  ^bb0(%arg0: f32, %arg1: f32):
    %0 = train.add %arg0, %arg1 : f32
    train.yield %0 : f32
  }
  exec.kernel @kernel38 [8, 16] reduce [0] {
  ^bb0(%arg0: f32, %arg1: f32):
    %0 = train.fold sum %arg0 : f32
    %1 = train.add %arg1, %0 : f32
    train.yield %1 : f32
  }
  exec.kernel @kernel39 [] {
  ^bb0(%arg0: f32):
    %0 = train.constant 5.000000e-01 : f32
    %1 = train.mul %arg0, %0 : f32
    %2 = train.mul %1, %0 : f32
    train.yield %2 : f32
  }
  exec.kernel @kernel40 [64] {
  ^bb0(%arg0: f32):
    %0 = train.constant 5.000000e-01 : f32
    %1 = train.mul %arg0, %0 : f32
    %2 = train.mul %1, %0 : f32
    train.yield %2 : f32
  }
  exec.kernel @kernel41 [] {
  ^bb0(%arg0: i64, %arg1: f32):
    %0 = train.constant 0 : i64
    %1 = train.compare ne %arg0, %0 : (i64, i64) -> i1
    %2 = train.constant 1.000000e+00 : f32
    %3 = train.add %arg1, %2 : f32
    %4 = train.select %1, %arg1, %3 : (i1, f32, f32) -> f32
    train.yield %1, %4 : i1, f32
  }
  exec.kernel @kernel42 [64] {
  ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: i1, %arg7: f32, %arg8: f32, %arg9: f32, %arg10: f32, %arg11: f32):
    %0 = train.constant 5.000000e-01 : f32
    %1 = train.mul %arg1, %0 : f32
    %2 = train.mul %1, %0 : f32
    %3 = train.sub %2, %arg0 : f32
    %4 = train.mul %3, %arg2 : f32
    %5 = train.add %arg0, %4 : f32
    %6 = train.mul %arg3, %arg4 : f32
    %7 = train.mul %arg5, %2 : f32
    %8 = train.mul %7, %2 : f32
    %9 = train.add %6, %8 : f32
    %10 = train.select %arg6, %arg3, %9 : (i1, f32, f32) -> f32
    %11 = train.select %arg6, %arg0, %5 : (i1, f32, f32) -> f32
    %12 = train.mul %arg7, %arg8 : f32
    %13 = train.mul %arg9, %5 : f32
    %14 = train.sqrt %9 : f32
    %15 = train.mul %14, %arg10 : f32
    %16 = train.add %15, %arg11 : f32
    %17 = train.div %13, %16 : f32
    %18 = train.sub %12, %17 : f32
    %19 = train.select %arg6, %arg7, %18 : (i1, f32, f32) -> f32
    train.yield %10, %11, %19 : f32, f32, f32
  }
  exec.kernel @kernel43 [8] {
  ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: i1, %arg7: f32, %arg8: f32, %arg9: f32, %arg10: f32, %arg11: f32):
    %0 = train.constant 5.000000e-01 : f32
    %1 = train.mul %arg1, %0 : f32
    %2 = train.mul %1, %0 : f32
    %3 = train.sub %2, %arg0 : f32
    %4 = train.mul %3, %arg2 : f32
    %5 = train.add %arg0, %4 : f32
    %6 = train.mul %arg3, %arg4 : f32
    %7 = train.mul %arg5, %2 : f32
    %8 = train.mul %7, %2 : f32
    %9 = train.add %6, %8 : f32
    %10 = train.select %arg6, %arg3, %9 : (i1, f32, f32) -> f32
    %11 = train.select %arg6, %arg0, %5 : (i1, f32, f32) -> f32
    %12 = train.mul %arg7, %arg8 : f32
    %13 = train.mul %arg9, %5 : f32
    %14 = train.sqrt %9 : f32
    %15 = train.mul %14, %arg10 : f32
    %16 = train.add %15, %arg11 : f32
    %17 = train.div %13, %16 : f32
    %18 = train.sub %12, %17 : f32
    %19 = train.select %arg6, %arg7, %18 : (i1, f32, f32) -> f32
    train.yield %10, %11, %19 : f32, f32, f32
  }
  exec.program @train.1 stage 1 arena 5888 (%tokens: !exec.view<4x4xi64>, %labels: !exec.view<4x4xi64>, %keep: !exec.view<4x4xi1>) {
    %0 = exec.state @temperature : <f64>
    %1 = exec.alloc at 256 : <f32>
    exec.launch @kernel10(%0) into %1 : (<f64>) -> <f32>
    %2 = exec.constant dense<0.000000e+00> : tensor<f32> : <f32>
    %3 = exec.alloc at 0 : <f32>
    exec.copy %2 into %3 : <f32>
    exec.micro_batches 2 {
      %77 = exec.micro_batch %keep : <4x4xi1> -> <2x4xi1>
      %78 = exec.view %3[0, 0] : <f32> -> <2x4xf32>
      %79 = exec.view %3[0, 0] : <f32> -> <1x1xf32>
      exec.launch @kernel22(%77, %78) into %79 : (<2x4xi1>, <2x4xf32>) -> <1x1xf32>
    }
    %4 = exec.allreduce sum %3 over "data" : <f32>
    exec.wait %4
    %5 = exec.alloc at 1024 : <f32>
    %6 = exec.alloc at 1280 : <1x1xf32>
    %7 = exec.view %6[] : <1x1xf32> -> <f32>
    exec.launch @kernel23(%3) into %5, %7 : (<f32>) -> <f32>, <f32>
    %8 = exec.constant dense<-9223372036854775808> : tensor<i64> : <i64>
    %9 = exec.alloc at 4352 : <i64>
    exec.copy %8 into %9 : <i64>
    %10 = exec.alloc at 1536 : <f32>
    exec.copy %2 into %10 : <f32>
    %11 = exec.constant dense<0.000000e+00> : tensor<f32> : <f32>
    %12 = exec.view %11[0] : <f32> -> <16xf32>
    %13 = exec.alloc at 0 : <16xf32>
    exec.copy %12 into %13 : <16xf32>
    %14 = exec.constant dense<0.000000e+00> : tensor<f32> : <f32>
    %15 = exec.view %14[0, 0] : <f32> -> <16x8xf32>
    %16 = exec.alloc at 512 : <16x8xf32>
    exec.copy %15 into %16 : <16x8xf32>
    %17 = exec.view %14[0, 0] : <f32> -> <16x8xf32>
    %18 = exec.alloc at 4608 : <16x8xf32>
    exec.copy %17 into %18 : <16x8xf32>
    %19 = exec.state @"up weight" : <16x8xf32>
    %20 = exec.state @"up bias" : <16xf32>
    %21 = exec.state @table : <16x8xf32>
    exec.micro_batches 2 ahead 1 {
      %77 = exec.alloc at 3072 : <2x4x8xf32>
      %78 = exec.receive %77 from 0 over "stage" : <2x4x8xf32>
      %79 = exec.micro_batch %tokens : <4x4xi64> -> <2x4xi64>
      %80 = exec.alloc at 1792 : <i64>
      %81 = exec.view %80[0, 0] : <i64> -> <1x1xi64>
      exec.launch @kernel2(%79) into %81 : (<2x4xi64>) -> <1x1xi64>
      exec.wait %78
      %82 = exec.micro_batch %keep : <4x4xi1> -> <2x4xi1>
      %83 = exec.micro_batch %labels : <4x4xi64> -> <2x4xi64>
      %84 = exec.alloc at 3840 : <2x4xi64>
      %85 = exec.alloc at 2816 : <8x1xi1>
      %86 = exec.view %85[4, 1] : <8x1xi1> -> <2x4xi1>
      exec.launch @kernel27(%82, %83) into %84, %86 : (<2x4xi1>, <2x4xi64>) -> <2x4xi64>, <2x4xi1>
      %87 = exec.alloc at 2304 : <2x4x1xf32>
      %88 = exec.alloc at 2560 : <2x4x8xf32>
      %89 = exec.view %9[0, 0] : <i64> -> <2x4xi64>
      %90 = exec.view %80[0, 0] : <i64> -> <2x4xi64>
      %91 = exec.view %9[0, 0] : <i64> -> <1x1xi64>
      exec.group {
        exec.launch @kernel24(%77) into %87, %88 : (<2x4x8xf32>) -> <2x4x1xf32>, <2x4x8xf32>
        exec.launch @kernel29(%84, %89, %90) into %91 : (<2x4xi64>, <2x4xi64>, <2x4xi64>) -> <1x1xi64>
      }
      %92 = exec.view %88[8, 1] : <2x4x8xf32> -> <8x8xf32>
      %93 = exec.view %19[1, 8] : <16x8xf32> -> <8x16xf32>
      %94 = exec.alloc at 1792 : <8x16xf32>
      exec.matmul %92, %93 bias %20 into %94 : <8x8xf32>, <8x16xf32>, <16xf32> -> <8x16xf32>
      %95 = exec.view %94[64, 16, 2] : <8x16xf32> -> <2x4x8xf32>
      %96 = exec.view %94[64, 16, 2] + 1 : <8x16xf32> -> <2x4x8xf32>
      %97 = exec.alloc at 3584 : <2x4x8xf32>
      exec.launch @kernel25(%77, %95, %96) into %97 : (<2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>) -> <2x4x8xf32>
      %98 = exec.view %97[8, 1] : <2x4x8xf32> -> <8x8xf32>
      %99 = exec.view %21[1, 8] : <16x8xf32> -> <8x16xf32>
      %100 = exec.alloc at 5376 : <8x16xf32>
      exec.matmul %98, %99 into %100 : <8x8xf32>, <8x16xf32> -> <8x16xf32>
      %101 = exec.view %1[0, 0] : <f32> -> <8x16xf32>
      %102 = exec.alloc at 3072 : <2x4x16xf32>
      %103 = exec.view %102[16, 1] : <2x4x16xf32> -> <8x16xf32>
      %104 = exec.alloc at 5120 : <8x1xf32>
      %105 = exec.alloc at 4096 : <8x1xf32>
      exec.launch @kernel26(%100, %101) into %103, %104, %105 : (<8x16xf32>, <8x16xf32>) -> <8x16xf32>, <8x1xf32>, <8x1xf32>
      %106 = exec.view %85[1] : <8x1xi1> -> <8xi1>
      %107 = exec.view %84[1] : <2x4xi64> -> <8xi64>
      %108 = exec.view %102[1, 16] : <2x4x16xf32> -> <16x8xf32>
      %109 = exec.alloc at 5376 : <8x1xf32>
      %110 = exec.view %109[1] : <8x1xf32> -> <8xf32>
      exec.launch @kernel28(%106, %107, %108) into %110 : (<8xi1>, <8xi64>, <16x8xf32>) -> <8xf32>
      %111 = exec.view %85[4, 1] : <8x1xi1> -> <2x4xi1>
      %112 = exec.view %104[4, 1] : <8x1xf32> -> <2x4xf32>
      %113 = exec.view %109[4, 1] : <8x1xf32> -> <2x4xf32>
      %114 = exec.view %105[4, 1] : <8x1xf32> -> <2x4xf32>
      %115 = exec.view %10[0, 0] : <f32> -> <2x4xf32>
      %116 = exec.view %5[0, 0] : <f32> -> <2x4xf32>
      %117 = exec.view %10[0, 0] : <f32> -> <1x1xf32>
      exec.launch @kernel30(%111, %112, %113, %114, %115, %116) into %117 : (<2x4xi1>, <2x4xf32>, <2x4xf32>, <2x4xf32>, <2x4xf32>, <2x4xf32>) -> <1x1xf32>
      exec.turn
      %118 = exec.view %84[1] : <2x4xi64> -> <8xi64>
      %119 = exec.alloc at 5376 : <8x1xi64>
      %120 = exec.view %119[1] : <8x1xi64> -> <8xi64>
      %121 = exec.view %105[1] : <8x1xf32> -> <8xf32>
      %122 = exec.alloc at 5632 : <8x1xf32>
      %123 = exec.view %122[1] : <8x1xf32> -> <8xf32>
      exec.group {
        exec.launch @kernel31(%118) into %120 : (<8xi64>) -> <8xi64>
        exec.launch @kernel32(%121) into %123 : (<8xf32>) -> <8xf32>
      }
      %124 = exec.view %85[4, 1, 0] : <8x1xi1> -> <2x4x16xi1>
      %125 = exec.view %119[4, 1, 0] : <8x1xi64> -> <2x4x16xi64>
      %126 = exec.view %104[4, 1, 0] : <8x1xf32> -> <2x4x16xf32>
      %127 = exec.view %122[4, 1, 0] : <8x1xf32> -> <2x4x16xf32>
      %128 = exec.view %6[0, 0, 0] : <1x1xf32> -> <2x4x16xf32>
      %129 = exec.view %1[0, 0, 0] : <f32> -> <2x4x16xf32>
      %130 = exec.alloc at 3840 : <2x4x16xf32>
      exec.launch @kernel33(%124, %125, %102, %126, %127, %128, %129) into %130 : (<2x4x16xi1>, <2x4x16xi64>, <2x4x16xf32>, <2x4x16xf32>, <2x4x16xf32>, <2x4x16xf32>, <2x4x16xf32>) -> <2x4x16xf32>
      %131 = exec.view %130[16, 1] : <2x4x16xf32> -> <8x16xf32>
      %132 = exec.alloc at 3328 : <8x8xf32>
      exec.matmul %131, %21 into %132 : <8x16xf32>, <16x8xf32> -> <8x8xf32>
      %133 = exec.view %132[32, 8, 1] : <8x8xf32> -> <2x4x8xf32>
      %134 = exec.view %94[64, 16, 2] : <8x16xf32> -> <2x4x8xf32>
      %135 = exec.view %94[64, 16, 2] + 1 : <8x16xf32> -> <2x4x8xf32>
      %136 = exec.alloc at 5120 : <8x8x2x1xf32>
      %137 = exec.view %136[64, 16, 2] : <8x8x2x1xf32> -> <2x4x8xf32>
      %138 = exec.alloc at 2816 : <8x8x2x1xf32>
      %139 = exec.view %138[64, 16, 2] : <8x8x2x1xf32> -> <2x4x8xf32>
      exec.launch @kernel34(%133, %134, %135) into %137, %139 : (<2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>) -> <2x4x8xf32>, <2x4x8xf32>
      %140 = exec.constant dense<0.000000e+00> : tensor<f32> : <f32>
      %141 = exec.view %140[0, 0, 0, 0] : <f32> -> <8x8x1x1xf32>
      %142 = exec.view %136[16, 2, 0, 0] + 1 : <8x8x2x1xf32> -> <8x8x1x1xf32>
      exec.copy %141 into %142 : <8x8x1x1xf32>
      %143 = exec.constant dense<0.000000e+00> : tensor<f32> : <f32>
      %144 = exec.view %143[0, 0, 0] : <f32> -> <2x4x1xf32>
      %145 = exec.alloc at 1792 : <2x4x16xf32>
      %146 = exec.view %145[64, 16, 0] : <2x4x16xf32> -> <2x4x1xf32>
      exec.copy %144 into %146 : <2x4x1xf32>
      %147 = exec.view %136[64, 16, 1] : <8x8x2x1xf32> -> <2x4x15xf32>
      %148 = exec.view %145[64, 16, 1] + 1 : <2x4x16xf32> -> <2x4x15xf32>
      exec.copy %147 into %148 : <2x4x15xf32>
      %149 = exec.view %140[0, 0, 0, 0] : <f32> -> <8x8x1x1xf32>
      %150 = exec.view %138[16, 2, 0, 0] + 1 : <8x8x2x1xf32> -> <8x8x1x1xf32>
      exec.copy %149 into %150 : <8x8x1x1xf32>
      %151 = exec.view %138[64, 16, 1] : <8x8x2x1xf32> -> <2x4x15xf32>
      %152 = exec.alloc at 5120 : <2x4x16xf32>
      %153 = exec.view %152[64, 16, 1] : <2x4x16xf32> -> <2x4x15xf32>
      exec.copy %151 into %153 : <2x4x15xf32>
      %154 = exec.view %143[0, 0, 0] : <f32> -> <2x4x1xf32>
      %155 = exec.view %152[64, 16, 0] + 15 : <2x4x16xf32> -> <2x4x1xf32>
      exec.copy %154 into %155 : <2x4x1xf32>
      %156 = exec.alloc at 2816 : <2x4x16xf32>
      exec.launch @kernel35(%145, %152) into %156 : (<2x4x16xf32>, <2x4x16xf32>) -> <2x4x16xf32>
      %157 = exec.view %156[16, 1] : <2x4x16xf32> -> <8x16xf32>
      %158 = exec.alloc at 2048 : <8x8xf32>
      exec.matmul %157, %19 into %158 : <8x16xf32>, <16x8xf32> -> <8x8xf32>
      %159 = exec.view %158[32, 8, 1] : <8x8xf32> -> <2x4x8xf32>
      %160 = exec.view %132[32, 8, 1] : <8x8xf32> -> <2x4x8xf32>
      %161 = exec.view %87[4, 1, 0] : <2x4x1xf32> -> <2x4x8xf32>
      %162 = exec.alloc at 1792 : <2x4x8xf32>
      exec.launch @kernel36(%159, %88, %160, %161) into %162 : (<2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>, <2x4x8xf32>) -> <2x4x8xf32>
      %163 = exec.send %162 to 0 over "stage" : <2x4x8xf32>
      %164 = exec.view %156[16, 1] : <2x4x16xf32> -> <8x16xf32>
      %165 = exec.view %13[0, 1] : <16xf32> -> <8x16xf32>
      %166 = exec.view %13[0, 1] : <16xf32> -> <1x16xf32>
      exec.launch @kernel38(%164, %165) into %166 : (<8x16xf32>, <8x16xf32>) -> <1x16xf32>
      %167 = exec.view %97[1, 8] : <2x4x8xf32> -> <8x8xf32>
      %168 = exec.view %130[16, 1] : <2x4x16xf32> -> <8x16xf32>
      %169 = exec.alloc at 2048 : <8x16xf32>
      exec.matmul %167, %168 into %169 : <8x8xf32>, <8x16xf32> -> <8x16xf32>
      %170 = exec.view %169[1, 16] : <8x16xf32> -> <16x8xf32>
      exec.launch @kernel37(%18, %170) into %18 : (<16x8xf32>, <16x8xf32>) -> <16x8xf32>
      %171 = exec.view %156[1, 16] : <2x4x16xf32> -> <16x8xf32>
      %172 = exec.view %88[8, 1] : <2x4x8xf32> -> <8x8xf32>
      exec.matmul %171, %172 into %16 accumulate : <16x8xf32>, <8x8xf32> -> <16x8xf32>
      exec.wait %163
    }
    %22 = exec.allreduce max %9 over "data" : <i64>
    %23 = exec.alloc at 256 : <64xf32>
    %24 = exec.alloc at 1024 : <64xf32>
    %25 = exec.alloc at 1280 : <8xf32>
    %26 = exec.reduce_scatter sum %18, %16, %13 into %23, %24, %25 over "data" : <16x8xf32>, <16x8xf32>, <16xf32> -> <64xf32>, <64xf32>, <8xf32>
    %27 = exec.allreduce sum %10 over "data" : <f32>
    exec.wait %27
    %28 = exec.result 0 : <f32>
    exec.launch @kernel39(%10) into %28 : (<f32>) -> <f32>
    %29 = exec.send %28 to 0 over "stage" : <f32>
    exec.wait %22
    %30 = exec.state @optimizer.lr : <f64>
    %31 = exec.state @optimizer.beta1 : <f64>
    %32 = exec.state @"up weight.step" : <f32>
    %33 = exec.alloc at 1536 : <f32>
    %34 = exec.state @optimizer.beta2 : <f64>
    %35 = exec.alloc at 1792 : <f32>
    exec.group {
      exec.launch @kernel11(%30, %31, %32) into %33 : (<f64>, <f64>, <f32>) -> <f32>
      exec.launch @kernel12(%34, %32) into %35 : (<f64>, <f32>) -> <f32>
    }
    %36 = exec.alloc at 2048 : <i1>
    %37 = exec.state @"up bias.step" : <f32>
    %38 = exec.alloc at 2304 : <f32>
    %39 = exec.alloc at 2560 : <f32>
    exec.group {
      exec.launch @kernel41(%9, %32) into %36, %32 : (<i64>, <f32>) -> <i1>, <f32>
      exec.launch @kernel11(%30, %31, %37) into %38 : (<f64>, <f64>, <f32>) -> <f32>
      exec.launch @kernel12(%34, %37) into %39 : (<f64>, <f32>) -> <f32>
    }
    %40 = exec.state @optimizer.weight_decay : <f64>
    %41 = exec.alloc at 2816 : <f32>
    %42 = exec.alloc at 3072 : <f32>
    %43 = exec.alloc at 3328 : <f32>
    %44 = exec.alloc at 3584 : <f32>
    %45 = exec.state @optimizer.eps : <f64>
    %46 = exec.alloc at 3840 : <f32>
    exec.group {
      exec.launch @kernel8(%30, %40) into %41 : (<f64>, <f64>) -> <f32>
      exec.launch @kernel9(%31) into %42 : (<f64>) -> <f32>
      exec.launch @kernel9(%34) into %43 : (<f64>) -> <f32>
      exec.launch @kernel10(%34) into %44 : (<f64>) -> <f32>
      exec.launch @kernel10(%45) into %46 : (<f64>) -> <f32>
      exec.launch @kernel17(%36, %37) into %37 : (<i1>, <f32>) -> <f32>
    }
    exec.report_fault %9 [#train.check<"token {} is out of range: embedding takes 0 to 15" at #loc>, #train.check<"label {} is out of range: cross_entropy takes 0 to 15, or -100 to ignore it" at #loc2>] : <i64>
    %47 = exec.alloc at 4096 : <64xf32>
    exec.shard %19 into %47 over "data" : <16x8xf32> -> <64xf32>
    %48 = exec.alloc at 4352 : <8xf32>
    exec.shard %20 into %48 over "data" : <16xf32> -> <8xf32>
    exec.wait %26
    %49 = exec.alloc at 0 : <64xf32>
    exec.launch @kernel40(%23) into %49 : (<64xf32>) -> <64xf32>
    %50 = exec.send %49 to 0 over "stage" : <64xf32>
    %51 = exec.alloc at 256 : <64xf32>
    %52 = exec.receive %51 from 0 over "stage" : <64xf32>
    %53 = exec.state @"up weight.exp_avg" : <64xf32>
    %54 = exec.view %42[0] : <f32> -> <64xf32>
    %55 = exec.state @"up weight.exp_avg_sq" : <64xf32>
    %56 = exec.view %44[0] : <f32> -> <64xf32>
    %57 = exec.view %43[0] : <f32> -> <64xf32>
    %58 = exec.view %36[0] : <i1> -> <64xi1>
    %59 = exec.view %41[0] : <f32> -> <64xf32>
    %60 = exec.view %33[0] : <f32> -> <64xf32>
    %61 = exec.view %35[0] : <f32> -> <64xf32>
    %62 = exec.view %46[0] : <f32> -> <64xf32>
    %63 = exec.alloc at 512 : <64xf32>
    %64 = exec.state @"up bias.exp_avg" : <8xf32>
    %65 = exec.view %42[0] : <f32> -> <8xf32>
    %66 = exec.state @"up bias.exp_avg_sq" : <8xf32>
    %67 = exec.view %44[0] : <f32> -> <8xf32>
    %68 = exec.view %43[0] : <f32> -> <8xf32>
    %69 = exec.view %36[0] : <i1> -> <8xi1>
    %70 = exec.view %41[0] : <f32> -> <8xf32>
    %71 = exec.view %38[0] : <f32> -> <8xf32>
    %72 = exec.view %39[0] : <f32> -> <8xf32>
    %73 = exec.view %46[0] : <f32> -> <8xf32>
    %74 = exec.alloc at 768 : <8xf32>
    exec.group {
      exec.launch @kernel42(%53, %24, %54, %55, %56, %57, %58, %47, %59, %60, %61, %62) into %55, %53, %63 : (<64xf32>, <64xf32>, <64xf32>, <64xf32>, <64xf32>, <64xf32>, <64xi1>, <64xf32>, <64xf32>, <64xf32>, <64xf32>, <64xf32>) -> <64xf32>, <64xf32>, <64xf32>
      exec.launch @kernel43(%64, %25, %65, %66, %67, %68, %69, %48, %70, %71, %72, %73) into %66, %64, %74 : (<8xf32>, <8xf32>, <8xf32>, <8xf32>, <8xf32>, <8xf32>, <8xi1>, <8xf32>, <8xf32>, <8xf32>, <8xf32>, <8xf32>) -> <8xf32>, <8xf32>, <8xf32>
    }
    %75 = exec.all_gather %63, %74 into %19, %20 over "data" : <64xf32>, <8xf32> -> <16x8xf32>, <16xf32>
    exec.wait %52
    %76 = exec.all_gather %51 into %21 over "data" : <64xf32> -> <16x8xf32>
    exec.wait %75
    exec.wait %76
    exec.wait %29
    exec.wait %50
  }
}

