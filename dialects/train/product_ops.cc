#include "dialects/train/product_ops.h"

#include <utility>
#include <vector>

#include "dialects/train/activation_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

#define GET_OP_CLASSES
#include "dialects/train/product_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerProductOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/product_ops.cc.inc"
      >();
}

namespace {

/// `rhsAxis` is the axis of `rhs` that is summed over.
LogicalResult verifyMatrices(Operation* op, Value lhs, Value rhs, int64_t rhsAxis) {
  ArrayRef<int64_t> left = shapeOf(lhs);
  ArrayRef<int64_t> right = shapeOf(rhs);
  if (left.size() != 2 || right.size() != 2 || left[1] != right[rhsAxis]) {
    return op->emitOpError() << "cannot multiply " << lhs.getType() << " by " << rhs.getType();
  }
  Value result = op->getResult(0);
  return verifyType(op, "result", result, {left[0], right[1 - rhsAxis]},
                    getElementTypeOrSelf(result));
}

}  // namespace

bool isProductType(Type element) { return widened(element).isF32(); }

LogicalResult verifyFp8Product(Operation* op, Value lhs, Value rhs, Value result) {
  if (isa<Float8E5M2Type>(getElementTypeOrSelf(lhs)) &&
      isa<Float8E5M2Type>(getElementTypeOrSelf(rhs))) {
    return op->emitOpError("cannot multiply f8E5M2 by f8E5M2");
  }
  if (!isProductType(getElementTypeOrSelf(result))) {
    return op->emitOpError() << "gives f32, f16 or bf16, not " << getElementTypeOrSelf(result);
  }
  int64_t k = shapeOf(lhs).back();
  int64_t n = shapeOf(result).back();
  if (k % kFp8Granule == 0 && n % kFp8Granule == 0) return success();
  return op->emitOpError() << "needs k and n to be multiples of " << kFp8Granule << ", not " << k
                           << " and " << n;
}

LogicalResult verifyPreActivation(Operation* op, Activation activation, Value preActivation) {
  if (!preActivation) return success();
  if (activation == Activation::Gelu &&
      shapeOf(preActivation).back() % kPreActivationGranule == 0) {
    return success();
  }
  return op->emitOpError() << "can keep only the argument of gelu, in rows of a multiple of "
                           << kPreActivationGranule << " elements";
}

// train.scaled_matmul

LogicalResult ScaledMatmulOp::verify() {
  if (failed(verifyMatrices(*this, getLhs(), getRhs(), /*rhsAxis=*/1)) ||
      failed(verifyFp8Product(*this, getLhs(), getRhs(), getResult()))) {
    return failure();
  }
  if (!getAddend()) return success();
  return success(succeeded(verifySameElements(*this, {getResult(), getAddend()})) &&
                 succeeded(verifyBroadcastsTo(*this, "addend", getAddend(), shapeOf(getResult()))));
}

Tensors ScaledMatmulOp::evaluate(Operands operands, const EvaluationContext&) {
  const HostTensor& rhs = operands[1];
  std::vector<double> sums =
      multiplyMatrices<double>(operands[0], rhs.read(Layout::dense(rhs.shape()).permuted({1, 0})));
  double scale = operands[2].real(0) * operands[3].real(0);
  HostTensor result =
      getAddend() ? broadcastTo(operands[4], shapeOf(getResult())) : zerosLike(getResult());
  for (int64_t i : llvm::seq(result.size())) result.setReal(i, scale * sums[i] + result.real(i));
  return single(std::move(result));
}

Values ScaledMatmulOp::decompose(ImplicitLocOpBuilder& builder) {
  Expr addend(builder, getAddend());
  ArrayRef<int64_t> shape = shapeOf(getResult());
  Type element = getType().getElementType();
  if (elementCount(getLhs()) == 0 || elementCount(getRhs()) == 0) {
    return {addend ? broadcast(addend, shape) : full(builder, shape, element, 0)};
  }
  // cuBLASLt would round the bias of an f32 result to bf16.
  if (!addend || !element.isF32() || elementCount(addend) == elementCount(shape)) return {};
  return {make<ScaledMatmulOp>(builder, shape, element, getLhs(), getRhs(), getLhsScale(),
                               getRhsScale(), Value()) +
          addend};
}

// train.activated_matmul

LogicalResult ActivatedMatmulOp::verify() {
  if (failed(verifySameElements(*this)) ||
      failed(verifyMatrices(*this, getLhs(), getRhs(), /*rhsAxis=*/0))) {
    return failure();
  }
  ArrayRef<int64_t> shape = shapeOf(getResult());
  Type element = getElementTypeOrSelf(getResult());
  if (!isProductType(element)) return emitOpError() << "gives f32, f16 or bf16, not " << element;
  if (elementCount(getLhs()) == 0 || elementCount(getRhs()) == 0) {
    return emitOpError("cannot multiply empty matrices");
  }
  return success(
      succeeded(verifyType(*this, "bias", getBias(), shape.back(), element)) &&
      succeeded(verifyType(*this, "pre-activation", getPreActivation(), shape, element)) &&
      succeeded(verifyPreActivation(*this, getActivation(), getPreActivation())));
}

Tensors ActivatedMatmulOp::evaluate(Operands operands, const EvaluationContext&) {
  std::vector<double> sums = multiplyMatrices<double>(operands[0], operands[1]);
  Tensors results(getNumResults(), zerosLike(getResult()));
  for (int64_t i : llvm::seq(results[0].size())) {
    if (getBias()) sums[i] += operands[2].real(i % operands[2].size());
    results[0].setReal(i, activate(getActivation(), sums[i]));
    if (getPreActivation()) results[1].setReal(i, sums[i]);
  }
  return results;
}

}  // namespace stepc::train
