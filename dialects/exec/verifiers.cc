// What makes each exec op well formed. `verify-schedule` checks how they fit together in time.

#include "dialects/exec/access.h"
#include "dialects/exec/ops.h"
#include "dialects/exec/verification.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/product_ops.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/DenseMap.h"

namespace stepc::exec {

using namespace mlir;

namespace {

constexpr int64_t kMaxArenaBytes = int64_t{1} << 48;

LogicalResult verifyArenaBytes(Operation* op, std::optional<int64_t> bytes) {
  if (!bytes || (*bytes >= 0 && *bytes <= kMaxArenaBytes)) return success();
  return op->emitOpError() << *bytes << " bytes is outside any arena";
}

LogicalResult verifyProductTypes(MatmulOp op) {
  Type lhs = getElementTypeOrSelf(op.getLhs());
  Type out = getElementTypeOrSelf(op.getOut());
  if (op.getBias() && failed(verifyOneElementType(op, {op.getOut(), op.getBias()}))) {
    return failure();
  }
  if (op.getLhsScale() || op.getRhsScale()) {
    if (!op.getLhsScale() || !op.getRhsScale() || !isFp8(lhs) ||
        !isFp8(getElementTypeOrSelf(op.getRhs())) || shapeOf(op.getOut()).size() != 2) {
      return op.emitOpError("takes scales only for a pair of FP8 matrices, without a batch");
    }
    if (op.getBias() && out.isF32()) return op.emitOpError("takes no f32 bias with FP8 matrices");
    return train::verifyFp8Product(op, op.getLhs(), op.getRhs(), op.getOut());
  }
  if (!train::isProductType(lhs)) {
    return op.emitOpError() << "multiplies f32, f16, bf16, or FP8 with scales, not " << lhs;
  }
  return success(succeeded(verifyOneElementType(op, {op.getLhs(), op.getRhs()})) &&
                 (out.isF32() || succeeded(verifyOneElementType(op, {op.getLhs(), op.getOut()}))));
}

LogicalResult verifyEpilogue(MatmulOp op) {
  std::optional<train::Activation> activation = op.getActivation();
  if (!activation) {
    return op.getPreActivation() ? op.emitOpError("has no activation whose argument it could keep")
                                 : success();
  }
  if (op.getLhsScale() || op.getAccumulate() || shapeOf(op.getOut()).size() != 2) {
    return op.emitOpError("takes an activation only without scales, a batch or `accumulate`");
  }
  return train::verifyPreActivation(op, *activation, op.getPreActivation());
}

LogicalResult verifyI64Scalar(Operation* op, Value view) {
  if (shapeOf(view).empty() && getElementTypeOrSelf(view).isInteger(64)) return success();
  return op->emitOpError() << "needs a single i64, not " << view.getType();
}

LogicalResult verifyCommands(Block& block) {
  for (Operation& op : block) {
    if (!isa_and_present<ExecDialect>(op.getDialect())) {
      return op.emitOpError("cannot be in an exec.program");
    }
  }
  return success();
}

/// Two names for one piece of the caller's memory would hide an overlap.
template <typename Op>
FailureOr<size_t> countDistinct(ProgramOp program, function_ref<Attribute(Op)> nameOf) {
  DenseMap<Attribute, Op> seen;
  for (Op op : program.getOps<Op>()) {
    auto [first, isNew] = seen.try_emplace(nameOf(op), op);
    if (isNew) continue;
    InFlightDiagnostic error = op.emitOpError() << "names " << first->first << " again";
    error.attachNote(first->second.getLoc()) << "first named here";
    return error;
  }
  return seen.size();
}

/// The peak is raised while other points still read, so no other input may hold it.
LogicalResult verifyRaisedInPlace(LaunchOp launch, Value peak, unsigned initial) {
  if (shapeOf(peak).size() != shapeOf(launch.getInputs()[initial]).size()) {
    return launch.emitOpError("must give a peak the rank of its space");
  }
  for (auto [index, input] : llvm::enumerate(launch.getInputs())) {
    if (placeOf(input).mayOverlap(placeOf(peak)) == (index == initial)) continue;
    return launch.emitOpError() << "must write a peak to input " << initial << ", and to no other";
  }
  return success();
}

LogicalResult verifyHalves(MicroBatchesOp loop) {
  auto turns = llvm::to_vector(loop.getOps<TurnOp>());
  if (turns.empty()) {
    return loop.getAhead() ? loop.emitOpError("cannot run ahead without a turn") : success();
  }
  if (turns.size() > 1) {
    InFlightDiagnostic error = turns[1].emitOpError("is its loop's second");
    error.attachNote(turns[0].getLoc()) << "the first is here";
    return error;
  }
  if (loop.getSlotCount() < 1 || loop.getSlotCount() > loop.getCount()) {
    return loop.emitOpError() << "can run 1 to " << loop.getCount() << " micro-batches ahead, not "
                              << loop.getSlotCount();
  }
  auto buckets = loop.getOps<CoalesceTensorOp>();
  return buckets.empty() ? success()
                         : (*buckets.begin()).emitOpError("cannot be in a loop with a turn");
}

}  // namespace

// The commands' verifiers follow views to their buffers, and run before MLIR checks dominance.
LogicalResult ProgramOp::verify() {
  DenseSet<Operation*> earlier;
  WalkResult walked = getRegion().walk<WalkOrder::PreOrder>([&](Operation* op) -> WalkResult {
    for (OpOperand& operand : op->getOpOperands()) {
      Operation* definition = operand.get().getDefiningOp();
      if (!definition || earlier.contains(definition)) continue;
      return op->emitOpError() << "uses operand " << operand.getOperandNumber()
                               << " before it is defined";
    }
    earlier.insert(op);
    return success();
  });
  return failure(walked.wasInterrupted());
}

LogicalResult ProgramOp::verifyRegions() {
  if (failed(train::verifyInputNames(*this, getInputNames(), *getBody())) ||
      failed(train::verifyStage(*this, getStage())) ||
      failed(verifyArenaBytes(*this, getArenaBytes())) || failed(verifyCommands(*getBody())) ||
      failed(countDistinct<StateOp>(*this, [](StateOp op) { return op.getStateAttr(); }))) {
    return failure();
  }
  for (Type type : getBody()->getArgumentTypes()) {
    if (!isa<ViewType>(type)) return emitOpError() << "takes views, not " << type;
  }
  FailureOr<size_t> results =
      countDistinct<ResultOp>(*this, [](ResultOp op) { return op.getIndexAttr(); });
  if (failed(results)) return failure();
  for (ResultOp result : getOps<ResultOp>()) {
    if (static_cast<size_t>(result.getIndex()) < *results) continue;
    return result.emitOpError() << "is number " << result.getIndex() << " of " << *results;
  }
  return success();
}

LogicalResult MicroBatchesOp::verify() {
  if (getCount() < 1 || getCount() > train::kMaxMicroBatches) {
    return emitOpError() << "needs 1 to " << train::kMaxMicroBatches << " micro-batches, not "
                         << getCount();
  }
  for (Operation& op : *getBody()) {
    if (isa<Transfer, ReportFaultOp>(op) && !isa<Message>(op)) {
      return op.emitOpError("cannot be in a loop over micro-batches");
    }
  }
  return success(succeeded(verifyHalves(*this)) && succeeded(verifyCommands(*getBody())));
}

LogicalResult MicroBatchOp::verify() {
  int64_t count = getParentOp().getCount();
  if (elementCount(getBuffer()) * count > elementCount(getSource())) {
    return emitOpError() << getSource().getType() << " does not hold " << count << " pieces of "
                         << getType();
  }
  if (placeOf(getSource()).buffer.getParentBlock() == (*this)->getBlock()) {
    return emitOpError("must cut a buffer from outside the loop");
  }
  return success(succeeded(verifyOneElementType(*this, {getSource(), getBuffer()})) &&
                 succeeded(verifyLayouts(*this)));
}

LogicalResult GroupOp::verifyRegions() {
  if (getBody()->empty()) return emitOpError("needs a launch");
  AccessHistory history;
  for (auto [number, member] : llvm::enumerate(*getBody())) {
    if (!isa<LaunchOp>(member)) return member.emitOpError("cannot be in a group");
    SmallVector<size_t> conflicts = history.add(number, accessesOf(&member));
    if (conflicts.empty()) continue;
    InFlightDiagnostic error = member.emitOpError("depends on another launch of its group");
    error.attachNote(std::next(getBody()->begin(), conflicts.front())->getLoc()) << "it is here";
    return error;
  }
  return success();
}

LogicalResult KernelOp::verifyRegions() { return viewOf(*this).verify(*this); }

LogicalResult StateOp::verifySymbolUses(SymbolTableCollection& symbols) {
  return train::verifyStateUse(*this, getStateAttr(), cast<ShapedType>(getType()), symbols);
}

LogicalResult ConstantOp::verify() {
  ShapedType stored = getValue().getShapedType();
  if (isa<DenseIntOrFPElementsAttr>(getValue()) && stored.getShape() == getType().getShape() &&
      stored.getElementType() == getType().getElementType()) {
    return success();
  }
  return emitOpError() << "needs the dense elements of " << getType();
}

LogicalResult AxisIndexOp::verify() {
  return success(succeeded(train::verifyMeshAxis(*this, getAxis())) &&
                 succeeded(verifyI64Scalar(*this, getBuffer())));
}

LogicalResult AllocOp::verify() {
  if (failed(verifyArenaBytes(*this, getOffset()))) return failure();
  std::optional<int64_t> stride = getStride();
  if (!stride) return success();
  auto loop = dyn_cast<MicroBatchesOp>((*this)->getParentOp());
  if (!getOffset() || !loop || !loop.getAhead()) {
    return emitOpError("takes a stride only with an offset, in a loop that runs ahead");
  }
  if (*stride < byteCount(getBuffer())) {
    return emitOpError() << "has slots of " << byteCount(getBuffer()) << " bytes, which overlap "
                         << *stride << " bytes apart";
  }
  if (*stride <= kMaxArenaBytes / loop.getSlotCount()) return success();
  return emitOpError("has slots outside any arena");
}

LogicalResult CoalesceTensorOp::verify() {
  size_t slots = getOffsets().size();
  if (getSizes().size() != slots || (!getInputs().empty() && getInputs().size() != slots)) {
    return emitOpError() << "needs a size for each of its " << slots
                         << " offsets, and an input for each or for none";
  }
  int64_t end = 0;
  for (auto [slot, offset, size] : llvm::enumerate(getOffsets(), getSizes())) {
    if (offset < end || size < 0 || size > elementCount(getBuffer()) - offset) {
      return emitOpError() << "slot " << slot << " overlaps the one before, or leaves the bucket";
    }
    end = offset + size;
  }
  for (auto [input, size] : llvm::zip(getInputs(), getSizes())) {
    if (failed(verifyOneElementType(*this, {getBuffer(), input}))) return failure();
    if (elementCount(input) != size) {
      return emitOpError() << input.getType() << " does not fill a slot of " << size;
    }
  }
  return success(succeeded(verifyArenaBytes(*this, getOffset())) &&
                 succeeded(verifyLayouts(*this)));
}

LogicalResult ViewOp::verify() {
  if (!isLayoutWithin(getType().getShape(), getMap().getStrides(), getMap().getOffset(),
                      elementCount(getSource()))) {
    return emitOpError() << getMap() << " does not place " << getType() << " within "
                         << getSource().getType();
  }
  return success(succeeded(verifyOneElementType(*this, {getSource(), getResult()})) &&
                 succeeded(verifyLayouts(*this)));
}

LogicalResult LaunchOp::verify() { return verifyWritten(getOutputsMutable()); }

LogicalResult LaunchOp::verifySymbolUses(SymbolTableCollection& symbols) {
  auto definition = symbols.lookupNearestSymbolFrom<KernelOp>(*this, getKernelAttr());
  if (!definition) return emitOpError() << getKernelAttr() << " is not an exec.kernel";
  train::KernelView kernel = viewOf(definition);
  if (getInputs().size() != kernel.body->getNumArguments()) {
    return emitOpError() << getKernelAttr() << " takes " << kernel.body->getNumArguments()
                         << " inputs, not " << getInputs().size();
  }
  SmallVector<Layout> layouts;
  for (auto [index, input] : llvm::enumerate(getInputs())) {
    layouts.push_back(placeOf(input).layout);
    if (Shape needed = kernel.argumentShape(index); shapeOf(input) != ArrayRef(needed)) {
      return emitOpError() << "input " << index << " must have the shape [" << needed << "]";
    }
  }
  size_t results = kernel.body->back().getNumOperands();
  for (auto [index, output] : llvm::enumerate(getOutputs())) {
    if (std::optional<unsigned> initial =
            index < results ? kernel.initialOf(index) : std::nullopt) {
      if (failed(verifyRaisedInPlace(*this, output, *initial))) return failure();
    } else if (shapeOf(output) != kernel.space && Shape(shapeOf(output)) != kernel.rowShape()) {
      return emitOpError() << "output " << index << " must have an element for each point or row";
    }
  }
  return kernel.verifyUse(*this, getInputs(), layouts, getOutputs());
}

LogicalResult MatmulOp::verify() {
  ArrayRef<int64_t> lhs = shapeOf(getLhs());
  ArrayRef<int64_t> rhs = shapeOf(getRhs());
  ArrayRef<int64_t> out = shapeOf(getOut());
  bool fits = out.size() >= 2 && lhs.size() == out.size() && rhs.size() == out.size() &&
              lhs.drop_back() == out.drop_back() && rhs.drop_back(2) == out.drop_back(2) &&
              rhs.take_back(2) == ArrayRef<int64_t>({lhs.back(), out.back()}) &&
              (!getBias() || shapeOf(getBias()) == out.take_back());
  if (!fits) return emitOpError() << "has shapes that do not multiply: " << getOperandTypes();
  if (elementCount(getLhs()) == 0 || elementCount(getRhs()) == 0) {
    return emitOpError("cannot multiply empty matrices");
  }
  if (failed(verifyProductTypes(*this)) || failed(verifyEpilogue(*this)) ||
      failed(verifyLayouts(*this)) || failed(verifyWritten(getOutMutable()))) {
    return failure();
  }
  return getPreActivation() ? verifyWritten(getPreActivationMutable()[0]) : success();
}

LogicalResult ScatterOp::verify() {
  Shape target(shapeOf(getTarget()));
  ArrayRef<int64_t> updates = shapeOf(getUpdates());
  if (getAxis() < 0 || getAxis() >= std::ssize(target) || updates.size() != target.size()) {
    return emitOpError() << "needs a target and updates of one rank, with an axis " << getAxis();
  }
  if (target[getAxis()] == 0 && elementCount(updates) != 0) {
    return emitOpError("has no elements to update");
  }
  target[getAxis()] = updates[getAxis()];
  if (updates != ArrayRef(target) || updates != shapeOf(getIndices())) {
    return emitOpError() << "has shapes that do not fit: " << getOperandTypes();
  }
  Type index = getIndices().getType().getElementType();
  if (!index.isInteger() || index.isInteger(1)) return emitOpError() << "cannot index by " << index;
  return success(succeeded(verifyOneElementType(*this, {getTarget(), getUpdates()})) &&
                 succeeded(verifyWritten(getTargetMutable())));
}

LogicalResult CopyOp::verify() { return verifyWritten(getDestinationMutable()); }

LogicalResult ReportFaultOp::verify() { return verifyI64Scalar(*this, getCode()); }

}  // namespace stepc::exec
