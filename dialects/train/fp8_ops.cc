#include "dialects/train/fp8_ops.h"

#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/kernel_ops.h"
#include "dialects/train/product_ops.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

#define GET_OP_CLASSES
#include "dialects/train/fp8_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerFp8Ops(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/fp8_ops.cc.inc"
      >();
}

namespace {

/// Rump's "unit in the first place", which is exact. In f64 no f32 can make it overflow.
Expr roundDownToPowerOfTwo(Expr positive) {
  Expr large = cast(positive, positive.builder().getF64Type()) * (0x1p52 + 1);
  return castLike(large - large * (1 - 0x1p-53), positive);
}

Expr measureAmax(Expr tensor) {
  ImplicitLocOpBuilder& builder = tensor.builder();
  return make<AmaxOp>(builder, {}, builder.getF32Type(), tensor, /*initial=*/Value());
}

/// `[m, k]` times the transpose of `[n, k]`.
Expr multiply(const Fp8Format::Cast& lhs, const Fp8Format::Cast& rhs, Type element,
              Value addend = nullptr) {
  return make<ScaledMatmulOp>(lhs.data.builder(), {lhs.data.shape()[0], rhs.data.shape()[0]},
                              element, lhs.data, rhs.data, lhs.inverse, rhs.inverse, addend);
}

/// The old rows become the inner axis, which zeros fill up to whole tiles.
Fp8Format::Cast transposed(Fp8Format::Cast matrix) {
  Expr data = transposeMatrices(matrix.data);
  int64_t inner = llvm::divideCeilSigned(data.shape()[1], kFp8Granule) * kFp8Granule;
  matrix.data = pad(data, scalarLike(data, 0), /*axis=*/1, /*start=*/0, inner);
  return matrix;
}

std::pair<Fp8Format::Cast, Fp8Format::Cast> castsOf(Fp8LinearOp op, ImplicitLocOpBuilder& builder) {
  return {{{builder, op.getInputCast()}, {builder, op.getInputInverse()}, {}},
          {{builder, op.getWeightCast()}, {builder, op.getWeightInverse()}, {}}};
}

}  // namespace

Expr Fp8Format::scaleFor(Expr amax, Expr otherwise) const {
  double largest = APFloat::getLargest(FloatType(type).getFloatSemantics()).convertToDouble();
  Expr quotient = std::ldexp(largest, static_cast<int>(-margin)) / amax;
  Expr scale = min(quotient, scalarLike(amax, std::numeric_limits<float>::max()));
  if (powerOfTwo) scale = roundDownToPowerOfTwo(scale);
  Expr isPositive = compare(Comparison::Gt, amax, 0.0);
  return select(isPositive & isFinite(amax), scale, otherwise);
}

Fp8Format::Cast Fp8Format::cast(Expr tensor, Expr scale) const {
  Expr amax;
  if (!scale) {
    amax = measureAmax(tensor);
    scale = scaleFor(amax, scalarLike(amax, 1));
  }
  Expr inverse = 1.0 / scale;
  Expr data = train::cast(widen(tensor) * scale, type);
  if (!amax) amax = measureAmax(tensor);
  if (keepsOverflow) inverse = select(isFinite(amax), inverse, std::nan(""));
  return {data, inverse, amax};
}

// train.fp8_linear

LogicalResult Fp8LinearOp::verify() {
  ArrayRef<int64_t> input = shapeOf(getInput());
  ArrayRef<int64_t> weight = shapeOf(getWeight());
  if (input.size() != 2 || weight.size() != 2 || input[1] != weight[1] ||
      weight[0] % kFp8Granule != 0 || weight[1] % kFp8Granule != 0) {
    return emitOpError() << "needs [m, k] and [n, k], with k and n multiples of " << kFp8Granule
                         << ", not " << getInput().getType() << " and " << getWeight().getType();
  }
  Type element = getElementTypeOrSelf(getInput());
  if (!isProductType(element) || !isProductType(getElementTypeOrSelf(getWeight()))) {
    return emitOpError("needs an input and a weight of f32, f16 or bf16");
  }
  if (getMargin() < 0 || getMargin() > kMaxFp8Margin) {
    return emitOpError() << "margin must lie in [0, " << kMaxFp8Margin << "], not " << getMargin();
  }
  Type fp8 = Float8E4M3FNType::get(getContext());
  return success(
      succeeded(verifyType(*this, "input's cast", getInputCast(), input, fp8)) &&
      succeeded(verifyType(*this, "weight's cast", getWeightCast(), weight, fp8)) &&
      succeeded(verifyType(*this, "bias", getBias(), weight[0], element)) &&
      succeeded(verifyType(*this, "result", getResult(), {input[0], weight[0]}, element)));
}

Tensors Fp8LinearOp::evaluate(Operands operands, const EvaluationContext&) {
  auto valueOf = [&](OpOperand& operand) -> auto& { return operands[operand.getOperandNumber()]; };
  const HostTensor& weight = valueOf(getWeightCastMutable());
  std::vector<double> sums = multiplyMatrices<double>(
      valueOf(getInputCastMutable()), weight.read(Layout::dense(weight.shape()).permuted({1, 0})));
  double factor =
      valueOf(getInputInverseMutable()).real(0) * valueOf(getWeightInverseMutable()).real(0);
  HostTensor result = getBias() ? broadcastTo(valueOf(getBiasMutable()[0]), shapeOf(getResult()))
                                : zerosLike(getResult());
  for (int64_t i : llvm::seq(result.size())) result.setReal(i, sums[i] * factor + result.real(i));
  return single(std::move(result));
}

Values Fp8LinearOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [x, w] = castsOf(*this, builder);
  Fp8Format format{Float8E5M2Type::get(getContext()), getMargin(), getPowerOfTwo(),
                   getKeepsOverflow()};
  Fp8Format::Cast dy = format.cast({builder, gradients[0]}, {builder, getGradientScale()});

  Values results(getNumOperands());
  auto gradientOf = [&](OpOperand& operand) -> Value& {
    return results[operand.getOperandNumber()];
  };
  gradientOf(getInputMutable()) = multiply(dy, transposed(w), getElementTypeOrSelf(getInput()));
  // A weight that is stored as [k, n] gets its gradient in that order too.
  bool isTransposed = getWeight().getDefiningOp<TransposeOp>() != nullptr;
  Fp8Format::Cast lhs = transposed(isTransposed ? x : dy);
  Fp8Format::Cast rhs = transposed(isTransposed ? dy : x);
  Expr dw = multiply(lhs, rhs, getElementTypeOrSelf(getWeight()));
  gradientOf(getWeightMutable()) = isTransposed ? transposeMatrices(dw) : dw;
  if (getBias()) gradientOf(getBiasMutable()[0]) = gradients[0];
  if (getGradientScale()) gradientOf(getGradientScaleMutable()[0]) = dy.amax;
  return results;
}

Values Fp8LinearOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [x, w] = castsOf(*this, builder);
  return {multiply(x, w, getType().getElementType(), getBias())};
}

// train.amax_probe

LogicalResult AmaxProbeOp::verify() {
  if (llvm::count_if(getResult().getUsers(), llvm::IsaPred<Fp8LinearOp>) <= 1) return success();
  return emitOpError("serves several layers, whose amaxes would be added");
}

Tensors AmaxProbeOp::evaluate(Operands operands, const EvaluationContext&) {
  return single(operands[0]);
}

Values AmaxProbeOp::decompose(ImplicitLocOpBuilder&) { return {getScale()}; }

}  // namespace stepc::train
