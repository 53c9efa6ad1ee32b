#include "dialects/train/image_ops.h"

#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/syntax.h"
#include "dialects/train/verification.h"
#include "dialects/train/windows.h"

#define GET_OP_CLASSES
#include "dialects/train/image_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerImageOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/image_ops.cc.inc"
      >();
}

namespace {

Window windowOf(UnfoldOp op) {
  ArrayRef<int64_t> unfolded = shapeOf(op.getResult()).drop_front(op.getAxis());
  return {.extent = shapeOf(op.getInput())[op.getAxis()],
          .count = unfolded[0],
          .size = unfolded[1],
          .stride = unfolded[0] == 1 ? 1 : op.getStride(),
          .dilation = unfolded[1] == 1 ? 1 : op.getDilation()};
}

}  // namespace

// train.unfold

LogicalResult UnfoldOp::verify() {
  if (failed(verifyAxis(*this, getAxis())) ||
      failed(verifyRankAtLeast(*this, "result", getResult(), getInput().getType().getRank() + 1))) {
    return failure();
  }
  if (getStride() < 1 || getDilation() < 1) {
    return emitOpError() << "stride and dilation must be at least 1, not " << getStride() << " and "
                         << getDilation();
  }
  Window window = windowOf(*this);
  if (window.count == 0 || window.size == 0) return emitOpError("needs a window that is not empty");
  if (!isLayoutWithin({window.count, window.size}, {window.stride, window.dilation}, 0,
                      window.extent)) {
    return emitOpError() << window.count << " windows of " << window.size
                         << " do not fit an extent of " << window.extent;
  }
  return verifyType(*this, "result", getResult(), getLayout().shape(),
                    getElementTypeOrSelf(getInput()));
}

Layout UnfoldOp::getLayout() {
  Window window = windowOf(*this);
  int64_t axis = getAxis();
  Layout input = Layout::dense(shapeOf(getInput()));
  int64_t step = input.strides()[axis];
  Shape shape = withExtent(input.shape(), axis, window.count);
  Shape strides = withExtent(input.strides(), axis, step * window.stride);
  shape.insert(shape.begin() + axis + 1, window.size);
  strides.insert(strides.begin() + axis + 1, step * window.dilation);
  return {shape, strides};
}

Tensors UnfoldOp::evaluate(Operands operands, const EvaluationContext&) {
  return single(operands[0].read(getLayout()));
}

Values UnfoldOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  auto [dy] = widenedExprs(builder, gradients[0]);
  return {castLike(addWindows(dy, getAxis(), windowOf(*this)), getInput())};
}

}  // namespace stepc::train
