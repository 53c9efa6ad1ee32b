// -----// IR Dump After FuseKernelsPass (fuse-kernels) //----- //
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
  train.step @train.0 stage 0 (%tokens: tensor<4x4xi64>, %labels: tensor<4x4xi64>, %keep: tensor<4x4xi1>) {
    %0 = train.read @table : tensor<16x8xf32>
    %1 = train.kernel [32] () : () -> tensor<32xf32> {
      %69 = train.position [1]
      %70 = train.cast %69 : (i64) -> f32
      %71 = train.sin %70 : f32
      train.yield %71 : f32
    }
    %2 = train.read @norm.scale : tensor<8xf32>
    %3 = train.read @norm.bias : tensor<8xf32>
    %4 = train.read @qkv : tensor<24x8xf32>
    %5 = train.constant dense<-9223372036854775808> : tensor<i64>
    %6 = train.constant dense<0.000000e+00> : tensor<24x8xf32>
    %7 = train.constant dense<0.000000e+00> : tensor<8xf32>
    %8 = train.constant dense<0.000000e+00> : tensor<16x8xf32>
    %9:5 = train.micro_batches 2 (%5, %6, %7, %7, %8) : (tensor<i64>, tensor<24x8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<16x8xf32>) -> (tensor<i64>, tensor<24x8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<16x8xf32>) {
    ^bb0(%arg0: tensor<i64>, %arg1: tensor<24x8xf32>, %arg2: tensor<8xf32>, %arg3: tensor<8xf32>, %arg4: tensor<16x8xf32>):
      %69 = train.micro_batch %tokens : (tensor<4x4xi64>) -> tensor<2x4xi64>
      %70 = train.micro_batch %labels : (tensor<4x4xi64>) -> tensor<2x4xi64>
      %71 = train.micro_batch %keep : (tensor<4x4xi1>) -> tensor<2x4xi1>
      %72 = train.reshape %69 : (tensor<2x4xi64>) -> tensor<8x1xi64>
      %73:3 = train.kernel [2, 4, 8] reduce [2] (%69[4, 1, 0], %0[8, 0, 0, 1], %1[0, 8, 1], %2[0, 0, 1], %3[0, 0, 1]) : (tensor<2x4xi64>, tensor<16x8xf32>, tensor<32xf32>, tensor<8xf32>, tensor<8xf32>) -> (tensor<2x4x1xf32>, tensor<2x4x1xf32>, tensor<2x4x8xf32>) {
      ^bb0(%arg5: i64, %arg6: !train.table<16, f32>, %arg7: f32, %arg8: f32, %arg9: f32):
        %101 = train.lookup %arg6[%arg5] : !train.table<16, f32>
        %102 = train.add %101, %arg7 : f32
        %103 = train.fold sum %102 : f32
        %104 = train.constant 8.000000e+00 : f32
        %105 = train.div %103, %104 : f32
        %106 = train.sub %102, %105 : f32
        %107 = train.mul %106, %106 : f32
        %108 = train.fold sum %107 : f32
        %109 = train.div %108, %104 : f32
        %110 = train.constant 9.99999974E-6 : f32
        %111 = train.add %109, %110 : f32
        %112 = train.rsqrt %111 : f32
        %113 = train.mul %106, %112 : f32
        %114 = train.mul %113, %arg8 : f32
        %115 = train.add %114, %arg9 : f32
        train.yield %105, %112, %115 : f32, f32, f32
      }
      %74 = train.kernel [2, 4] reduce [0, 1] (%69[4, 1]) : (tensor<2x4xi64>) -> tensor<i64> {
      ^bb0(%arg5: i64):
        %101 = train.constant 0 : i64
        %102 = train.compare lt %arg5, %101 : (i64, i64) -> i1
        %103 = train.constant 16 : i64
        %104 = train.compare ge %arg5, %103 : (i64, i64) -> i1
        %105 = train.or %102, %104 : i1
        %106 = train.constant -140737488355327 : i64
        %107 = train.max %arg5, %106 : i64
        %108 = train.constant 140737488355327 : i64
        %109 = train.min %107, %108 : i64
        %110 = train.constant 9223231299366420480 : i64
        %111 = train.add %109, %110 : i64
        %112 = train.select %105, %111, %101 : (i1, i64, i64) -> i64
        %113 = train.fold max %112 : i64
        train.yield %113 : i64
      }
      %75 = train.reshape %73#2 : (tensor<2x4x8xf32>) -> tensor<8x8xf32>
      %76 = train.transpose %4 [1, 0] : (tensor<24x8xf32>) -> tensor<8x24xf32>
      %77 = train.matmul %75, %76 : (tensor<8x8xf32>, tensor<8x24xf32>) -> tensor<8x24xf32>
      %78 = train.reshape %77 : (tensor<8x24xf32>) -> tensor<2x4x24xf32>
      %79 = train.reshape %78 : (tensor<2x4x24xf32>) -> tensor<2x4x6x4xf32>
      %80 = train.transpose %79 [0, 2, 1, 3] : (tensor<2x4x6x4xf32>) -> tensor<2x6x4x4xf32>
      %81 = train.slice %80 axis 1 start 0 : (tensor<2x6x4x4xf32>) -> tensor<2x2x4x4xf32>
      %82 = train.slice %80 axis 1 start 2 : (tensor<2x6x4x4xf32>) -> tensor<2x2x4x4xf32>
      %83 = train.slice %80 axis 1 start 4 : (tensor<2x6x4x4xf32>) -> tensor<2x2x4x4xf32>
      %84 = train.reshape %71 : (tensor<2x4xi1>) -> tensor<2x1x1x4xi1>
      %85 = train.attention %81, %82, %83 scale 0.5 causal mask %84 blocked : (tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>, tensor<2x1x1x4xi1>) -> tensor<2x2x4x4xf32>
      %86 = train.kernel [2, 4, 2, 4] (%69[4, 1, 0, 0], %0[8, 0, 0, 4, 1], %1[0, 8, 4, 1], %85[32, 4, 16, 1]) : (tensor<2x4xi64>, tensor<16x8xf32>, tensor<32xf32>, tensor<2x2x4x4xf32>) -> tensor<2x4x8xf32> {
      ^bb0(%arg5: i64, %arg6: !train.table<16, f32>, %arg7: f32, %arg8: f32):
        %101 = train.lookup %arg6[%arg5] : !train.table<16, f32>
        %102 = train.add %101, %arg7 : f32
        %103 = train.add %102, %arg8 : f32
        train.yield %103 : f32
      }
      %87 = train.kernel [2, 4] reduce [0, 1] (%71[4, 1], %70[4, 1], %arg0[0, 0], %74[0, 0]) : (tensor<2x4xi1>, tensor<2x4xi64>, tensor<i64>, tensor<i64>) -> tensor<i64> {
      ^bb0(%arg5: i1, %arg6: i64, %arg7: i64, %arg8: i64):
        %101 = train.constant -100 : i64
        %102 = train.select %arg5, %arg6, %101 : (i1, i64, i64) -> i64
        %103 = train.constant 0 : i64
        %104 = train.compare lt %102, %103 : (i64, i64) -> i1
        %105 = train.constant 16 : i64
        %106 = train.compare ge %102, %105 : (i64, i64) -> i1
        %107 = train.or %104, %106 : i1
        %108 = train.compare ne %102, %101 : (i64, i64) -> i1
        %109 = train.and %107, %108 : i1
        %110 = train.constant -140737488355327 : i64
        %111 = train.max %102, %110 : i64
        %112 = train.constant 140737488355327 : i64
        %113 = train.min %111, %112 : i64
        %114 = train.constant 9222949824389709824 : i64
        %115 = train.add %113, %114 : i64
        %116 = train.select %109, %115, %103 : (i1, i64, i64) -> i64
        %117 = train.fold max %116 : i64
        %118 = train.max %arg8, %117 : i64
        %119 = train.max %arg7, %118 : i64
        train.yield %119 : i64
      }
      train.send %86 to 1 over "stage" : tensor<2x4x8xf32>
      train.turn
      %88 = train.receive from 1 over "stage" : tensor<2x4x8xf32>
      %89 = train.reshape %88 : (tensor<2x4x8xf32>) -> tensor<2x4x2x4xf32>
      %90 = train.transpose %89 [0, 2, 1, 3] : (tensor<2x4x2x4xf32>) -> tensor<2x2x4x4xf32>
      %query_gradient, %key_gradient, %value_gradient, %score_gradient = train.attention_grad %81, %82, %83 scale 0.5 causal mask %84 blocked output %85, %90 : (tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>, tensor<2x1x1x4xi1>, tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>) -> (tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>)
      %91 = train.concat %query_gradient, %key_gradient, %value_gradient axis 1 : (tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>, tensor<2x2x4x4xf32>) -> tensor<2x6x4x4xf32>
      %92 = train.transpose %91 [0, 2, 1, 3] : (tensor<2x6x4x4xf32>) -> tensor<2x4x6x4xf32>
      %93 = train.reshape %92 : (tensor<2x4x6x4xf32>) -> tensor<8x24xf32>
      %94 = train.matmul %93, %4 : (tensor<8x24xf32>, tensor<24x8xf32>) -> tensor<8x8xf32>
      %95 = train.transpose %93 [1, 0] : (tensor<8x24xf32>) -> tensor<24x8xf32>
      %96 = train.matmul %95, %75 plus %arg1 : (tensor<24x8xf32>, tensor<8x8xf32>, tensor<24x8xf32>) -> tensor<24x8xf32>
      %97:2 = train.kernel [2, 4, 8] reduce [0, 1] (%94[32, 8, 1], %69[4, 1, 0], %0[8, 0, 0, 1], %1[0, 8, 1], %73#0[4, 1, 0], %73#1[4, 1, 0], %arg3[0, 0, 1], %arg2[0, 0, 1]) : (tensor<8x8xf32>, tensor<2x4xi64>, tensor<16x8xf32>, tensor<32xf32>, tensor<2x4x1xf32>, tensor<2x4x1xf32>, tensor<8xf32>, tensor<8xf32>) -> (tensor<8xf32>, tensor<8xf32>) {
      ^bb0(%arg5: f32, %arg6: i64, %arg7: !train.table<16, f32>, %arg8: f32, %arg9: f32, %arg10: f32, %arg11: f32, %arg12: f32):
        %101 = train.lookup %arg7[%arg6] : !train.table<16, f32>
        %102 = train.add %101, %arg8 : f32
        %103 = train.sub %102, %arg9 : f32
        %104 = train.mul %103, %arg10 : f32
        %105 = train.mul %arg5, %104 : f32
        %106 = train.fold sum %105 : f32
        %107 = train.add %arg11, %106 : f32
        %108 = train.fold sum %arg5 : f32
        %109 = train.add %arg12, %108 : f32
        train.yield %107, %109 : f32, f32
      }
      %98 = train.kernel [2, 4, 8] reduce [2] (%94[32, 8, 1], %2[0, 0, 1], %69[4, 1, 0], %0[8, 0, 0, 1], %1[0, 8, 1], %73#0[4, 1, 0], %73#1[4, 1, 0], %88[32, 8, 1]) : (tensor<8x8xf32>, tensor<8xf32>, tensor<2x4xi64>, tensor<16x8xf32>, tensor<32xf32>, tensor<2x4x1xf32>, tensor<2x4x1xf32>, tensor<2x4x8xf32>) -> tensor<2x4x8xf32> {
      ^bb0(%arg5: f32, %arg6: f32, %arg7: i64, %arg8: !train.table<16, f32>, %arg9: f32, %arg10: f32, %arg11: f32, %arg12: f32):
        %101 = train.mul %arg5, %arg6 : f32
        %102 = train.lookup %arg8[%arg7] : !train.table<16, f32>
        %103 = train.add %102, %arg9 : f32
        %104 = train.sub %103, %arg10 : f32
        %105 = train.mul %104, %arg11 : f32
        %106 = train.mul %101, %105 : f32
        %107 = train.fold sum %106 : f32
        %108 = train.constant 8.000000e+00 : f32
        %109 = train.div %107, %108 : f32
        %110 = train.fold sum %101 : f32
        %111 = train.div %110, %108 : f32
        %112 = train.sub %101, %111 : f32
        %113 = train.mul %105, %109 : f32
        %114 = train.sub %112, %113 : f32
        %115 = train.mul %114, %arg11 : f32
        %116 = train.add %arg12, %115 : f32
        train.yield %116 : f32
      }
      %99 = train.reshape %98 : (tensor<2x4x8xf32>) -> tensor<8x8xf32>
      %100 = train.scatter add %arg4[%72], %99 axis 0 : (tensor<16x8xf32>, tensor<8x1xi64>, tensor<8x8xf32>) -> tensor<16x8xf32>
      train.yield %87, %96, %97#1, %97#0, %100 : tensor<i64>, tensor<24x8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<16x8xf32>
    }
    %10 = train.allreduce max %9#0 over "data" : tensor<i64>
    %11:4 = train.reduce_scatter sum %9#1, %9#3, %9#2, %9#4 over "data" : (tensor<24x8xf32>, tensor<8xf32>, tensor<8xf32>, tensor<16x8xf32>) -> (tensor<96xf32>, tensor<4xf32>, tensor<4xf32>, tensor<64xf32>)
    %12 = train.receive from 1 over "stage" : tensor<f32>
    %13 = train.receive from 1 over "stage" : tensor<64xf32>
    %14 = train.read @optimizer.lr : tensor<f64>
    %15 = train.read @optimizer.beta1 : tensor<f64>
    %16 = train.read @optimizer.beta2 : tensor<f64>
    %17 = train.read @optimizer.eps : tensor<f64>
    %18 = train.read @optimizer.weight_decay : tensor<f64>
    %19 = train.read @table.exp_avg : tensor<64xf32>
    %20 = train.read @table.exp_avg_sq : tensor<64xf32>
    %21 = train.read @table.step : tensor<f32>
    %22 = train.kernel [] (%10[]) : (tensor<i64>) -> tensor<i1> {
    ^bb0(%arg0: i64):
      %69 = train.constant 0 : i64
      %70 = train.compare ne %arg0, %69 : (i64, i64) -> i1
      train.yield %70 : i1
    }
    %23 = train.shard %0 over "data" : (tensor<16x8xf32>) -> tensor<64xf32>
    %24 = train.kernel [] (%14[], %18[]) : (tensor<f64>, tensor<f64>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f64):
      %69 = train.constant 1.000000e+00 : f64
      %70 = train.mul %arg0, %arg1 : f64
      %71 = train.sub %69, %70 : f64
      %72 = train.cast %71 : (f64) -> f32
      train.yield %72 : f32
    }
    %25 = train.kernel [] (%15[]) : (tensor<f64>) -> tensor<f32> {
    ^bb0(%arg0: f64):
      %69 = train.constant 1.000000e+00 : f64
      %70 = train.sub %69, %arg0 : f64
      %71 = train.cast %70 : (f64) -> f32
      train.yield %71 : f32
    }
    %26 = train.kernel [] (%16[]) : (tensor<f64>) -> tensor<f32> {
    ^bb0(%arg0: f64):
      %69 = train.constant 1.000000e+00 : f64
      %70 = train.sub %69, %arg0 : f64
      %71 = train.cast %70 : (f64) -> f32
      train.yield %71 : f32
    }
    %27 = train.kernel [] (%16[]) : (tensor<f64>) -> tensor<f32> {
    ^bb0(%arg0: f64):
      %69 = train.cast %arg0 : (f64) -> f32
      train.yield %69 : f32
    }
    %28 = train.kernel [] (%14[], %15[], %21[]) : (tensor<f64>, tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f64, %arg2: f32):
      %69 = train.constant 1.000000e+00 : f64
      %70 = train.constant 1.000000e+00 : f32
      %71 = train.add %arg2, %70 : f32
      %72 = train.cast %71 : (f32) -> f64
      %73 = train.pow %arg1, %72 : f64
      %74 = train.sub %69, %73 : f64
      %75 = train.div %arg0, %74 : f64
      %76 = train.cast %75 : (f64) -> f32
      train.yield %76 : f32
    }
    %29 = train.kernel [] (%16[], %21[]) : (tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f32):
      %69 = train.constant 1.000000e+00 : f64
      %70 = train.constant 1.000000e+00 : f32
      %71 = train.add %arg1, %70 : f32
      %72 = train.cast %71 : (f32) -> f64
      %73 = train.pow %arg0, %72 : f64
      %74 = train.sub %69, %73 : f64
      %75 = train.rsqrt %74 : f64
      %76 = train.cast %75 : (f64) -> f32
      train.yield %76 : f32
    }
    %30 = train.kernel [] (%17[]) : (tensor<f64>) -> tensor<f32> {
    ^bb0(%arg0: f64):
      %69 = train.cast %arg0 : (f64) -> f32
      train.yield %69 : f32
    }
    %31:3 = train.kernel [64] (%11#3[1], %13[1], %19[1], %25[0], %20[1], %27[0], %26[0], %22[0], %23[1], %24[0], %28[0], %29[0], %30[0]) : (tensor<64xf32>, tensor<64xf32>, tensor<64xf32>, tensor<f32>, tensor<64xf32>, tensor<f32>, tensor<f32>, tensor<i1>, tensor<64xf32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<64xf32>, tensor<64xf32>, tensor<64xf32>) {
    ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: f32, %arg7: i1, %arg8: f32, %arg9: f32, %arg10: f32, %arg11: f32, %arg12: f32):
      %69 = train.constant 5.000000e-01 : f32
      %70 = train.mul %arg0, %69 : f32
      %71 = train.mul %70, %69 : f32
      %72 = train.add %71, %arg1 : f32
      %73 = train.sub %72, %arg2 : f32
      %74 = train.mul %73, %arg3 : f32
      %75 = train.add %arg2, %74 : f32
      %76 = train.mul %arg4, %arg5 : f32
      %77 = train.mul %arg6, %72 : f32
      %78 = train.mul %77, %72 : f32
      %79 = train.add %76, %78 : f32
      %80 = train.mul %arg8, %arg9 : f32
      %81 = train.mul %arg10, %75 : f32
      %82 = train.sqrt %79 : f32
      %83 = train.mul %82, %arg11 : f32
      %84 = train.add %83, %arg12 : f32
      %85 = train.div %81, %84 : f32
      %86 = train.sub %80, %85 : f32
      %87 = train.select %arg7, %arg8, %86 : (i1, f32, f32) -> f32
      train.yield %75, %79, %87 : f32, f32, f32
    }
    %32 = train.all_gather %31#2 over "data" : (tensor<64xf32>) -> tensor<16x8xf32>
    train.send %31#2 to 1 over "stage" : tensor<64xf32>
    %33 = train.read @norm.scale.exp_avg : tensor<4xf32>
    %34 = train.read @norm.scale.exp_avg_sq : tensor<4xf32>
    %35 = train.read @norm.scale.step : tensor<f32>
    %36 = train.read @norm.bias.exp_avg : tensor<4xf32>
    %37 = train.read @norm.bias.exp_avg_sq : tensor<4xf32>
    %38 = train.read @norm.bias.step : tensor<f32>
    %39 = train.read @qkv.exp_avg : tensor<96xf32>
    %40 = train.read @qkv.exp_avg_sq : tensor<96xf32>
    %41 = train.read @qkv.step : tensor<f32>
    %42 = train.read @steps : tensor<i32>
    %43 = train.read @signs : tensor<2xbf16>
    %44 = train.read @odd : tensor<i1>
    %45 = train.kernel [] (%22[], %42[]) : (tensor<i1>, tensor<i32>) -> tensor<i32> {
    ^bb0(%arg0: i1, %arg1: i32):
      %69 = train.constant 1 : i32
      %70 = train.add %arg1, %69 : i32
      %71 = train.select %arg0, %arg1, %70 : (i1, i32, i32) -> i32
      train.yield %71 : i32
    }
    train.commit @steps = %45 : tensor<i32>
    %46 = train.kernel [2] (%22[0], %43[1], %43[1, 0]) : (tensor<i1>, tensor<2xbf16>, tensor<2xbf16>) -> tensor<2xbf16> {
    ^bb0(%arg0: i1, %arg1: bf16, %arg2: !train.table<2, bf16>):
      %69 = train.position [1]
      %70 = train.constant 1 : i64
      %71 = train.sub %70, %69 : i64
      %72 = train.lookup %arg2[%71] : !train.table<2, bf16>
      %73 = train.select %arg0, %arg1, %72 : (i1, bf16, bf16) -> bf16
      train.yield %73 : bf16
    }
    train.commit @signs = %46 : tensor<2xbf16>
    %47 = train.kernel [] (%22[], %44[]) : (tensor<i1>, tensor<i1>) -> tensor<i1> {
    ^bb0(%arg0: i1, %arg1: i1):
      %69 = train.not %arg1 : i1
      %70 = train.select %arg0, %arg1, %69 : (i1, i1, i1) -> i1
      train.yield %70 : i1
    }
    train.commit @odd = %47 : tensor<i1>
    train.report_fault %10 [#train.check<"token {} is out of range: embedding takes 0 to 15" at #loc>, #train.check<"label {} is out of range: cross_entropy takes 0 to 15, or -100 to ignore it" at #loc2>] {covers_indices} : tensor<i64>
    %48 = train.kernel [] (%22[], %21[]) : (tensor<i1>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: i1, %arg1: f32):
      %69 = train.constant 1.000000e+00 : f32
      %70 = train.add %arg1, %69 : f32
      %71 = train.select %arg0, %arg1, %70 : (i1, f32, f32) -> f32
      train.yield %71 : f32
    }
    %49 = train.kernel [64] (%22[0], %20[1], %31#1[1]) : (tensor<i1>, tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32> {
    ^bb0(%arg0: i1, %arg1: f32, %arg2: f32):
      %69 = train.select %arg0, %arg1, %arg2 : (i1, f32, f32) -> f32
      train.yield %69 : f32
    }
    %50 = train.kernel [64] (%22[0], %19[1], %31#0[1]) : (tensor<i1>, tensor<64xf32>, tensor<64xf32>) -> tensor<64xf32> {
    ^bb0(%arg0: i1, %arg1: f32, %arg2: f32):
      %69 = train.select %arg0, %arg1, %arg2 : (i1, f32, f32) -> f32
      train.yield %69 : f32
    }
    train.commit @table = %32 : tensor<16x8xf32>
    train.commit @table.exp_avg = %50 : tensor<64xf32>
    train.commit @table.exp_avg_sq = %49 : tensor<64xf32>
    train.commit @table.step = %48 : tensor<f32>
    %51 = train.shard %2 over "data" : (tensor<8xf32>) -> tensor<4xf32>
    %52 = train.kernel [] (%22[], %35[]) : (tensor<i1>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: i1, %arg1: f32):
      %69 = train.constant 1.000000e+00 : f32
      %70 = train.add %arg1, %69 : f32
      %71 = train.select %arg0, %arg1, %70 : (i1, f32, f32) -> f32
      train.yield %71 : f32
    }
    %53:4 = train.kernel [4] (%33[1], %11#1[1], %25[0], %34[1], %27[0], %26[0], %22[0]) : (tensor<4xf32>, tensor<4xf32>, tensor<f32>, tensor<4xf32>, tensor<f32>, tensor<f32>, tensor<i1>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
    ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: i1):
      %69 = train.constant 5.000000e-01 : f32
      %70 = train.mul %arg1, %69 : f32
      %71 = train.mul %70, %69 : f32
      %72 = train.sub %71, %arg0 : f32
      %73 = train.mul %72, %arg2 : f32
      %74 = train.add %arg0, %73 : f32
      %75 = train.mul %arg3, %arg4 : f32
      %76 = train.mul %arg5, %71 : f32
      %77 = train.mul %76, %71 : f32
      %78 = train.add %75, %77 : f32
      %79 = train.select %arg6, %arg3, %78 : (i1, f32, f32) -> f32
      %80 = train.select %arg6, %arg0, %74 : (i1, f32, f32) -> f32
      train.yield %74, %78, %79, %80 : f32, f32, f32, f32
    }
    train.commit @norm.scale.exp_avg = %53#3 : tensor<4xf32>
    train.commit @norm.scale.exp_avg_sq = %53#2 : tensor<4xf32>
    train.commit @norm.scale.step = %52 : tensor<f32>
    %54 = train.shard %3 over "data" : (tensor<8xf32>) -> tensor<4xf32>
    %55 = train.kernel [] (%22[], %38[]) : (tensor<i1>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: i1, %arg1: f32):
      %69 = train.constant 1.000000e+00 : f32
      %70 = train.add %arg1, %69 : f32
      %71 = train.select %arg0, %arg1, %70 : (i1, f32, f32) -> f32
      train.yield %71 : f32
    }
    %56:4 = train.kernel [4] (%36[1], %11#2[1], %25[0], %37[1], %27[0], %26[0], %22[0]) : (tensor<4xf32>, tensor<4xf32>, tensor<f32>, tensor<4xf32>, tensor<f32>, tensor<f32>, tensor<i1>) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
    ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: i1):
      %69 = train.constant 5.000000e-01 : f32
      %70 = train.mul %arg1, %69 : f32
      %71 = train.mul %70, %69 : f32
      %72 = train.sub %71, %arg0 : f32
      %73 = train.mul %72, %arg2 : f32
      %74 = train.add %arg0, %73 : f32
      %75 = train.mul %arg3, %arg4 : f32
      %76 = train.mul %arg5, %71 : f32
      %77 = train.mul %76, %71 : f32
      %78 = train.add %75, %77 : f32
      %79 = train.select %arg6, %arg3, %78 : (i1, f32, f32) -> f32
      %80 = train.select %arg6, %arg0, %74 : (i1, f32, f32) -> f32
      train.yield %74, %78, %79, %80 : f32, f32, f32, f32
    }
    train.commit @norm.bias.exp_avg = %56#3 : tensor<4xf32>
    train.commit @norm.bias.exp_avg_sq = %56#2 : tensor<4xf32>
    train.commit @norm.bias.step = %55 : tensor<f32>
    %57 = train.shard %4 over "data" : (tensor<24x8xf32>) -> tensor<96xf32>
    %58 = train.kernel [] (%14[], %15[], %41[]) : (tensor<f64>, tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f64, %arg2: f32):
      %69 = train.constant 1.000000e+00 : f64
      %70 = train.constant 1.000000e+00 : f32
      %71 = train.add %arg2, %70 : f32
      %72 = train.cast %71 : (f32) -> f64
      %73 = train.pow %arg1, %72 : f64
      %74 = train.sub %69, %73 : f64
      %75 = train.div %arg0, %74 : f64
      %76 = train.cast %75 : (f64) -> f32
      train.yield %76 : f32
    }
    %59 = train.kernel [] (%16[], %41[]) : (tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f32):
      %69 = train.constant 1.000000e+00 : f64
      %70 = train.constant 1.000000e+00 : f32
      %71 = train.add %arg1, %70 : f32
      %72 = train.cast %71 : (f32) -> f64
      %73 = train.pow %arg0, %72 : f64
      %74 = train.sub %69, %73 : f64
      %75 = train.rsqrt %74 : f64
      %76 = train.cast %75 : (f64) -> f32
      train.yield %76 : f32
    }
    %60 = train.kernel [] (%22[], %41[]) : (tensor<i1>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: i1, %arg1: f32):
      %69 = train.constant 1.000000e+00 : f32
      %70 = train.add %arg1, %69 : f32
      %71 = train.select %arg0, %arg1, %70 : (i1, f32, f32) -> f32
      train.yield %71 : f32
    }
    %61:3 = train.kernel [96] (%39[1], %11#0[1], %25[0], %40[1], %27[0], %26[0], %22[0], %57[1], %24[0], %58[0], %59[0], %30[0]) : (tensor<96xf32>, tensor<96xf32>, tensor<f32>, tensor<96xf32>, tensor<f32>, tensor<f32>, tensor<i1>, tensor<96xf32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<96xf32>, tensor<96xf32>, tensor<96xf32>) {
    ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: i1, %arg7: f32, %arg8: f32, %arg9: f32, %arg10: f32, %arg11: f32):
      %69 = train.constant 5.000000e-01 : f32
      %70 = train.mul %arg1, %69 : f32
      %71 = train.mul %70, %69 : f32
      %72 = train.sub %71, %arg0 : f32
      %73 = train.mul %72, %arg2 : f32
      %74 = train.add %arg0, %73 : f32
      %75 = train.mul %arg3, %arg4 : f32
      %76 = train.mul %arg5, %71 : f32
      %77 = train.mul %76, %71 : f32
      %78 = train.add %75, %77 : f32
      %79 = train.select %arg6, %arg3, %78 : (i1, f32, f32) -> f32
      %80 = train.select %arg6, %arg0, %74 : (i1, f32, f32) -> f32
      %81 = train.mul %arg7, %arg8 : f32
      %82 = train.mul %arg9, %74 : f32
      %83 = train.sqrt %78 : f32
      %84 = train.mul %83, %arg10 : f32
      %85 = train.add %84, %arg11 : f32
      %86 = train.div %82, %85 : f32
      %87 = train.sub %81, %86 : f32
      %88 = train.select %arg6, %arg7, %87 : (i1, f32, f32) -> f32
      train.yield %79, %80, %88 : f32, f32, f32
    }
    %62 = train.kernel [] (%14[], %15[], %35[]) : (tensor<f64>, tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f64, %arg2: f32):
      %69 = train.constant 1.000000e+00 : f64
      %70 = train.constant 1.000000e+00 : f32
      %71 = train.add %arg2, %70 : f32
      %72 = train.cast %71 : (f32) -> f64
      %73 = train.pow %arg1, %72 : f64
      %74 = train.sub %69, %73 : f64
      %75 = train.div %arg0, %74 : f64
      %76 = train.cast %75 : (f64) -> f32
      train.yield %76 : f32
    }
    %63 = train.kernel [] (%16[], %35[]) : (tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f32):
      %69 = train.constant 1.000000e+00 : f64
      %70 = train.constant 1.000000e+00 : f32
      %71 = train.add %arg1, %70 : f32
      %72 = train.cast %71 : (f32) -> f64
      %73 = train.pow %arg0, %72 : f64
      %74 = train.sub %69, %73 : f64
      %75 = train.rsqrt %74 : f64
      %76 = train.cast %75 : (f64) -> f32
      train.yield %76 : f32
    }
    %64 = train.kernel [4] (%22[0], %51[1], %24[0], %62[0], %53#0[1], %53#1[1], %63[0], %30[0]) : (tensor<i1>, tensor<4xf32>, tensor<f32>, tensor<f32>, tensor<4xf32>, tensor<4xf32>, tensor<f32>, tensor<f32>) -> tensor<4xf32> {
    ^bb0(%arg0: i1, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: f32, %arg7: f32):
      %69 = train.mul %arg1, %arg2 : f32
      %70 = train.mul %arg3, %arg4 : f32
      %71 = train.sqrt %arg5 : f32
      %72 = train.mul %71, %arg6 : f32
      %73 = train.add %72, %arg7 : f32
      %74 = train.div %70, %73 : f32
      %75 = train.sub %69, %74 : f32
      %76 = train.select %arg0, %arg1, %75 : (i1, f32, f32) -> f32
      train.yield %76 : f32
    }
    %65 = train.kernel [] (%14[], %15[], %38[]) : (tensor<f64>, tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f64, %arg2: f32):
      %69 = train.constant 1.000000e+00 : f64
      %70 = train.constant 1.000000e+00 : f32
      %71 = train.add %arg2, %70 : f32
      %72 = train.cast %71 : (f32) -> f64
      %73 = train.pow %arg1, %72 : f64
      %74 = train.sub %69, %73 : f64
      %75 = train.div %arg0, %74 : f64
      %76 = train.cast %75 : (f64) -> f32
      train.yield %76 : f32
    }
    %66 = train.kernel [] (%16[], %38[]) : (tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f32):
      %69 = train.constant 1.000000e+00 : f64
      %70 = train.constant 1.000000e+00 : f32
      %71 = train.add %arg1, %70 : f32
      %72 = train.cast %71 : (f32) -> f64
      %73 = train.pow %arg0, %72 : f64
      %74 = train.sub %69, %73 : f64
      %75 = train.rsqrt %74 : f64
      %76 = train.cast %75 : (f64) -> f32
      train.yield %76 : f32
    }
    %67 = train.kernel [4] (%22[0], %54[1], %24[0], %65[0], %56#0[1], %56#1[1], %66[0], %30[0]) : (tensor<i1>, tensor<4xf32>, tensor<f32>, tensor<f32>, tensor<4xf32>, tensor<4xf32>, tensor<f32>, tensor<f32>) -> tensor<4xf32> {
    ^bb0(%arg0: i1, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: f32, %arg7: f32):
      %69 = train.mul %arg1, %arg2 : f32
      %70 = train.mul %arg3, %arg4 : f32
      %71 = train.sqrt %arg5 : f32
      %72 = train.mul %71, %arg6 : f32
      %73 = train.add %72, %arg7 : f32
      %74 = train.div %70, %73 : f32
      %75 = train.sub %69, %74 : f32
      %76 = train.select %arg0, %arg1, %75 : (i1, f32, f32) -> f32
      train.yield %76 : f32
    }
    %68:3 = train.all_gather %64, %67, %61#2 over "data" : (tensor<4xf32>, tensor<4xf32>, tensor<96xf32>) -> (tensor<8xf32>, tensor<8xf32>, tensor<24x8xf32>)
    train.commit @norm.scale = %68#0 : tensor<8xf32>
    train.commit @norm.bias = %68#1 : tensor<8xf32>
    train.commit @qkv = %68#2 : tensor<24x8xf32>
    train.commit @qkv.exp_avg = %61#1 : tensor<96xf32>
    train.commit @qkv.exp_avg_sq = %61#0 : tensor<96xf32>
    train.commit @qkv.step = %60 : tensor<f32>
    train.return %12 : tensor<f32>
  }
  train.step @train.1 stage 1 (%tokens: tensor<4x4xi64>, %labels: tensor<4x4xi64>, %keep: tensor<4x4xi1>) {
    %0 = train.read @table : tensor<16x8xf32>
    %1 = train.read @"up weight" : tensor<16x8xf32>
    %2 = train.read @"up bias" : tensor<16xf32>
    %3 = train.read @temperature : tensor<f64>
    %4 = train.kernel [] (%3[]) : (tensor<f64>) -> tensor<f32> {
    ^bb0(%arg0: f64):
      %48 = train.cast %arg0 : (f64) -> f32
      train.yield %48 : f32
    }
    %5 = train.transpose %0 [1, 0] : (tensor<16x8xf32>) -> tensor<8x16xf32>
    %6 = train.constant dense<0.000000e+00> : tensor<f32>
    %7 = train.micro_batches 2 (%6) : (tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: tensor<f32>):
      %48 = train.micro_batch %keep : (tensor<4x4xi1>) -> tensor<2x4xi1>
      %49 = train.kernel [2, 4] reduce [0, 1] (%48[4, 1], %arg0[0, 0]) : (tensor<2x4xi1>, tensor<f32>) -> tensor<f32> {
      ^bb0(%arg1: i1, %arg2: f32):
        %50 = train.cast %arg1 : (i1) -> f32
        %51 = train.fold sum %50 : f32
        %52 = train.constant 2.000000e+00 : f32
        %53 = train.mul %51, %52 : f32
        %54 = train.add %arg2, %53 : f32
        train.yield %54 : f32
      }
      train.yield %49 : tensor<f32>
    }
    %8 = train.allreduce sum %7 over "data" : tensor<f32>
    %9:2 = train.kernel [] (%8[]) : (tensor<f32>) -> (tensor<f32>, tensor<1x1xf32>) {
    ^bb0(%arg0: f32):
      %48 = train.constant 5.000000e-01 : f32
      %49 = train.mul %arg0, %48 : f32
      %50 = train.constant 1.000000e+00 : f32
      %51 = train.div %50, %49 : f32
      %52 = train.constant 3.200000e+01 : f32
      %53 = train.mul %51, %52 : f32
      %54 = train.constant 8.000000e+00 : f32
      %55 = train.div %53, %54 : f32
      train.yield %49, %55 : f32, f32
    }
    %10 = train.constant dense<-9223372036854775808> : tensor<i64>
    %11 = train.constant dense<0.000000e+00> : tensor<16xf32>
    %12 = train.constant dense<0.000000e+00> : tensor<16x8xf32>
    %13:5 = train.micro_batches 2 (%10, %6, %11, %12, %12) : (tensor<i64>, tensor<f32>, tensor<16xf32>, tensor<16x8xf32>, tensor<16x8xf32>) -> (tensor<i64>, tensor<f32>, tensor<16xf32>, tensor<16x8xf32>, tensor<16x8xf32>) {
    ^bb0(%arg0: tensor<i64>, %arg1: tensor<f32>, %arg2: tensor<16xf32>, %arg3: tensor<16x8xf32>, %arg4: tensor<16x8xf32>):
      %48 = train.receive from 0 over "stage" : tensor<2x4x8xf32>
      %49 = train.micro_batch %tokens : (tensor<4x4xi64>) -> tensor<2x4xi64>
      %50 = train.micro_batch %labels : (tensor<4x4xi64>) -> tensor<2x4xi64>
      %51 = train.micro_batch %keep : (tensor<4x4xi1>) -> tensor<2x4xi1>
      %52 = train.kernel [2, 4] reduce [0, 1] (%49[4, 1]) : (tensor<2x4xi64>) -> tensor<i64> {
      ^bb0(%arg5: i64):
        %94 = train.constant 0 : i64
        %95 = train.compare lt %arg5, %94 : (i64, i64) -> i1
        %96 = train.constant 16 : i64
        %97 = train.compare ge %arg5, %96 : (i64, i64) -> i1
        %98 = train.or %95, %97 : i1
        %99 = train.constant -140737488355327 : i64
        %100 = train.max %arg5, %99 : i64
        %101 = train.constant 140737488355327 : i64
        %102 = train.min %100, %101 : i64
        %103 = train.constant 9223231299366420480 : i64
        %104 = train.add %102, %103 : i64
        %105 = train.select %98, %104, %94 : (i1, i64, i64) -> i64
        %106 = train.fold max %105 : i64
        train.yield %106 : i64
      }
      %53:2 = train.kernel [2, 4, 8] reduce [2] (%48[32, 8, 1]) : (tensor<2x4x8xf32>) -> (tensor<2x4x1xf32>, tensor<2x4x8xf32>) {
      ^bb0(%arg5: f32):
        %94 = train.mul %arg5, %arg5 : f32
        %95 = train.fold sum %94 : f32
        %96 = train.constant 8.000000e+00 : f32
        %97 = train.div %95, %96 : f32
        %98 = train.constant 9.99999997E-7 : f32
        %99 = train.add %97, %98 : f32
        %100 = train.rsqrt %99 : f32
        %101 = train.mul %arg5, %100 : f32
        train.yield %100, %101 : f32, f32
      }
      %54 = train.reshape %53#1 : (tensor<2x4x8xf32>) -> tensor<8x8xf32>
      %55 = train.transpose %1 [1, 0] : (tensor<16x8xf32>) -> tensor<8x16xf32>
      %56 = train.matmul %54, %55 plus %2 : (tensor<8x8xf32>, tensor<8x16xf32>, tensor<16xf32>) -> tensor<8x16xf32>
      %57 = train.kernel [2, 4, 8] (%48[32, 8, 1], %56[64, 16, 2], %56[64, 16, 2] + 1) : (tensor<2x4x8xf32>, tensor<8x16xf32>, tensor<8x16xf32>) -> tensor<2x4x8xf32> {
      ^bb0(%arg5: f32, %arg6: f32, %arg7: f32):
        %94 = train.constant 1.000000e+00 : f32
        %95 = train.mul %arg6, %arg6 : f32
        %96 = train.constant -0.0713548139 : f32
        %97 = train.mul %95, %96 : f32
        %98 = train.constant 1.59576917 : f32
        %99 = train.sub %97, %98 : f32
        %100 = train.mul %arg6, %99 : f32
        %101 = train.exp %100 : f32
        %102 = train.add %101, %94 : f32
        %103 = train.div %94, %102 : f32
        %104 = train.mul %arg6, %103 : f32
        %105 = train.neg %arg7 : f32
        %106 = train.exp %105 : f32
        %107 = train.add %106, %94 : f32
        %108 = train.div %94, %107 : f32
        %109 = train.mul %arg7, %108 : f32
        %110 = train.mul %104, %109 : f32
        %111 = train.add %arg5, %110 : f32
        train.yield %111 : f32
      }
      %58 = train.reshape %57 : (tensor<2x4x8xf32>) -> tensor<8x8xf32>
      %59 = train.matmul %58, %5 : (tensor<8x8xf32>, tensor<8x16xf32>) -> tensor<8x16xf32>
      %60:3 = train.kernel [8, 16] reduce [1] (%59[16, 1], %4[0, 0]) : (tensor<8x16xf32>, tensor<f32>) -> (tensor<2x4x16xf32>, tensor<8x1xf32>, tensor<8x1xf32>) {
      ^bb0(%arg5: f32, %arg6: f32):
        %94 = train.div %arg5, %arg6 : f32
        %95 = train.fold max %94 : f32
        %96 = train.sub %94, %95 : f32
        %97 = train.exp %96 : f32
        %98 = train.fold sum %97 : f32
        train.yield %94, %95, %98 : f32, f32, f32
      }
      %61 = train.reshape %60#0 : (tensor<2x4x16xf32>) -> tensor<8x16xf32>
      %62:2 = train.kernel [2, 4] (%51[4, 1], %50[4, 1]) : (tensor<2x4xi1>, tensor<2x4xi64>) -> (tensor<2x4xi64>, tensor<8x1xi1>) {
      ^bb0(%arg5: i1, %arg6: i64):
        %94 = train.constant -100 : i64
        %95 = train.select %arg5, %arg6, %94 : (i1, i64, i64) -> i64
        %96 = train.compare eq %95, %94 : (i64, i64) -> i1
        train.yield %95, %96 : i64, i1
      }
      %63 = train.kernel [8] (%62#1[1], %62#0[1], %61[1, 16]) : (tensor<8x1xi1>, tensor<2x4xi64>, tensor<8x16xf32>) -> tensor<8x1xf32> {
      ^bb0(%arg5: i1, %arg6: i64, %arg7: !train.table<16, f32>):
        %94 = train.constant 0 : i64
        %95 = train.select %arg5, %94, %arg6 : (i1, i64, i64) -> i64
        %96 = train.lookup %arg7[%95] : !train.table<16, f32>
        train.yield %96 : f32
      }
      %64 = train.kernel [2, 4] reduce [0, 1] (%62#0[4, 1], %arg0[0, 0], %52[0, 0]) : (tensor<2x4xi64>, tensor<i64>, tensor<i64>) -> tensor<i64> {
      ^bb0(%arg5: i64, %arg6: i64, %arg7: i64):
        %94 = train.constant 0 : i64
        %95 = train.compare lt %arg5, %94 : (i64, i64) -> i1
        %96 = train.constant 16 : i64
        %97 = train.compare ge %arg5, %96 : (i64, i64) -> i1
        %98 = train.or %95, %97 : i1
        %99 = train.constant -100 : i64
        %100 = train.compare ne %arg5, %99 : (i64, i64) -> i1
        %101 = train.and %98, %100 : i1
        %102 = train.constant -140737488355327 : i64
        %103 = train.max %arg5, %102 : i64
        %104 = train.constant 140737488355327 : i64
        %105 = train.min %103, %104 : i64
        %106 = train.constant 9222949824389709824 : i64
        %107 = train.add %105, %106 : i64
        %108 = train.select %101, %107, %94 : (i1, i64, i64) -> i64
        %109 = train.fold max %108 : i64
        %110 = train.max %arg7, %109 : i64
        %111 = train.max %arg6, %110 : i64
        train.yield %111 : i64
      }
      %65 = train.kernel [2, 4] reduce [0, 1] (%62#1[4, 1], %60#1[4, 1], %63[4, 1], %60#2[4, 1], %arg1[0, 0], %9#0[0, 0]) : (tensor<8x1xi1>, tensor<8x1xf32>, tensor<8x1xf32>, tensor<8x1xf32>, tensor<f32>, tensor<f32>) -> tensor<f32> {
      ^bb0(%arg5: i1, %arg6: f32, %arg7: f32, %arg8: f32, %arg9: f32, %arg10: f32):
        %94 = train.constant 0.000000e+00 : f32
        %95 = train.sub %arg6, %arg7 : f32
        %96 = train.log %arg8 : f32
        %97 = train.add %95, %96 : f32
        %98 = train.select %arg5, %94, %97 : (i1, f32, f32) -> f32
        %99 = train.fold sum %98 : f32
        %100 = train.constant 8.000000e+00 : f32
        %101 = train.div %99, %100 : f32
        %102 = train.constant 3.200000e+01 : f32
        %103 = train.mul %101, %102 : f32
        %104 = train.div %103, %arg10 : f32
        %105 = train.add %arg9, %104 : f32
        train.yield %105 : f32
      }
      train.turn
      %66 = train.kernel [8] (%62#0[1]) : (tensor<2x4xi64>) -> tensor<8x1xi64> {
      ^bb0(%arg5: i64):
        %94 = train.constant 0 : i64
        %95 = train.max %arg5, %94 : i64
        %96 = train.constant 15 : i64
        %97 = train.min %95, %96 : i64
        train.yield %97 : i64
      }
      %67 = train.kernel [8] (%60#2[1]) : (tensor<8x1xf32>) -> tensor<8x1xf32> {
      ^bb0(%arg5: f32):
        %94 = train.constant 1.000000e+00 : f32
        %95 = train.div %94, %arg5 : f32
        train.yield %95 : f32
      }
      %68 = train.kernel [2, 4, 16] (%62#1[4, 1, 0], %66[4, 1, 0], %60#0[64, 16, 1], %60#1[4, 1, 0], %67[4, 1, 0], %9#1[0, 0, 0], %4[0, 0, 0]) : (tensor<8x1xi1>, tensor<8x1xi64>, tensor<2x4x16xf32>, tensor<8x1xf32>, tensor<8x1xf32>, tensor<1x1xf32>, tensor<f32>) -> tensor<2x4x16xf32> {
      ^bb0(%arg5: i1, %arg6: i64, %arg7: f32, %arg8: f32, %arg9: f32, %arg10: f32, %arg11: f32):
        %94 = train.position [0, 0, 1]
        %95 = train.constant 0.000000e+00 : f32
        %96 = train.compare eq %94, %arg6 : (i64, i64) -> i1
        %97 = train.sub %arg7, %arg8 : f32
        %98 = train.exp %97 : f32
        %99 = train.mul %98, %arg9 : f32
        %100 = train.constant 1.000000e+00 : f32
        %101 = train.sub %99, %100 : f32
        %102 = train.select %96, %101, %99 : (i1, f32, f32) -> f32
        %103 = train.mul %102, %arg10 : f32
        %104 = train.select %arg5, %95, %103 : (i1, f32, f32) -> f32
        %105 = train.div %104, %arg11 : f32
        train.yield %105 : f32
      }
      %69 = train.reshape %68 : (tensor<2x4x16xf32>) -> tensor<8x16xf32>
      %70 = train.matmul %69, %0 : (tensor<8x16xf32>, tensor<16x8xf32>) -> tensor<8x8xf32>
      %71:2 = train.kernel [2, 4, 8] (%70[32, 8, 1], %56[64, 16, 2], %56[64, 16, 2] + 1) : (tensor<8x8xf32>, tensor<8x16xf32>, tensor<8x16xf32>) -> (tensor<2x4x8xf32>, tensor<2x4x8xf32>) {
      ^bb0(%arg5: f32, %arg6: f32, %arg7: f32):
        %94 = train.constant 1.000000e+00 : f32
        %95 = train.mul %arg6, %arg6 : f32
        %96 = train.constant -0.0713548139 : f32
        %97 = train.mul %95, %96 : f32
        %98 = train.constant 1.59576917 : f32
        %99 = train.sub %97, %98 : f32
        %100 = train.mul %arg6, %99 : f32
        %101 = train.exp %100 : f32
        %102 = train.add %101, %94 : f32
        %103 = train.div %94, %102 : f32
        %104 = train.mul %arg6, %103 : f32
        %105 = train.mul %arg5, %104 : f32
        %106 = train.neg %arg7 : f32
        %107 = train.exp %106 : f32
        %108 = train.add %107, %94 : f32
        %109 = train.div %94, %108 : f32
        %110 = train.mul %105, %109 : f32
        %111 = train.sub %94, %109 : f32
        %112 = train.mul %arg7, %111 : f32
        %113 = train.add %112, %94 : f32
        %114 = train.mul %110, %113 : f32
        %115 = train.mul %arg7, %109 : f32
        %116 = train.mul %arg5, %115 : f32
        %117 = train.sub %94, %103 : f32
        %118 = train.mul %103, %117 : f32
        %119 = train.constant 0.214064449 : f32
        %120 = train.mul %95, %119 : f32
        %121 = train.add %120, %98 : f32
        %122 = train.mul %118, %121 : f32
        %123 = train.mul %arg6, %122 : f32
        %124 = train.add %123, %103 : f32
        %125 = train.mul %116, %124 : f32
        train.yield %114, %125 : f32, f32
      }
      %72 = train.reshape %71#0 : (tensor<2x4x8xf32>) -> tensor<8x8x1x1xf32>
      %73 = train.constant dense<0.000000e+00> : tensor<8x8x1x1xf32>
      %74 = train.concat %72, %73 axis 2 : (tensor<8x8x1x1xf32>, tensor<8x8x1x1xf32>) -> tensor<8x8x2x1xf32>
      %75 = train.reshape %74 : (tensor<8x8x2x1xf32>) -> tensor<2x4x16xf32>
      %76 = train.slice %75 axis 2 start 0 : (tensor<2x4x16xf32>) -> tensor<2x4x15xf32>
      %77 = train.constant dense<0.000000e+00> : tensor<2x4x1xf32>
      %78 = train.concat %77, %76 axis 2 : (tensor<2x4x1xf32>, tensor<2x4x15xf32>) -> tensor<2x4x16xf32>
      %79 = train.reshape %71#1 : (tensor<2x4x8xf32>) -> tensor<8x8x1x1xf32>
      %80 = train.concat %79, %73 axis 2 : (tensor<8x8x1x1xf32>, tensor<8x8x1x1xf32>) -> tensor<8x8x2x1xf32>
      %81 = train.reshape %80 : (tensor<8x8x2x1xf32>) -> tensor<2x4x16xf32>
      %82 = train.slice %81 axis 2 start 0 : (tensor<2x4x16xf32>) -> tensor<2x4x15xf32>
      %83 = train.concat %82, %77 axis 2 : (tensor<2x4x15xf32>, tensor<2x4x1xf32>) -> tensor<2x4x16xf32>
      %84 = train.kernel [2, 4, 16] (%78[64, 16, 1], %83[64, 16, 1]) : (tensor<2x4x16xf32>, tensor<2x4x16xf32>) -> tensor<2x4x16xf32> {
      ^bb0(%arg5: f32, %arg6: f32):
        %94 = train.add %arg5, %arg6 : f32
        train.yield %94 : f32
      }
      %85 = train.reshape %84 : (tensor<2x4x16xf32>) -> tensor<8x16xf32>
      %86 = train.matmul %85, %1 : (tensor<8x16xf32>, tensor<16x8xf32>) -> tensor<8x8xf32>
      %87 = train.kernel [2, 4, 8] reduce [2] (%86[32, 8, 1], %53#1[32, 8, 1], %70[32, 8, 1], %53#0[4, 1, 0]) : (tensor<8x8xf32>, tensor<2x4x8xf32>, tensor<8x8xf32>, tensor<2x4x1xf32>) -> tensor<2x4x8xf32> {
      ^bb0(%arg5: f32, %arg6: f32, %arg7: f32, %arg8: f32):
        %94 = train.mul %arg5, %arg6 : f32
        %95 = train.fold sum %94 : f32
        %96 = train.constant 8.000000e+00 : f32
        %97 = train.div %95, %96 : f32
        %98 = train.mul %arg6, %97 : f32
        %99 = train.sub %arg5, %98 : f32
        %100 = train.mul %99, %arg8 : f32
        %101 = train.add %arg7, %100 : f32
        train.yield %101 : f32
      }
      train.send %87 to 0 over "stage" : tensor<2x4x8xf32>
      %88 = train.transpose %58 [1, 0] : (tensor<8x8xf32>) -> tensor<8x8xf32>
      %89 = train.matmul %88, %69 : (tensor<8x8xf32>, tensor<8x16xf32>) -> tensor<8x16xf32>
      %90 = train.kernel [16, 8] (%arg4[8, 1], %89[1, 16]) : (tensor<16x8xf32>, tensor<8x16xf32>) -> tensor<16x8xf32> {
      ^bb0(%arg5: f32, %arg6: f32):
        %94 = train.add %arg5, %arg6 : f32
        train.yield %94 : f32
      }
      %91 = train.transpose %85 [1, 0] : (tensor<8x16xf32>) -> tensor<16x8xf32>
      %92 = train.matmul %91, %54 plus %arg3 : (tensor<16x8xf32>, tensor<8x8xf32>, tensor<16x8xf32>) -> tensor<16x8xf32>
      %93 = train.kernel [8, 16] reduce [0] (%84[16, 1], %arg2[0, 1]) : (tensor<2x4x16xf32>, tensor<16xf32>) -> tensor<16xf32> {
      ^bb0(%arg5: f32, %arg6: f32):
        %94 = train.fold sum %arg5 : f32
        %95 = train.add %arg6, %94 : f32
        train.yield %95 : f32
      }
      train.yield %64, %65, %93, %92, %90 : tensor<i64>, tensor<f32>, tensor<16xf32>, tensor<16x8xf32>, tensor<16x8xf32>
    }
    %14 = train.allreduce max %13#0 over "data" : tensor<i64>
    %15:3 = train.reduce_scatter sum %13#4, %13#3, %13#2 over "data" : (tensor<16x8xf32>, tensor<16x8xf32>, tensor<16xf32>) -> (tensor<64xf32>, tensor<64xf32>, tensor<8xf32>)
    %16 = train.allreduce sum %13#1 over "data" : tensor<f32>
    %17 = train.kernel [] (%16[]) : (tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f32):
      %48 = train.constant 5.000000e-01 : f32
      %49 = train.mul %arg0, %48 : f32
      %50 = train.mul %49, %48 : f32
      train.yield %50 : f32
    }
    train.send %17 to 0 over "stage" : tensor<f32>
    %18 = train.kernel [64] (%15#0[1]) : (tensor<64xf32>) -> tensor<64xf32> {
    ^bb0(%arg0: f32):
      %48 = train.constant 5.000000e-01 : f32
      %49 = train.mul %arg0, %48 : f32
      %50 = train.mul %49, %48 : f32
      train.yield %50 : f32
    }
    train.send %18 to 0 over "stage" : tensor<64xf32>
    %19 = train.read @optimizer.lr : tensor<f64>
    %20 = train.read @optimizer.beta1 : tensor<f64>
    %21 = train.read @optimizer.beta2 : tensor<f64>
    %22 = train.read @optimizer.eps : tensor<f64>
    %23 = train.read @optimizer.weight_decay : tensor<f64>
    %24 = train.read @"up weight.exp_avg" : tensor<64xf32>
    %25 = train.read @"up weight.exp_avg_sq" : tensor<64xf32>
    %26 = train.read @"up weight.step" : tensor<f32>
    %27 = train.read @"up bias.exp_avg" : tensor<8xf32>
    %28 = train.read @"up bias.exp_avg_sq" : tensor<8xf32>
    %29 = train.read @"up bias.step" : tensor<f32>
    train.report_fault %14 [#train.check<"token {} is out of range: embedding takes 0 to 15" at #loc>, #train.check<"label {} is out of range: cross_entropy takes 0 to 15, or -100 to ignore it" at #loc2>] {covers_indices} : tensor<i64>
    %30 = train.shard %1 over "data" : (tensor<16x8xf32>) -> tensor<64xf32>
    %31 = train.kernel [] (%19[], %23[]) : (tensor<f64>, tensor<f64>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f64):
      %48 = train.constant 1.000000e+00 : f64
      %49 = train.mul %arg0, %arg1 : f64
      %50 = train.sub %48, %49 : f64
      %51 = train.cast %50 : (f64) -> f32
      train.yield %51 : f32
    }
    %32 = train.kernel [] (%20[]) : (tensor<f64>) -> tensor<f32> {
    ^bb0(%arg0: f64):
      %48 = train.constant 1.000000e+00 : f64
      %49 = train.sub %48, %arg0 : f64
      %50 = train.cast %49 : (f64) -> f32
      train.yield %50 : f32
    }
    %33 = train.kernel [] (%21[]) : (tensor<f64>) -> tensor<f32> {
    ^bb0(%arg0: f64):
      %48 = train.constant 1.000000e+00 : f64
      %49 = train.sub %48, %arg0 : f64
      %50 = train.cast %49 : (f64) -> f32
      train.yield %50 : f32
    }
    %34 = train.kernel [] (%21[]) : (tensor<f64>) -> tensor<f32> {
    ^bb0(%arg0: f64):
      %48 = train.cast %arg0 : (f64) -> f32
      train.yield %48 : f32
    }
    %35 = train.kernel [] (%19[], %20[], %26[]) : (tensor<f64>, tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f64, %arg2: f32):
      %48 = train.constant 1.000000e+00 : f64
      %49 = train.constant 1.000000e+00 : f32
      %50 = train.add %arg2, %49 : f32
      %51 = train.cast %50 : (f32) -> f64
      %52 = train.pow %arg1, %51 : f64
      %53 = train.sub %48, %52 : f64
      %54 = train.div %arg0, %53 : f64
      %55 = train.cast %54 : (f64) -> f32
      train.yield %55 : f32
    }
    %36 = train.kernel [] (%21[], %26[]) : (tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f32):
      %48 = train.constant 1.000000e+00 : f64
      %49 = train.constant 1.000000e+00 : f32
      %50 = train.add %arg1, %49 : f32
      %51 = train.cast %50 : (f32) -> f64
      %52 = train.pow %arg0, %51 : f64
      %53 = train.sub %48, %52 : f64
      %54 = train.rsqrt %53 : f64
      %55 = train.cast %54 : (f64) -> f32
      train.yield %55 : f32
    }
    %37 = train.kernel [] (%22[]) : (tensor<f64>) -> tensor<f32> {
    ^bb0(%arg0: f64):
      %48 = train.cast %arg0 : (f64) -> f32
      train.yield %48 : f32
    }
    %38:2 = train.kernel [] (%14[], %26[]) : (tensor<i64>, tensor<f32>) -> (tensor<i1>, tensor<f32>) {
    ^bb0(%arg0: i64, %arg1: f32):
      %48 = train.constant 0 : i64
      %49 = train.compare ne %arg0, %48 : (i64, i64) -> i1
      %50 = train.constant 1.000000e+00 : f32
      %51 = train.add %arg1, %50 : f32
      %52 = train.select %49, %arg1, %51 : (i1, f32, f32) -> f32
      train.yield %49, %52 : i1, f32
    }
    %39:3 = train.kernel [64] (%24[1], %15#1[1], %32[0], %25[1], %34[0], %33[0], %38#0[0], %30[1], %31[0], %35[0], %36[0], %37[0]) : (tensor<64xf32>, tensor<64xf32>, tensor<f32>, tensor<64xf32>, tensor<f32>, tensor<f32>, tensor<i1>, tensor<64xf32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<64xf32>, tensor<64xf32>, tensor<64xf32>) {
    ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: i1, %arg7: f32, %arg8: f32, %arg9: f32, %arg10: f32, %arg11: f32):
      %48 = train.constant 5.000000e-01 : f32
      %49 = train.mul %arg1, %48 : f32
      %50 = train.mul %49, %48 : f32
      %51 = train.sub %50, %arg0 : f32
      %52 = train.mul %51, %arg2 : f32
      %53 = train.add %arg0, %52 : f32
      %54 = train.mul %arg3, %arg4 : f32
      %55 = train.mul %arg5, %50 : f32
      %56 = train.mul %55, %50 : f32
      %57 = train.add %54, %56 : f32
      %58 = train.select %arg6, %arg3, %57 : (i1, f32, f32) -> f32
      %59 = train.select %arg6, %arg0, %53 : (i1, f32, f32) -> f32
      %60 = train.mul %arg7, %arg8 : f32
      %61 = train.mul %arg9, %53 : f32
      %62 = train.sqrt %57 : f32
      %63 = train.mul %62, %arg10 : f32
      %64 = train.add %63, %arg11 : f32
      %65 = train.div %61, %64 : f32
      %66 = train.sub %60, %65 : f32
      %67 = train.select %arg6, %arg7, %66 : (i1, f32, f32) -> f32
      train.yield %58, %59, %67 : f32, f32, f32
    }
    train.commit @"up weight.exp_avg" = %39#1 : tensor<64xf32>
    train.commit @"up weight.exp_avg_sq" = %39#0 : tensor<64xf32>
    train.commit @"up weight.step" = %38#1 : tensor<f32>
    %40 = train.shard %2 over "data" : (tensor<16xf32>) -> tensor<8xf32>
    %41 = train.kernel [] (%19[], %20[], %29[]) : (tensor<f64>, tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f64, %arg2: f32):
      %48 = train.constant 1.000000e+00 : f64
      %49 = train.constant 1.000000e+00 : f32
      %50 = train.add %arg2, %49 : f32
      %51 = train.cast %50 : (f32) -> f64
      %52 = train.pow %arg1, %51 : f64
      %53 = train.sub %48, %52 : f64
      %54 = train.div %arg0, %53 : f64
      %55 = train.cast %54 : (f64) -> f32
      train.yield %55 : f32
    }
    %42 = train.kernel [] (%21[], %29[]) : (tensor<f64>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: f64, %arg1: f32):
      %48 = train.constant 1.000000e+00 : f64
      %49 = train.constant 1.000000e+00 : f32
      %50 = train.add %arg1, %49 : f32
      %51 = train.cast %50 : (f32) -> f64
      %52 = train.pow %arg0, %51 : f64
      %53 = train.sub %48, %52 : f64
      %54 = train.rsqrt %53 : f64
      %55 = train.cast %54 : (f64) -> f32
      train.yield %55 : f32
    }
    %43 = train.kernel [] (%38#0[], %29[]) : (tensor<i1>, tensor<f32>) -> tensor<f32> {
    ^bb0(%arg0: i1, %arg1: f32):
      %48 = train.constant 1.000000e+00 : f32
      %49 = train.add %arg1, %48 : f32
      %50 = train.select %arg0, %arg1, %49 : (i1, f32, f32) -> f32
      train.yield %50 : f32
    }
    %44:3 = train.kernel [8] (%27[1], %15#2[1], %32[0], %28[1], %34[0], %33[0], %38#0[0], %40[1], %31[0], %41[0], %42[0], %37[0]) : (tensor<8xf32>, tensor<8xf32>, tensor<f32>, tensor<8xf32>, tensor<f32>, tensor<f32>, tensor<i1>, tensor<8xf32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<8xf32>, tensor<8xf32>, tensor<8xf32>) {
    ^bb0(%arg0: f32, %arg1: f32, %arg2: f32, %arg3: f32, %arg4: f32, %arg5: f32, %arg6: i1, %arg7: f32, %arg8: f32, %arg9: f32, %arg10: f32, %arg11: f32):
      %48 = train.constant 5.000000e-01 : f32
      %49 = train.mul %arg1, %48 : f32
      %50 = train.mul %49, %48 : f32
      %51 = train.sub %50, %arg0 : f32
      %52 = train.mul %51, %arg2 : f32
      %53 = train.add %arg0, %52 : f32
      %54 = train.mul %arg3, %arg4 : f32
      %55 = train.mul %arg5, %50 : f32
      %56 = train.mul %55, %50 : f32
      %57 = train.add %54, %56 : f32
      %58 = train.select %arg6, %arg3, %57 : (i1, f32, f32) -> f32
      %59 = train.select %arg6, %arg0, %53 : (i1, f32, f32) -> f32
      %60 = train.mul %arg7, %arg8 : f32
      %61 = train.mul %arg9, %53 : f32
      %62 = train.sqrt %57 : f32
      %63 = train.mul %62, %arg10 : f32
      %64 = train.add %63, %arg11 : f32
      %65 = train.div %61, %64 : f32
      %66 = train.sub %60, %65 : f32
      %67 = train.select %arg6, %arg7, %66 : (i1, f32, f32) -> f32
      train.yield %58, %59, %67 : f32, f32, f32
    }
    %45:2 = train.all_gather %39#2, %44#2 over "data" : (tensor<64xf32>, tensor<8xf32>) -> (tensor<16x8xf32>, tensor<16xf32>)
    train.commit @"up weight" = %45#0 : tensor<16x8xf32>
    train.commit @"up bias" = %45#1 : tensor<16xf32>
    train.commit @"up bias.exp_avg" = %44#1 : tensor<8xf32>
    train.commit @"up bias.exp_avg_sq" = %44#0 : tensor<8xf32>
    train.commit @"up bias.step" = %43 : tensor<f32>
    %46 = train.receive from 0 over "stage" : tensor<64xf32>
    %47 = train.all_gather %46 over "data" : (tensor<64xf32>) -> tensor<16x8xf32>
    train.commit @table = %47 : tensor<16x8xf32>
    train.return %17 : tensor<f32>
  }
}


