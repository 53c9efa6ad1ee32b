#include "dialects/train/kernel_ops.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/syntax.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::train {

using namespace mlir;

namespace {

ParseResult parseMappedInputs(OpAsmParser& parser,
                              SmallVectorImpl<OpAsmParser::UnresolvedOperand>& inputs,
                              ArrayAttr& maps) {
  SmallVector<Attribute> parsed;
  auto parseInput = [&]() -> ParseResult {
    IndexMapAttr map;
    if (parser.parseOperand(inputs.emplace_back()) || parseIndexMap(parser, map)) return failure();
    parsed.push_back(map);
    return success();
  };
  if (parser.parseCommaSeparatedList(AsmParser::Delimiter::Paren, parseInput)) return failure();
  maps = parser.getBuilder().getArrayAttr(parsed);
  return success();
}

void printMappedInputs(OpAsmPrinter& printer, Operation* op, OperandRange inputs, ArrayAttr maps) {
  printer << '(';
  llvm::interleaveComma(llvm::seq(inputs.size()), printer, [&](size_t i) {
    printer << inputs[i];
    printIndexMap(printer, op, llvm::cast<IndexMapAttr>(maps[i]));
  });
  printer << ')';
}

}  // namespace
}  // namespace stepc::train

#define GET_OP_CLASSES
#include "dialects/train/kernel_ops.cc.inc"

namespace stepc::train {

void registerKernelOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/kernel_ops.cc.inc"
      >();
}

