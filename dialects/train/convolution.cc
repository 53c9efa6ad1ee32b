// train.convolution and train.transposed_convolution.

#include <utility>
#include <vector>

#include "dialects/train/convolver.h"
#include "dialects/train/formulas.h"
#include "dialects/train/image_ops.h"
#include "dialects/train/reference.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::train {

using namespace mlir;

namespace {

/// Either op. The filters slide over the input of a convolution, and over the result of its
/// adjoint.
class Convolution {
 public:
  explicit Convolution(ConvolutionOp op) : Convolution(op, op.getInput(), op.getResult()) {}
  explicit Convolution(TransposedConvolutionOp op)
      : Convolution(op, op.getResult(), op.getInput()) {}

  LogicalResult verify() const;
  Tensors evaluate(Operands operands) const;
  Values buildGradients(ImplicitLocOpBuilder& builder, Value gradient) const;
  Values decompose(ImplicitLocOpBuilder& builder) const;

 private:
  template <typename Op>
  Convolution(Op op, Value image, Value convolved)
      : op_(op),
        input_(op.getInput()),
        weight_(op.getWeight()),
        bias_(op.getBias()),
        result_(op.getResult()),
        groups_(op.getGroups()),
        isTransposed_(image == result_),
        placement_(op, image, convolved,
                   shapeOf(weight_).drop_front(std::min<size_t>(2, shapeOf(weight_).size()))) {}

  Convolver convolver() const {
    return {placement_.windows(), shapeOf(input_)[0], groups_, shapeOf(weight_)[1],
            shapeOf(weight_)[0] / groups_};
  }
  Expr filters(ImplicitLocOpBuilder& builder) const;

  Operation* op_;
  Value input_;
  Value weight_;
  Value bias_;
  Value result_;
  int64_t groups_;
  bool isTransposed_;
  Placement placement_;
};

/// Between `[groups, features, channels, taps]` and a Convolver's filters, both ways.
constexpr int64_t kFilterOrder[] = {0, 3, 2, 1};

LogicalResult Convolution::verify() const {
  if (failed(verifySameElements(op_)) || failed(placement_.verify())) return failure();
  ArrayRef<int64_t> image = shapeOf(placement_.image);
  int64_t filterCount = shapeOf(weight_)[0];
  if (groups_ < 1 || image[1] % groups_ != 0 || filterCount % groups_ != 0) {
    return op_->emitOpError() << "cannot cut " << image[1] << " channels and " << filterCount
                              << " filters into " << groups_ << " groups";
  }
  Shape convolved = {image[0], filterCount};
  for (const Window& window : placement_.windows()) convolved.push_back(wholeWindows(window));
  Type element = getElementTypeOrSelf(input_);
  Shape weight = withExtent(shapeOf(weight_), 1, image[1] / groups_);
  StringRef role = isTransposed_ ? "input" : "result";
  return success(succeeded(verifyType(op_, "weight", weight_, weight, element)) &&
                 succeeded(verifyType(op_, role, placement_.result, convolved, element)) &&
                 succeeded(verifyType(op_, "bias", bias_, shapeOf(result_)[1], element)));
}

Tensors Convolution::evaluate(Operands operands) const {
  const auto [windows, batch, groups, channels, features] = convolver();
  const std::vector<std::vector<Tap>> taps = tapsInside(windows);
  int64_t tapsOfFilter = tapCount(windows);
  int64_t area = elementCount(shapeOf(placement_.image).drop_front(2));
  std::vector<double> sums(elementCount(result_));
  // A plane is one channel of one sample.
  auto addPlanes = [&](int64_t imagePlane, int64_t filterPlane, int64_t convolvedPlane) {
    for (int64_t window : llvm::seq(std::ssize(taps))) {
      for (Tap tap : taps[window]) {
        int64_t from = imagePlane * area + tap.position;
        int64_t to = convolvedPlane * std::ssize(taps) + window;
        if (isTransposed_) std::swap(from, to);
        sums[to] +=
            operands[0].real(from) * operands[1].real(filterPlane * tapsOfFilter + tap.number);
      }
    }
  };
  for (int64_t plane : llvm::seq(batch * groups * features)) {
    int64_t filter = plane % (groups * features);
    for (int64_t channel : llvm::seq(channels)) {
      addPlanes(plane / features * channels + channel, filter * channels + channel, plane);
    }
  }
  HostTensor result = zerosLike(result_);
  Lines lines(result.shape(), 1);
  for (int64_t i : llvm::seq(result.size())) {
    result.setReal(i, sums[i] + (bias_ ? operands[2].real(i / lines.inner % lines.extent) : 0));
  }
  return single(std::move(result));
}

Expr Convolution::filters(ImplicitLocOpBuilder& builder) const {
  Convolver layer = convolver();
  Shape shape = {groups_, layer.features, layer.channels, tapCount(layer.windows)};
  return transpose(reshape(Expr(builder, weight_), shape), kFilterOrder);
}

Values Convolution::buildGradients(ImplicitLocOpBuilder& builder, Value gradient) const {
  Convolver layer = convolver();
  Expr x = toChannelsLast({builder, input_});
  Expr dy = toChannelsLast({builder, gradient});
  Expr dBias = bias_ ? sumTo(widen(dy), shapeOf(bias_)) : Expr();
  Expr dFilters = isTransposed_ ? layer.correlate(dy, x) : layer.correlate(x, dy);
  Expr weights = filters(builder);
  Expr dx = isTransposed_ ? layer.convolve(dy, weights) : layer.spread(dy, weights);
  Expr dWeight = reshape(transpose(dFilters, kFilterOrder), shapeOf(weight_));
  Values results = {toChannelsFirst(dx), castLike(dWeight, weight_)};
  if (bias_) results.push_back(castLike(dBias, bias_));
  return results;
}

Values Convolution::decompose(ImplicitLocOpBuilder& builder) const {
  Convolver layer = convolver();
  Expr x = toChannelsLast({builder, input_});
  Expr weights = filters(builder);
  Expr bias(builder, bias_);
  return {toChannelsFirst(isTransposed_ ? layer.spread(x, weights, bias)
                                        : layer.convolve(x, weights, bias))};
}

}  // namespace

// train.convolution

LogicalResult ConvolutionOp::verify() { return Convolution(*this).verify(); }

Tensors ConvolutionOp::evaluate(Operands operands, const EvaluationContext&) {
  return Convolution(*this).evaluate(operands);
}

Values ConvolutionOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return Convolution(*this).buildGradients(builder, gradients[0]);
}

Values ConvolutionOp::decompose(ImplicitLocOpBuilder& builder) {
  return Convolution(*this).decompose(builder);
}

// train.transposed_convolution

LogicalResult TransposedConvolutionOp::verify() { return Convolution(*this).verify(); }

Tensors TransposedConvolutionOp::evaluate(Operands operands, const EvaluationContext&) {
  return Convolution(*this).evaluate(operands);
}

Values TransposedConvolutionOp::buildGradients(ImplicitLocOpBuilder& builder,
                                               ValueRange gradients) {
  return Convolution(*this).buildGradients(builder, gradients[0]);
}

Values TransposedConvolutionOp::decompose(ImplicitLocOpBuilder& builder) {
  return Convolution(*this).decompose(builder);
}

}  // namespace stepc::train
