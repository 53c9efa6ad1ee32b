#include "dialects/train/shape_ops.h"

#include <algorithm>
#include <utility>

#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

#define GET_OP_CLASSES
#include "dialects/train/shape_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerShapeOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/shape_ops.cc.inc"
      >();
}

namespace {

Tensors evaluateView(Viewing op, Operands operands) {
  return single(operands[0].read(op.getLayout()));
}

/// The input of a view whose type alone shows that it changes nothing.
Value foldSameType(Operation* op) {
  Value input = op->getOperand(0);
  return input.getType() == op->getResult(0).getType() ? input : Value();
}

/// `part` has the type of `whole`, but for its extent along an axis that `whole` has.
LogicalResult verifyPart(Operation* op, StringRef role, Value part, Value whole, int64_t axis) {
  if (failed(verifyRankAtLeast(op, role, part, std::ssize(shapeOf(whole))))) return failure();
  return verifyType(op, role, part, withExtent(shapeOf(whole), axis, shapeOf(part)[axis]),
                    getElementTypeOrSelf(whole));
}

LogicalResult verifySlice(Operation* op, StringRef role, Value part, Value whole, int64_t axis,
                          int64_t start, int64_t step) {
  if (failed(verifyAxes(op, axis, shapeOf(whole).size())) ||
      failed(verifyPart(op, role, part, whole, axis))) {
    return failure();
  }
  if (step < 1) return op->emitOpError() << "step must be at least 1, not " << step;
  int64_t count = shapeOf(part)[axis];
  int64_t extent = shapeOf(whole)[axis];
  if (isLayoutWithin(count, step, start, extent)) return success();
  return op->emitOpError() << count << " positions from " << start << " on, " << step
                           << " apart, do not fit an extent of " << extent;
}

LogicalResult verifyPartition(Operation* op, ValueRange parts, Value whole, int64_t axis) {
  if (parts.empty()) return op->emitOpError("needs at least one part");
  if (failed(verifyAxes(op, axis, shapeOf(whole).size()))) return failure();
  int64_t total = 0;
  for (Value part : parts) {
    if (failed(verifyPart(op, "part", part, whole, axis))) return failure();
    total = llvm::SaturatingAdd<uint64_t>(total, shapeOf(part)[axis]);
  }
  if (total == shapeOf(whole)[axis]) return success();
  return op->emitOpError() << "has parts whose extents add up to " << total << ", not "
                           << shapeOf(whole)[axis];
}

/// Where each of the parts is in the whole.
SmallVector<Layout> partLayouts(ValueRange parts, Value whole, int64_t axis) {
  SmallVector<Layout> layouts;
  int64_t start = 0;
  for (Value part : parts) {
    layouts.push_back(Layout::dense(shapeOf(whole)).sliced(axis, start, shapeOf(part)[axis]));
    start += shapeOf(part)[axis];
  }
  return layouts;
}

/// Cuts `whole` into slices with the shapes of `parts`.
Values sliceLike(Expr whole, ValueRange parts, int64_t axis) {
  Values slices;
  int64_t start = 0;
  for (Value part : parts) {
    slices.push_back(slice(whole, axis, start, shapeOf(part)[axis]));
    start += shapeOf(part)[axis];
  }
  return slices;
}

/// Puts `step - 1` elements of padding between each two of the input's.
Expr spread(Expr input, Expr padding, int64_t axis, int64_t step) {
  auto [outer, extent, inner] = Lines(input.shape(), axis);
  if (step == 1 || extent <= 1) return input;
  Expr spaced = concat({reshape(input, {outer, extent, 1, inner}),
                        broadcast(padding, {outer, extent, step - 1, inner})},
                       2);
  spaced = reshape(spaced, withExtent(input.shape(), axis, extent * step));
  return slice(spaced, axis, 0, (extent - 1) * step + 1);
}

}  // namespace

// train.reshape

LogicalResult ReshapeOp::verify() {
  if (elementCount(getInput()) != elementCount(getResult())) {
    return emitOpError() << "cannot turn " << elementCount(getInput()) << " elements into "
                         << elementCount(getResult());
  }
  return verifySameElements(*this);
}