namespace {

constexpr int64_t kMaxPosition = std::numeric_limits<int64_t>::max();

LogicalResult verifyInKernel(Operation* op) {
  return isInKernel(op) ? success() : op->emitOpError("must be in a kernel");
}

/// The type of the elements that an argument of a kernel's body reads.
Type elementTypeOf(BlockArgument argument) {
  auto table = dyn_cast<TableType>(argument.getType());
  return table ? table.getElementType() : argument.getType();
}

LogicalResult verifyArgument(Operation* owner, BlockArgument argument, int64_t points) {
  if (!isElementType(elementTypeOf(argument))) {
    return owner->emitOpError() << "argument " << argument.getArgNumber()
                                << " must be a scalar or a table, not " << argument.getType();
  }
  auto table = dyn_cast<TableType>(argument.getType());
  if (!table) return success();
  int64_t least = std::min<int64_t>(points, 1);
  int64_t most = std::min(kMaxElements, kMaxPosition / std::max<int64_t>(points, 1));
  if (table.getExtent() >= least && table.getExtent() <= most) return success();
  return owner->emitOpError() << "argument " << argument.getArgNumber() << " cannot be a table of "
                              << table.getExtent() << " elements";
}

LogicalResult verifyBodyOp(Operation* op, const KernelView& kernel) {
  ArrayRef<int64_t> space = kernel.space;
  if (!isa<Pointwise, ConstantOp, PositionOp, LookupOp, FoldOp, NextOp, PeakOp, YieldOp>(op)) {
    return op->emitOpError("cannot be in a kernel");
  }
  if (isa<NextOp>(op) && kernel.reduced.size() != 1) {
    return op->emitOpError("needs a kernel with one reduced axis");
  }
  if (isa<PeakOp>(op) && !kernel.reduced.empty()) {
    return op->emitOpError("needs a kernel without reduced axes");
  }
  if (auto position = dyn_cast<PositionOp>(op)) {
    IndexMapAttr map = position.getMap();
    if (!isLayoutWithin(space, map.getStrides(), map.getOffset(), kMaxPosition)) {
      return op->emitOpError() << map << " does not fit the space [" << space << "]";
    }
  }
  if (isa<YieldOp>(op) && !llvm::all_of(op->getOperandTypes(), isElementType)) {
    return op->emitOpError() << "must give scalars, not " << op->getOperandTypes();
  }
  return success();
}

HostTensor evaluatePosition(PositionOp op, ArrayRef<int64_t> space) {
  HostTensor result(space, op.getType());
  IndexMapAttr map = op.getMap();
  for (int64_t point : llvm::seq(result.size())) {
    int64_t position = map.getOffset();
    int64_t rest = point;
    for (size_t axis = space.size(); axis-- > 0; rest /= space[axis]) {
      position += rest % space[axis] * map.getStrides()[axis];
    }
    result.setInteger(point, position);
  }
  return result;
}

HostTensor evaluateLookup(const HostTensor& table, const HostTensor& index,
                          ArrayRef<int64_t> space) {
  // The table may be far too large to spell out at every point, so only its positions are.
  ArrayRef<int64_t> shape = table.shape().drop_front();
  HostTensor starts(shape, index.elementType());
  for (int64_t i : llvm::seq(starts.size())) starts.setInteger(i, i);
  int64_t stride = starts.size();
  starts = broadcastTo(starts, space);
  HostTensor indices = broadcastTo(index, space);
  HostTensor result(space, table.elementType());
  for (int64_t point : llvm::seq(result.size())) {
    int64_t clamped = std::clamp<int64_t>(indices.integer(point), 0, table.shape().front() - 1);
    result.copyElement(point, table, clamped * stride + starts.integer(point));
  }
  return result;
}

HostTensor evaluateNext(const HostTensor& input, int64_t axis) {
  HostTensor result = input;
  Lines lines(input.shape(), axis);
  for (int64_t line : llvm::seq(lines.count())) {
    for (int64_t i = 1; i < lines.extent; ++i) {
      result.copyElement(lines.at(line, i - 1), input, lines.at(line, i));
    }
  }
  return result;
}

HostTensor raiseToAmax(HostTensor initial, const HostTensor& input) {
  double amax = initial.real(0);
  for (int64_t i : llvm::seq(input.size())) {
    amax = std::max(amax, std::isnan(input.real(i)) ? 0 : std::abs(input.real(i)));
  }
  initial.setReal(0, amax);
  return initial;
}

/// The value of an op of a kernel's body, in a shape that broadcasts to the space.
HostTensor evaluateBodyOp(Operation* op, Operands operands, const KernelView& kernel,
                          const EvaluationContext& context) {
  if (auto position = dyn_cast<PositionOp>(op)) return evaluatePosition(position, kernel.space);
  if (isa<LookupOp>(op)) return evaluateLookup(operands[0], operands[1], kernel.space);
  if (isa<NextOp>(op)) {
    return evaluateNext(broadcastTo(operands[0], kernel.space), kernel.reduced.front());
  }
  if (isa<PeakOp>(op)) return raiseToAmax(operands[1].read(Layout::dense({})), operands[0]);
  if (auto fold = dyn_cast<FoldOp>(op)) {
    return reduceElements(fold.getReduction(), broadcastTo(operands[0], kernel.space),
                          kernel.reduced);
  }
  return std::move(llvm::cast<Evaluable>(op).evaluate(operands, context).front());
}

}  // namespace

Shape KernelView::rowShape() const { return withUnitAxes(space, reduced); }

Shape KernelView::argumentShape(unsigned argument) const {
  Shape shape(space);
  if (auto table = dyn_cast<TableType>(body->getArgument(argument).getType())) {
    shape.insert(shape.begin(), table.getExtent());
  }
  return shape;
}

std::optional<unsigned> KernelView::initialOf(unsigned result) const {
  auto peak = body->back().getOperand(result).getDefiningOp<PeakOp>();
  if (!peak) return std::nullopt;
  return llvm::cast<BlockArgument>(peak.getInitial()).getArgNumber();
}

DenseSet<Value> KernelView::valuesVaryingInRow(ArrayRef<Layout> inputs) const {
  auto movesInRow = [&](ArrayRef<int64_t> strides) {
    strides = strides.take_back(space.size());
    return llvm::any_of(reduced, [&](int64_t axis) { return space[axis] > 1 && strides[axis]; });
  };
  DenseSet<Value> varying;
  for (auto [argument, layout] : llvm::zip_equal(body->getArguments(), inputs)) {
    if (movesInRow(layout.strides())) varying.insert(argument);
  }
  for (Operation& op : body->without_terminator()) {
    if (isa<FoldOp>(op)) continue;
    auto position = dyn_cast<PositionOp>(op);
    if ((position && movesInRow(position.getMap().getStrides())) ||
        llvm::any_of(op.getOperands(), [&](Value value) { return varying.contains(value); })) {
      varying.insert(op.getResult(0));
    }
  }
  return varying;
}

