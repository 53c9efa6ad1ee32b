#include "dialects/exec/place.h"

#include "dialects/exec/attention_ops.h"
#include "dialects/train/product_ops.h"

namespace stepc::exec {

using namespace mlir;

namespace {

bool productAccepts(MatmulOp op, OpOperand& operand, const Layout& layout) {
  bool isRhs = &operand == &op.getRhsMutable();
  bool isOut = &operand == &op.getOutMutable();
  bool isMatrix = isRhs || isOut || &operand == &op.getLhsMutable();
  if (!isMatrix || (isOut && op.getActivation())) return layout.isDense();
  if (op.getLhsScale()) return isStoredForFp8(isRhs ? layout.permuted({1, 0}) : layout);
  return isStoredByRows(layout) || (!(isOut && op.getBias()) && isStoredByColumns(layout));
}

}  // namespace

Place placeOf(Value view) {
  auto op = view.getDefiningOp<ViewOp>();
  if (!op) return {view, Layout::dense(shapeOf(view))};
  // Every source is dense, so a chain of views only adds up offsets.
  Layout layout(shapeOf(view), op.getMap().getStrides());
  int64_t offset = 0;
  for (; op; op = view.getDefiningOp<ViewOp>()) {
    offset += op.getMap().getOffset();
    view = op.getSource();
  }
  return {view, layout.shifted(offset)};
}

Value bufferOf(Value view) {
  while (auto op = view.getDefiningOp<ViewOp>()) view = op.getSource();
  return view;
}

Value buildView(OpBuilder& builder, Location location, const Place& place) {
  const Layout& layout = place.layout;
  if (layout == Layout::dense(shapeOf(place.buffer))) return place.buffer;
  return builder.create<ViewOp>(
      location, ViewType::get(layout.shape(), getElementTypeOrSelf(place.buffer)), place.buffer,
      train::IndexMapAttr::get(builder.getContext(), layout.strides(), layout.offset()));
}

bool hasDenseRows(const Layout& layout) {
  return layout.rank() == 0 || layout.shape().back() == 1 || layout.strides().back() == 1;
}

bool isStoredByRows(const Layout& matrix) {
  ArrayRef<int64_t> shape = matrix.shape().take_back(2);
  ArrayRef<int64_t> strides = matrix.strides().take_back(2);
  return (shape[1] == 1 || strides[1] == 1) && (shape[0] == 1 || strides[0] >= shape[1]);
}

bool isStoredByColumns(const Layout& matrix) {
  Layout plane(matrix.shape().take_back(2), matrix.strides().take_back(2));
  return isStoredByRows(plane.permuted({1, 0}));
}

bool isStoredForFp8(const Layout& matrix) {
  return isStoredByRows(matrix) && matrix.offset() % train::kFp8Granule == 0 &&
         (matrix.shape()[0] == 1 || matrix.strides()[0] % train::kFp8Granule == 0);
}

bool isOneOf(const OpOperand& operand, MutableOperandRange operands) {
  return llvm::any_of(operands, [&](const OpOperand& other) { return &other == &operand; });
}

bool acceptsLayout(OpOperand& operand, const Layout& layout) {
  Operation* op = operand.getOwner();
  if (auto matmul = dyn_cast<MatmulOp>(op)) return productAccepts(matmul, operand, layout);
  if (isa<AttentionOp, AttentionGradOp>(op)) return hasDenseRows(layout);
  return layout.isDense() || !isa<ViewOp, MicroBatchOp, CoalesceTensorOp, ShardOp, Transfer>(op);
}

bool isReadInPlace(OpOperand& input, const Place& output) {
  // A table has one axis more than the space, so it never matches.
  Place read = placeOf(input.get());
  return read.buffer == output.buffer && read.layout.rank() == output.layout.rank() &&
         read.layout == output.layout.broadcastTo(read.layout.shape());
}

bool isInArena(Value buffer) {
  return isa_and_present<AllocOp, CoalesceTensorOp>(buffer.getDefiningOp());
}

std::optional<int64_t> arenaOffset(Value buffer) {
  if (auto alloc = buffer.getDefiningOp<AllocOp>()) return alloc.getOffset();
  if (auto bucket = buffer.getDefiningOp<CoalesceTensorOp>()) return bucket.getOffset();
  return std::nullopt;
}

int64_t slotStride(Value buffer) {
  auto alloc = buffer.getDefiningOp<AllocOp>();
  return alloc ? alloc.getStride().value_or(0) : 0;
}

bool isWritable(Value buffer) {
  if (auto piece = buffer.getDefiningOp<MicroBatchOp>()) {
    return isWritable(placeOf(piece.getSource()).buffer);
  }
  return isInArena(buffer) || isa_and_present<StateOp, ResultOp>(buffer.getDefiningOp());
}

}  // namespace stepc::exec
