#include "passes/fusion/drafting.h"

#include <optional>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/shape_ops.h"
#include "mlir/IR/Matchers.h"

namespace stepc {

using namespace mlir;

namespace {

/// Where each element of an op's result finds its operand's, under broadcasting.
Layout broadcastLayout(Value operand, Value result) {
  return Layout::dense(shapeOf(operand)).broadcastTo(shapeOf(result));
}

/// The rows of the op's iteration space, without its unit axes.
Layout rowsOf(Operation* root) {
  auto reducing = dyn_cast<train::Reducing>(root);
  bool coversInput = reducing || isa<train::AmaxOp>(root);
  ArrayRef<int64_t> shape = shapeOf(coversInput ? root->getOperand(0) : root->getResult(0));
  Shape space;
  Shape rowShape;
  for (auto [axis, extent] : llvm::enumerate(shape)) {
    if (extent == 1) continue;
    space.push_back(extent);
    rowShape.push_back(reducing && llvm::is_contained(reducing.getAxes(), axis) ? 1 : extent);
  }
  return Layout::dense(rowShape).broadcastTo(space);
}

/// One attempt at a draft, over a fixed iteration space. Each value is reached with a layout, which
/// says which of its elements is wanted at each point.
class Drafter {
 public:
  Drafter(Operation* root, const Layout& rows, const Recipes& inlined)
      : draft_(rows), builder_(root->getContext()), inlined_(inlined) {
    builder_.setInsertionPointToEnd(&draft_.body());
    Value result = root->getResult(0);
    if (auto amax = dyn_cast<train::AmaxOp>(root)) {
      addPeak(amax);
      return;
    }
    auto reducing = dyn_cast<train::Reducing>(root);
    Value scalar = reducing ? fold(reducing) : compute(root, rows);
    draft_.addOutput({result, rows, scalar});
  }

  /// A split of the space that would let another attempt look further.
  std::optional<AxisSplit> wantedSplit() const { return wantedSplit_; }
  KernelDraft take() { return std::move(draft_); }

 private:
  std::optional<Layout> through(const Layout& outer, const Layout& inner) {
    std::optional<Layout> composed = outer.through(inner);
    if (!composed && !wantedSplit_) wantedSplit_ = outer.splitNeededThrough(inner);
    return composed;
  }

  Value element(Value tensor, Layout at) {
    while (auto view = tensor.getDefiningOp<train::Viewing>()) {
      std::optional<Layout> inSource = through(at, view.getLayout());
      if (!inSource) break;
      tensor = view->getOperand(0);
      at = std::move(*inSource);
    }
    for (auto& [layout, scalar] : known_[tensor]) {
      if (layout == at) return scalar;
    }
    Value scalar = computeOrLoad(tensor, at);
    known_[tensor].emplace_back(std::move(at), scalar);
    return scalar;
  }

  Value computeOrLoad(Value tensor, const Layout& at) {
    SplatElementsAttr splat;
    if (matchPattern(tensor, m_Constant(&splat))) {
      return builder_.create<train::ConstantOp>(tensor.getLoc(), splat.getElementType(),
                                                splat.getSplatValue<TypedAttr>());
    }
    if (inlined_.contains(tensor) || tensor.getDefiningOp<train::IotaOp>()) {
      if (Value scalar = compute(tensor.getDefiningOp(), at)) return scalar;
    }
    return draft_.argumentFor({tensor, at}, getElementTypeOrSelf(tensor), tensor.getLoc());
  }

  /// Null if no index map reaches an operand. That cannot happen over the op's own points.
  Value compute(Operation* op, const Layout& at) {
    if (isa<train::IotaOp>(op)) {
      return draft_.argumentFor({nullptr, at}, builder_.getI64Type(), op->getLoc());
    }
    if (auto gather = dyn_cast<train::GatherOp>(op)) return lookUp(gather, at);
    SmallVector<Layout, 3> layouts;
    for (Value operand : op->getOperands()) {
      std::optional<Layout> layout = through(at, broadcastLayout(operand, op->getResult(0)));
      if (!layout) return nullptr;
      layouts.push_back(std::move(*layout));
    }
    SmallVector<Value> scalars;
    for (auto [operand, layout] : llvm::zip(op->getOperands(), layouts)) {
      scalars.push_back(element(operand, layout));
    }
    Operation* scalarOp = builder_.clone(*op);
    scalarOp->setOperands(scalars);
    scalarOp->getResult(0).setType(getElementTypeOrSelf(op->getResult(0)));
    return scalarOp->getResult(0);
  }

  Value lookUp(train::GatherOp gather, const Layout& at) {
    int64_t axis = gather.getAxis();
    Layout input = Layout::dense(shapeOf(gather.getInput()));
    std::optional<Layout> tables =
        through(at, input.sliced(axis, 0, 1).broadcastTo(shapeOf(gather)));
    std::optional<Layout> indices = through(at, broadcastLayout(gather.getIndices(), gather));
    if (!tables || !indices) return nullptr;

    Location location = gather.getLoc();
    Value index = element(gather.getIndices(), *indices);
    if (!index.getType().isInteger(64)) {
      index = builder_.create<train::CastOp>(location, builder_.getI64Type(), index);
    }
    Type type = gather.getType().getElementType();
    Value table = draft_.argumentFor(
        {gather.getInput(), *tables, input.strides()[axis]},
        train::TableType::get(builder_.getContext(), input.shape()[axis], type), location);
    return builder_.create<train::LookupOp>(location, type, table, index);
  }

  Value fold(train::Reducing op) {
    Value scalar = element(op.getInput(), draft_.points());
    // With rows of one point there must be no fold: a merge could make the rows longer.
    if (!draft_.reduces()) return scalar;
    return builder_.create<train::FoldOp>(op.getLoc(), scalar.getType(), op.getReduction(), scalar);
  }

  void addPeak(train::AmaxOp op) {
    Type f32 = builder_.getF32Type();
    Value scalar = element(op.getInput(), draft_.points());
    if (scalar.getType() != f32) scalar = builder_.create<train::CastOp>(op.getLoc(), f32, scalar);
    Layout everywhere = Layout::dense({}).broadcastTo(draft_.rows().shape());
    Value initial = draft_.argumentFor(
        {.tensor = op.getInitial(), .layout = everywhere, .raisedInto = op}, f32, op.getLoc());
    draft_.addOutput(
        {op, everywhere, builder_.create<train::PeakOp>(op.getLoc(), f32, scalar, initial)});
  }

  KernelDraft draft_;
  OpBuilder builder_;
  const Recipes& inlined_;
  DenseMap<Value, SmallVector<std::pair<Layout, Value>, 1>> known_;
  std::optional<AxisSplit> wantedSplit_;
};

}  // namespace

KernelDraft draftKernel(Operation* root, const Recipes& inlined) {
  for (Layout rows = rowsOf(root);;) {
    Drafter drafter(root, rows, inlined);
    // One axis is kept free for a table's.
    if (!drafter.wantedSplit() || rows.rank() + 1 >= kMaxRank) return drafter.take();
    rows = rows.split(*drafter.wantedSplit());
  }
}

}  // namespace stepc
