// Counter-based random numbers: a key and a position decide each one.

include "dialects/train/interfaces.td"

def Train_RandomKeyOp : Train_PureOp<"random_key", [Decomposable]> {
  let summary = "The key of one random op";
  let description = [{
    It differs for each seed, each `id`, each position along the `data` axis and each micro-batch.
    An importer gives every random op its own `id`.
  }];
  let arguments = (ins Train_I64Scalar:$seed, Optional<Train_I64Scalar>:$micro_batch,
                       Train_IntAttr:$id);
  let results = (outs Train_I64Scalar:$result);
  let assemblyFormat = "$seed `id` $id (`micro_batch` $micro_batch^)?" # signature;
  let hasVerifier = 0;
}

def Train_I64Values : AnyTypeOf<[Train_TensorOf<I64, "a tensor of i64">, I64], "a tensor of i64">;

def Train_ThreefryOp : Train_PureOp<"threefry", [Pointwise]> {
  let summary = "The Threefry-2x32-20 generator, elementwise; word 0 is an i64's low half";
  let arguments = (ins Train_I64Values:$key, Train_I64Values:$counter);
  let results = (outs Train_I64Values:$result);
  let assemblyFormat = [{
    $key `,` $counter attr-dict `:` custom<Signature>(type($result), type($key), type($counter))
  }];
}

def Train_RandomUniformOp : Train_PureOp<"random_uniform", [Decomposable]> {
  let summary = "Numbers drawn evenly from [0, 1), with 24 random bits each";
  let arguments = (ins Train_I64Scalar:$key);
  let results = (outs Train_TensorOf<F32, "a tensor of f32">:$result);
  let assemblyFormat = "$key" # signature;
  let hasVerifier = 0;
}

def Train_DropoutOp : Train_PureOp<"dropout", [Differentiable, Decomposable]> {
  let summary = "Zeroes each element with a probability, and scales the rest to keep the mean";
  let description = [{ An element is kept where `train.random_uniform` is at least the probability. }];
  let arguments = (ins Train_FloatTensor:$input, Train_I64Scalar:$key,
                       Train_NumberAttr:$probability);
  let results = (outs Train_FloatTensor:$result);
  let assemblyFormat = "$input `probability` custom<Number>($probability) `key` $key" # signature;
}
