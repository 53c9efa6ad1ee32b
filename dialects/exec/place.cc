#include "dialects/exec/place.h"

namespace stepc::exec {

using namespace mlir;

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

Value buildView(OpBuilder& builder, Location location, const Place& place) {
  const Layout& layout = place.layout;
  if (layout == Layout::dense(shapeOf(place.buffer))) return place.buffer;
  return builder.create<ViewOp>(
      location, ViewType::get(layout.shape(), getElementTypeOrSelf(place.buffer)), place.buffer,
      train::IndexMapAttr::get(builder.getContext(), layout.strides(), layout.offset()));
}

bool isInArena(Value buffer) {
  return isa_and_present<AllocOp, CoalesceTensorOp>(buffer.getDefiningOp());
}

std::optional<int64_t> arenaOffset(Value buffer) {
  if (auto alloc = buffer.getDefiningOp<AllocOp>()) return alloc.getOffset();
  if (auto bucket = buffer.getDefiningOp<CoalesceTensorOp>()) return bucket.getOffset();
  return std::nullopt;
}

bool isWritable(Value buffer) {
  if (auto piece = buffer.getDefiningOp<MicroBatchOp>()) {
    return isWritable(placeOf(piece.getSource()).buffer);
  }
  return isInArena(buffer) || isa_and_present<StateOp, ResultOp>(buffer.getDefiningOp());
}

}  // namespace stepc::exec