OpFoldResult ReshapeOp::fold(FoldAdaptor) {
  if (Value input = foldSameType(*this)) return input;
  auto inner = getInput().getDefiningOp<ReshapeOp>();
  if (!inner) return {};
  if (inner.getInput().getType() == getType()) return inner.getInput();
  getInputMutable().assign(inner.getInput());
  return getResult();
}

Layout ReshapeOp::getLayout() { return Layout::dense(shapeOf(getResult())); }

Tensors ReshapeOp::evaluate(Operands operands, const EvaluationContext&) {
  return evaluateView(*this, operands);
}

Values ReshapeOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return {reshape(Expr(builder, gradients[0]), shapeOf(getInput()))};
}

// train.broadcast

LogicalResult BroadcastOp::verify() {
  if (failed(verifySameElements(*this))) return failure();
  return verifyBroadcastsTo(*this, "input", getInput(), shapeOf(getResult()));
}

OpFoldResult BroadcastOp::fold(FoldAdaptor) { return foldSameType(*this); }

Layout BroadcastOp::getLayout() {
  return Layout::dense(shapeOf(getInput())).broadcastTo(shapeOf(getResult()));
}

Tensors BroadcastOp::evaluate(Operands operands, const EvaluationContext&) {
  return evaluateView(*this, operands);
}

Values BroadcastOp::buildGradients(ImplicitLocOpBuilder&, ValueRange gradients) {
  return {gradients[0]};
}

// train.transpose

LogicalResult TransposeOp::verify() {
  auto axes = llvm::to_vector(llvm::seq(getInput().getType().getRank()));
  ArrayRef<int64_t> permutation = getPermutation();
  if (!std::ranges::is_permutation(permutation, axes)) {
    return emitOpError() << "[" << permutation << "] is not a permutation of " << axes.size()
                         << " axes";
  }
  return verifyType(*this, "result", getResult(), getLayout().shape(),
                    getElementTypeOrSelf(getInput()));
}

OpFoldResult TransposeOp::fold(FoldAdaptor) {
  if (llvm::is_sorted(getPermutation())) return getInput();
  auto inner = getInput().getDefiningOp<TransposeOp>();
  if (!inner) return {};
  SmallVector<int64_t> composed = applyPermutation(inner.getPermutation(), getPermutation());
  if (llvm::is_sorted(composed)) return inner.getInput();
  setPermutation(composed);
  getInputMutable().assign(inner.getInput());
  return getResult();
}

Layout TransposeOp::getLayout() {
  return Layout::dense(shapeOf(getInput())).permuted(getPermutation());
}

Tensors TransposeOp::evaluate(Operands operands, const EvaluationContext&) {
  return evaluateView(*this, operands);
}

Values TransposeOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return {make<TransposeOp>(builder, shapeOf(getInput()), getElementTypeOrSelf(gradients[0]),
                            gradients[0], invertPermutationVector(getPermutation()))};
}

// train.slice

LogicalResult SliceOp::verify() {
  return verifySlice(*this, "result", getResult(), getInput(), getAxis(), getStart(), getStep());
}

OpFoldResult SliceOp::fold(FoldAdaptor) { return foldSameType(*this); }

Layout SliceOp::getLayout() {
  return Layout::dense(shapeOf(getInput()))
      .sliced(getAxis(), getStart(), shapeOf(getResult())[getAxis()], getStep());
}

Tensors SliceOp::evaluate(Operands operands, const EvaluationContext&) {
  return evaluateView(*this, operands);
}

Values SliceOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  Expr dy(builder, gradients[0]);
  int64_t extent = shapeOf(getInput())[getAxis()];
  return {pad(dy, scalarLike(dy, 0), getAxis(), getStart(), extent, getStep())};
}

// train.pad

LogicalResult PadOp::verify() {
  if (failed(verifyType(*this, "padding", getPadding(), {}, getType().getElementType()))) {
    return failure();
  }
  return verifySlice(*this, "input", getInput(), getResult(), getAxis(), getStart(), getStep());
}

Tensors PadOp::evaluate(Operands operands, const EvaluationContext&) {
  HostTensor result = broadcastTo(operands[1], shapeOf(getResult()));
  int64_t count = operands[0].shape()[getAxis()];
  result.write(Layout::dense(result.shape()).sliced(getAxis(), getStart(), count, getStep()),
               operands[0]);
  return single(std::move(result));
}

