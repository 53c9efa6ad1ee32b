// The layers of convolutional networks. An image is `[batch, channels, spatial...]`.

include "dialects/train/interfaces.td"

class Train_WindowedOp<string mnemonic> : Train_PureOp<mnemonic, [Differentiable, Decomposable]> {
  dag placement = (ins OptionalAttr<DenseI64ArrayAttr>:$strides,
                       OptionalAttr<DenseI64ArrayAttr>:$padding,
                       OptionalAttr<DenseI64ArrayAttr>:$dilations);
  string placementFormat =
      " (`strides` $strides^)? (`padding` $padding^)? (`dilations` $dilations^)? ";
}

class Train_ConvolutionBase<string mnemonic> : Train_WindowedOp<mnemonic> {
  let arguments = !con(
      (ins Train_FloatTensor:$input, Train_FloatTensor:$weight, Optional<Train_FloatTensor>:$bias),
      placement, (ins DefaultValuedAttr<Train_IntAttr, "1">:$groups));
  let results = (outs Train_FloatTensor:$result);
  let assemblyFormat =
      "$input `,` $weight (`,` $bias^)?" # placementFormat # "(`groups` $groups^)?" # signature;
}

def Train_ConvolutionOp : Train_ConvolutionBase<"convolution"> {
  let summary = "A convolutional layer: `[n, c, ...]` with `[f, c / groups, ...]`, plus `[f]`";
  let description = [{
    Slides each of `f` filters over one to three spatial axes, unflipped, and gives `[n, f, ...]`.
    `strides` and `dilations` have a number for each spatial axis, and default to 1. `padding` has
    two: the zeros before and after it. A negative one trims. The channels and the filters are each
    cut into `groups` runs, and a filter sees only the channels of its own. f16 and bf16 are summed
    in f32. No operand is empty.

    ```mlir
    %y = train.convolution %x, %w strides [2, 2] padding [1, 1, 1, 1]
        : (tensor<8x3x32x32xf32>, tensor<16x3x3x3xf32>) -> tensor<8x16x16x16xf32>
    ```
  }];
}

def Train_TransposedConvolutionOp : Train_ConvolutionBase<"transposed_convolution"> {
  let summary = "The adjoint of a convolution: `[n, f, ...]` with `[f, c / groups, ...]`, plus `[c]`";
  let description = [{
    The gradient that the input of a `train.convolution` with the same weight and attributes gets
    from this op's input. Under a stride several sizes of image convolve to the same one, and the
    result's type chooses among them.
  }];
}

def Train_MaxPoolOp : Train_WindowedOp<"max_pool"> {
  let summary = "The largest element in each window of an image, and optionally its position";
  let description = [{
    Windows of the size `window` are placed as a `train.convolution`'s filters are, but the padding
    holds nothing, and is narrower than a window. The result's type may round the number of windows
    up, if the last still starts before the image ends.

    A window gives its last NaN, or else the first of its largest elements, and that element gets
    the whole gradient. A position counts in row-major order over the spatial axes.

    ```mlir
    %y = train.max_pool %x window [3, 3] strides [2, 2] padding [1, 1, 1, 1]
        : (tensor<8x16x32x32xf32>) -> tensor<8x16x16x16xf32>
    ```
  }];
  let arguments = !con((ins Train_FloatTensor:$input, DenseI64ArrayAttr:$window), placement);
  let results = (outs Train_FloatTensor:$result,
                      Optional<Train_TensorOf<I64, "a tensor of i64">>:$positions);
  let assemblyFormat = "$input `window` $window" # placementFormat # signature;
}

def Train_MeanPoolOp : Train_WindowedOp<"mean_pool"> {
  let summary = "The mean of each window of an image";
  let description = [{
    Windows are placed as in `train.max_pool`. With `count_padding` the padding counts as zeros.
    What a last window has beyond the padding never counts.
  }];
  let arguments = !con((ins Train_FloatTensor:$input, DenseI64ArrayAttr:$window), placement,
                       (ins UnitAttr:$count_padding));
  let results = (outs Train_FloatTensor:$result);
  let assemblyFormat =
      "$input `window` $window" # placementFormat # "(`count_padding` $count_padding^)?" # signature;
}

def Train_BatchNormOp
    : Train_PureOp<"batch_norm", [Differentiable, Decomposable], [AttrSizedOperandSegments]> {
  let summary = "Normalises each channel to mean 0 and variance 1, then scales and shifts it";
  let description = [{
    The channels are along axis 1, and the statistics are taken over all the other axes: over this
    rank's micro-batch, if the batch is split. Running statistics are buffers, which other ops
    update. With an input in f16 or bf16, the scale and the bias may be f32.
  }];
  let arguments = (ins Train_FloatTensor:$input, Optional<Train_FloatTensor>:$scale,
                       Optional<Train_FloatTensor>:$bias, Train_NumberAttr:$epsilon);
  let results = (outs Train_FloatTensor:$result);
  let assemblyFormat =
      "$input (`scale` $scale^)? (`bias` $bias^)? `epsilon` custom<Number>($epsilon)" # signature;
}

def Train_UnfoldOp : Train_PureOp<"unfold", [Viewing, Differentiable]> {
  let summary = "Windows along one axis, which may overlap, as a view";
  let description = [{
    The axis becomes two, and `[i, j]` of them is its position `i * stride + j * dilation`. The
    result's type gives the number of windows and their size.

    ```mlir
    %triples = train.unfold %x axis 1 stride 2 : (tensor<4x9xf32>) -> tensor<4x4x3xf32>
    ```
  }];
  let arguments = (ins Train_Tensor:$input, Train_IntAttr:$axis,
                       DefaultValuedAttr<Train_IntAttr, "1">:$stride,
                       DefaultValuedAttr<Train_IntAttr, "1">:$dilation);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat =
      "$input `axis` $axis (`stride` $stride^)? (`dilation` $dilation^)?" # signature;
}