LogicalResult KernelView::verify(Operation* owner) const {
  if (!isWithinLimits(space)) {
    return owner->emitOpError() << "space [" << space << "] must have at most 16 dimensions and "
                                << "2^40 points, and no negative extent";
  }
  if (failed(verifyAxes(owner, reduced, space.size()))) return failure();
  if (elementCount(space) == 0 && elementCount(rowShape()) != 0) {
    return owner->emitOpError() << "has rows without points in its space [" << space << "]";
  }
  if (elementCount(space) == 0 && !body->getOps<PeakOp>().empty()) {
    return owner->emitOpError() << "has a peak, but no points in its space [" << space << "]";
  }
  for (BlockArgument argument : body->getArguments()) {
    if (failed(verifyArgument(owner, argument, elementCount(space)))) return failure();
  }
  for (Operation& op : *body) {
    if (failed(verifyBodyOp(&op, *this))) return failure();
  }
  if (body->empty() || !isa<YieldOp>(body->back())) {
    return owner->emitOpError("must end with train.yield");
  }
  return success();
}

LogicalResult KernelView::verifyUse(Operation* user, ValueRange inputs,
                                    ArrayRef<Layout> inputLayouts, ValueRange outputs) const {
  ValueRange yielded = body->back().getOperands();
  if (inputs.size() != body->getNumArguments() || outputs.size() != yielded.size()) {
    return user->emitOpError() << "has " << inputs.size() << " inputs and " << outputs.size()
                               << " outputs, but the body has " << body->getNumArguments()
                               << " and " << yielded.size();
  }
  for (auto [i, input, argument] : llvm::enumerate(inputs, body->getArguments())) {
    if (getElementTypeOrSelf(input) == elementTypeOf(argument)) continue;
    return user->emitOpError() << "input " << i << " is " << input.getType()
                               << ", but the body takes " << argument.getType();
  }
  DenseSet<Value> varying = valuesVaryingInRow(inputLayouts);
  for (auto [i, output, value] : llvm::enumerate(outputs, yielded)) {
    if (getElementTypeOrSelf(output) != value.getType()) {
      return user->emitOpError() << "output " << i << " is " << output.getType()
                                 << ", but the body gives " << value.getType();
    }
    if (std::optional<unsigned> initial = initialOf(i)) {
      const Layout& layout = inputLayouts[*initial];
      if (elementCount(output) == 1 && layout.end() == layout.offset() + 1) continue;
      return user->emitOpError() << "output " << i << " is a peak, so it and input " << *initial
                                 << " must have one element";
    }
    if (elementCount(output) == elementCount(space)) continue;
    if (elementCount(output) != elementCount(rowShape())) {
      return user->emitOpError() << "output " << i << " has " << elementCount(output)
                                 << " elements, for " << elementCount(space) << " points in "
                                 << elementCount(rowShape()) << " rows";
    }
    if (varying.contains(value)) {
      return user->emitOpError() << "output " << i
                                 << " has one element for each row, but varies within a row";
    }
  }
  return success();
}

Tensors evaluateKernel(const KernelView& kernel, Operands inputs,
                       const EvaluationContext& context) {
  DenseMap<Value, HostTensor> values;
  for (auto [argument, input] : llvm::zip_equal(kernel.body->getArguments(), inputs)) {
    values[argument] = input;
  }
  for (Operation& op : kernel.body->without_terminator()) {
    Tensors operands;
    for (Value operand : op.getOperands()) operands.push_back(values.at(operand));
    values[op.getResult(0)] = evaluateBodyOp(&op, operands, kernel, context);
  }
  Tensors results;
  for (Value value : kernel.body->back().getOperands()) {
    results.push_back(broadcastTo(values.at(value), kernel.space));
  }
  return results;
}

// train.amax