Values PadOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  Expr dy(builder, gradients[0]);
  ArrayRef<int64_t> shape = shapeOf(getInput());
  Expr inside = full(builder, shape, builder.getI1Type(), 1);
  inside =
      pad(inside, scalarLike(inside, 0), getAxis(), getStart(), dy.shape()[getAxis()], getStep());
  return {slice(dy, getAxis(), getStart(), shape[getAxis()], getStep()), select(inside, 0.0, dy)};
}

Values PadOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [input, padding] = exprs(builder, getInput(), getPadding());
  int64_t axis = getAxis();
  Expr middle = spread(input, padding, axis, getStep());
  int64_t after = shapeOf(getResult())[axis] - getStart() - middle.shape()[axis];
  return {concat({broadcast(padding, withExtent(input.shape(), axis, getStart())), middle,
                  broadcast(padding, withExtent(input.shape(), axis, after))},
                 axis)};
}

// train.concat

LogicalResult ConcatOp::verify() {
  return verifyPartition(*this, getInputs(), getResult(), getAxis());
}

OpFoldResult ConcatOp::fold(FoldAdaptor) {
  return getInputs().size() == 1 ? getInputs().front() : Value();
}

Tensors ConcatOp::evaluate(Operands operands, const EvaluationContext&) {
  HostTensor result = zerosLike(getResult());
  for (auto [part, layout] :
       llvm::zip(operands, partLayouts(getInputs(), getResult(), getAxis()))) {
    result.write(layout, part);
  }
  return single(std::move(result));
}

Values ConcatOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return sliceLike(Expr(builder, gradients[0]), getInputs(), getAxis());
}

// train.split

LogicalResult SplitOp::verify() {
  return verifyPartition(*this, getParts(), getInput(), getAxis());
}

Tensors SplitOp::evaluate(Operands operands, const EvaluationContext&) {
  Tensors parts;
  for (const Layout& layout : partLayouts(getParts(), getInput(), getAxis())) {
    parts.push_back(operands[0].read(layout));
  }
  return parts;
}

Values SplitOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  SmallVector<Expr> pieces;
  for (auto [part, gradient] : llvm::zip_equal(getParts(), gradients)) {
    pieces.push_back(gradient ? Expr(builder, gradient)
                              : full(builder, shapeOf(part), getElementTypeOrSelf(part), 0));
  }
  return {concat(pieces, getAxis())};
}

Values SplitOp::decompose(ImplicitLocOpBuilder& builder) {
  return sliceLike(Expr(builder, getInput()), getParts(), getAxis());
}

// train.reverse

LogicalResult ReverseOp::verify() {
  if (failed(verifyAxis(*this, getAxis()))) return failure();
  return verifyType(*this, "result", getResult(), shapeOf(getInput()),
                    getElementTypeOrSelf(getInput()));
}

Tensors ReverseOp::evaluate(Operands operands, const EvaluationContext&) {
  HostTensor result = zerosLike(getResult());
  Lines lines(result.shape(), getAxis());
  for (int64_t line : llvm::seq(lines.count())) {
    for (int64_t i : llvm::seq(lines.extent)) {
      result.copyElement(lines.at(line, i), operands[0], lines.at(line, lines.extent - 1 - i));
    }
  }
  return single(std::move(result));
}

Values ReverseOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return {apply<ReverseOp>(Expr(builder, gradients[0]), getAxis())};
}

Values ReverseOp::decompose(ImplicitLocOpBuilder& builder) {
  Expr x(builder, getInput());
  int64_t extent = x.shape()[getAxis()];
  Expr positions = countAlong(builder, x.rank(), getAxis(), extent);
  return {gather(x, integer(builder, extent - 1) - positions, getAxis())};
}

// train.iota

Tensors IotaOp::evaluate(Operands, const EvaluationContext&) {
  HostTensor result = zerosLike(getResult());
  for (int64_t i : llvm::seq(result.size())) result.setInteger(i, i);
  return single(std::move(result));
}

// train.stop_gradient

Tensors StopGradientOp::evaluate(Operands operands, const EvaluationContext&) {
  return single(operands[0]);
}

Values StopGradientOp::buildGradients(ImplicitLocOpBuilder&, ValueRange) { return {Value()}; }

Values StopGradientOp::decompose(ImplicitLocOpBuilder&) { return {getInput()}; }

}  // namespace stepc::train
