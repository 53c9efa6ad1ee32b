#include "passes/execution/fills.h"

#include <utility>

#include "llvm/ADT/DenseSet.h"
#include "passes/execution/commands.h"
#include "passes/support/ordering.h"

namespace stepc {

using namespace mlir;

namespace {

struct Fill {
  exec::CopyOp op;
  Layout layout;
};

/// The constant that a command fills a dense view with, if that is what it does.
exec::ConstantOp fillValueOf(Operation* op) {
  auto copy = dyn_cast<exec::CopyOp>(op);
  if (!copy || !exec::placeOf(copy.getDestination()).layout.isDense()) return nullptr;
  auto constant = exec::placeOf(copy.getSource()).buffer.getDefiningOp<exec::ConstantOp>();
  return constant && elementCount(constant) == 1 ? constant : nullptr;
}

void mergeNeighbours(ArrayRef<Fill> fills) {
  exec::CopyOp first = llvm::min_element(fills, [](const Fill& a, const Fill& b) {
                         return a.op->isBeforeInBlock(b.op);
                       })->op;
  int64_t start = fills.front().layout.offset();
  Shape shape = {fills.back().layout.end() - start};
  OpBuilder builder(first);
  auto widen = [&](OpOperand& operand, const Layout& layout) {
    operand.set(
        exec::buildView(builder, first.getLoc(), {exec::placeOf(operand.get()).buffer, layout}));
  };
  widen(first.getSourceMutable(), Layout::dense({}).broadcastTo(shape));
  widen(first.getDestinationMutable(), Layout::dense(shape, start));
  for (const Fill& fill : fills) {
    if (fill.op != first) fill.op->erase();
  }
}

bool fillsAnyBufferTwice(Block& block) {
  DenseSet<Value> filled;
  return llvm::any_of(block.getOps<exec::CopyOp>(), [&](exec::CopyOp copy) {
    return fillValueOf(copy) && !filled.insert(exec::bufferOf(copy.getDestination())).second;
  });
}

}  // namespace

void mergeFills(Block& block) {
  if (!fillsAnyBufferTwice(block)) return;
  llvm::MapVector<std::pair<Value, Attribute>, SmallVector<Fill>> byBufferAndValue;
  for (const Command& command : commandsOf(block)) {
    exec::ConstantOp constant = fillValueOf(command.op);
    if (!constant || !command.earlier.empty()) continue;
    auto copy = cast<exec::CopyOp>(command.op);
    exec::Place place = exec::placeOf(copy.getDestination());
    byBufferAndValue[{place.buffer, constant.getValue()}].push_back({copy, place.layout});
  }
  for (SmallVector<Fill>& all : llvm::make_second_range(byBufferAndValue)) {
    llvm::sort(all,
               [](const Fill& a, const Fill& b) { return a.layout.offset() < b.layout.offset(); });
    for (ArrayRef<Fill> rest = all; !rest.empty();) {
      size_t count = 1;
      while (count < rest.size() && rest[count].layout.offset() == rest[count - 1].layout.end())
        ++count;
      if (count > 1) mergeNeighbours(rest.take_front(count));
      rest = rest.drop_front(count);
    }
  }
  eraseDeadOps(block);
}

}  // namespace stepc