OpFoldResult AmaxOp::fold(FoldAdaptor) {
  if (elementCount(getInput()) != 0) return {};
  return getInitial() ? OpFoldResult(getInitial()) : zerosLike(getResult()).toElements();
}

Tensors AmaxOp::evaluate(Operands operands, const EvaluationContext&) {
  return single(raiseToAmax(getInitial() ? operands[1] : zerosLike(getResult()), operands[0]));
}

// train.kernel

SmallVector<Layout> inputLayouts(KernelOp op) {
  SmallVector<Layout> layouts;
  for (auto [i, map] : llvm::enumerate(op.getMaps().getAsRange<IndexMapAttr>())) {
    layouts.emplace_back(viewOf(op).argumentShape(i), map.getStrides(), map.getOffset());
  }
  return layouts;
}

LogicalResult KernelOp::verifyRegions() {
  KernelView kernel = viewOf(*this);
  if (failed(kernel.verify(*this))) return failure();
  size_t count = getInputs().size();
  if (getMaps().size() != count || getBody()->getNumArguments() != count) {
    return emitOpError() << "has " << count << " inputs, but " << getMaps().size()
                         << " index maps and " << getBody()->getNumArguments() << " arguments";
  }
  for (auto [i, input, map] : llvm::enumerate(getInputs(), getMaps().getAsRange<IndexMapAttr>())) {
    Shape shape = kernel.argumentShape(i);
    if (isLayoutWithin(shape, map.getStrides(), map.getOffset(), elementCount(input))) continue;
    return emitOpError() << map << " does not map [" << shape << "] into input " << i << ", "
                         << input.getType();
  }
  return kernel.verifyUse(*this, getInputs(), inputLayouts(*this), getOutputs());
}

Tensors KernelOp::evaluate(Operands operands, const EvaluationContext& context) {
  KernelView kernel = viewOf(*this);
  Tensors inputs;
  for (auto [operand, layout] : llvm::zip_equal(operands, inputLayouts(*this))) {
    inputs.push_back(operand.readOnce(layout));
  }
  Tensors results = evaluateKernel(kernel, inputs, context);
  Layout rows(kernel.rowShape(), Layout::dense(kernel.space).strides());
  for (auto [result, output] : llvm::zip_equal(results, getOutputs())) {
    if (result.size() != elementCount(output)) result = result.read(rows);
    result = result.read(Layout::dense(shapeOf(output)));
  }
  return results;
}

// The ops of a kernel's body

LogicalResult PositionOp::verify() { return verifyInKernel(*this); }

LogicalResult LookupOp::verify() { return verifyInKernel(*this); }

LogicalResult FoldOp::verify() {
  bool orders = getReduction() == Reduction::Max || getReduction() == Reduction::Min;
  if (getType().isInteger(1) && !orders) {
    return emitOpError() << "cannot take the " << stringifyReduction(getReduction())
                         << " of booleans";
  }
  return verifyInKernel(*this);
}

LogicalResult NextOp::verify() {
  if (!isa<BlockArgument>(getInput())) return emitOpError("takes an argument of its kernel");
  return verifyInKernel(*this);
}

LogicalResult PeakOp::verify() {
  if (failed(verifyInKernel(*this))) return failure();
  if (!isa<BlockArgument>(getInitial()) || !getInitial().hasOneUse()) {
    return emitOpError("must start from an argument that nothing else uses");
  }
  OpOperand* use = getResult().hasOneUse() ? &*getResult().use_begin() : nullptr;
  auto isPeak = [](Value value) { return value.getDefiningOp<PeakOp>() != nullptr; };
  if (use && isa<YieldOp>(use->getOwner()) &&
      llvm::all_of(use->getOwner()->getOperands().drop_front(use->getOperandNumber()), isPeak)) {
    return success();
  }
  return emitOpError("must be used once, among the kernel's last results");
}

LogicalResult YieldOp::verify() {
  if (isInKernel(*this) || isa_and_present<MicroBatchesOp>((*this)->getParentOp())) {
    return success();
  }
  return emitOpError("must be in a kernel or a loop over micro-batches");
}

}  // namespace stepc::train
