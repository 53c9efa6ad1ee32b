#include "passes/parallel/batch_analysis.h"

#include "dialects/train/activation_ops.h"
#include "dialects/train/attention_ops.h"
#include "dialects/train/collective_ops.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/image_ops.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/layer_ops.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/random_ops.h"
#include "dialects/train/reduction_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/stage_ops.h"
#include "llvm/ADT/TypeSwitch.h"
#include "passes/parallel/shares.h"

namespace stepc {

using namespace mlir;
using Kind = BatchAnalysis::Kind;
using Role = BatchAnalysis::Role;

namespace {

ArrayRef<int64_t> reducedAxes(Operation* op) {
  if (auto mean = dyn_cast<train::ReduceMeanOp>(op)) return mean.getAxes();
  auto reducing = dyn_cast<train::Reducing>(op);
  return reducing ? reducing.getAxes() : ArrayRef<int64_t>();
}

/// The axis of the result that an axis of the operand becomes.
int64_t axisInResult(OpOperand& operand, int64_t axis, Value result) {
  Operation* op = operand.getOwner();
  int64_t growth = std::ssize(shapeOf(result)) - std::ssize(shapeOf(operand.get()));
  if (auto transpose = dyn_cast<train::TransposeOp>(op)) {
    return llvm::find(transpose.getPermutation(), axis) - transpose.getPermutation().begin();
  }
  if (isa<train::Pointwise, train::BroadcastOp, train::MatmulOp>(op)) return axis + growth;
  if (isa<train::LinearOp>(op) && operand.getOperandNumber() > 0) {
    return std::ssize(shapeOf(result)) - 1;
  }
  if (auto unfold = dyn_cast<train::UnfoldOp>(op)) return axis + (axis > unfold.getAxis());
  if (growth == 0) return axis;
  return axis - llvm::count_if(reducedAxes(op), [&](int64_t reduced) { return reduced < axis; });
}

}  // namespace

BatchAnalysis::BatchAnalysis(train::GradOp grad) : loss_(grad.getLoss()) {
  Block& block = *grad->getBlock();
  DenseSet<Value> trained(grad.getVariables().begin(), grad.getVariables().end());
  for (BlockArgument input : block.getArguments()) {
    ArrayRef<int64_t> shape = shapeOf(input);
    if (!shape.empty()) roles_[input] = {.kind = Kind::PerSample, .samples = shape[0], .axis = 0};
    roles_[input].isTrained = trained.contains(input);
  }
  for (Operation& op : block) {
    if (&op == grad || isDataAllreduce(&op)) continue;
    for (OpResult result : op.getResults()) {
      Role role = infer(result);
      role.isTrained |= trained.contains(result);
      roles_[result] = role;
      auto isPositional = [&](Value value) { return positional_.contains(value); };
      if (isa<IntegerType>(getElementTypeOrSelf(result)) &&
          (isa<train::IotaOp>(op) || llvm::any_of(op.getOperands(), isPositional))) {
        positional_.insert(result);
      }
    }
  }
}

std::optional<int64_t> BatchAnalysis::batchAxisOf(Value value) const {
  Role role = roleOf(value);
  if (role.kind != Kind::PerSample) return std::nullopt;
  if (role.axis) return role.axis;
  ArrayRef<int64_t> shape = shapeOf(value);
  std::optional<int64_t> holding;
  for (int64_t axis = 0, outer = 1; axis < std::ssize(shape); outer *= shape[axis++]) {
    if (outer == role.outer && shape[axis] == role.samples) return axis;
    if (!holding && outer * shape[axis] > role.outer) holding = axis;
  }
  return holding;
}

bool BatchAnalysis::reducesBatch(Operation* op) const {
  ArrayRef<int64_t> axes = reducedAxes(op);
  std::optional<int64_t> axis = axes.empty() ? std::nullopt : batchAxisOf(op->getOperand(0));
  return axis && llvm::is_contained(axes, *axis);
}

bool BatchAnalysis::isLinear(Operation* op) const {
  using namespace train;
  auto isShared = [&](unsigned operand) {
    return roleOf(op->getOperand(operand)).kind == Kind::Shared;
  };
  bool isFloat = isa<FloatType>(getElementTypeOrSelf(op->getResult(0)));
  if (isa<MulOp, MatmulOp, LinearOp>(op)) return isShared(0) || isShared(1);
  if (isa<DivOp>(op)) return isFloat && isShared(1);
  if (isa<SelectOp>(op)) return isShared(0);
  if (isa<CastOp>(op)) return isFloat;
  return isa<AddOp, SubOp, NegOp, Viewing, ConcatOp, SplitOp, ReduceSumOp, ReduceMeanOp,
             StopGradientOp, NextStageOp>(op);
}

/// Whether the op lets positions along that axis of the operand affect each other, or treats
/// them differently. An op that is not known here is taken to.
bool BatchAnalysis::mixesAlong(OpOperand& operand, int64_t axis) const {
  using namespace train;
  ArrayRef<int64_t> shape = shapeOf(operand.get());
  int64_t fromEnd = std::ssize(shape) - axis;
  unsigned number = operand.getOperandNumber();
  return TypeSwitch<Operation*, bool>(operand.getOwner())
      .Case<SoftmaxOp, LogSoftmaxOp, CumsumOp, TopKOp, ReverseOp>(
          [&](auto op) { return op.getAxis() == axis; })
      .Case<SliceOp, SplitOp, PadOp, ConcatOp>(
          [&](Operation* op) { return shapeOf(op->getResult(0))[axis] != shape[axis]; })
      .Case<LinearOp, LayerNormOp, RmsNormOp>(
          [&](auto) { return fromEnd == 1 && shape.size() > 1; })
      .Case([&](MatmulOp) { return number < 2 && fromEnd == (number == 0 ? 1 : 2); })
      .Case([&](AttentionOp) { return (number == 1 || number == 2) && fromEnd <= 2; })
      .Case<ConvolutionOp, TransposedConvolutionOp>([&](auto) { return number > 0 || axis > 0; })
      .Case<MaxPoolOp, MeanPoolOp>([&](auto) { return axis > 1; })
      .Case([&](UnfoldOp op) { return op.getAxis() == axis; })
      // Its statistics are those of one share by definition, as in PyTorch.
      .Case([&](BatchNormOp) { return number > 0; })
      .Case([&](CrossEntropyOp) { return number == 0 && fromEnd == 1; })
      .Case([&](EmbeddingOp) { return number == 0 && axis == 0; })
      // Indices that are computed from positions are how each sample finds its own elements.
      .Case([&](GatherOp op) {
        return number == 0 && op.getAxis() == axis && !positional_.contains(op.getIndices());
      })
      .Case([&](ScatterOp op) {
        return op.getAxis() == axis && !positional_.contains(op.getIndices());
      })
      .Case<Pointwise, Viewing, Reducing, ReduceMeanOp, ReluOp, SigmoidOp, SiluOp, GeluOp,
            DropoutOp, StopGradientOp, BatchedOp, NextStageOp, AllreduceOp>(
          [](auto) { return false; })
      .Default(true);
}

/// Whether the op gives the batch a second axis, which makes a table of pairs as in a contrastive
/// loss, or is declared to mix samples. Sizes cannot show that when a share has one sample.
bool BatchAnalysis::pairsSamples(Operation* op) const {
  if (auto batched = dyn_cast<train::BatchedOp>(op)) return batched.getMixed();
  return isa<train::MatmulOp, train::LinearOp>(op) &&
         llvm::all_of(op->getOperands().take_front(2), [&](Value matrix) {
           return batchAxisOf(matrix) >= std::max<int64_t>(std::ssize(shapeOf(matrix)) - 2, 0);
         });
}

/// Where the batch of one operand is in the result, or nothing if its samples affect each other.
std::optional<Role> BatchAnalysis::followBatch(OpResult result, OpOperand& operand) const {
  Role role = roleOf(operand.get());
  std::optional<int64_t> axis = batchAxisOf(operand.get());
  bool wasKnown = std::exchange(role.axis, std::nullopt).has_value();
  if (!axis || isa<train::ReshapeOp>(operand.getOwner())) return role;
  if (mixesAlong(operand, *axis)) return std::nullopt;
  ArrayRef<int64_t> shape = shapeOf(result);
  int64_t outerInAxis =
      role.outer / std::max<int64_t>(elementCount(shapeOf(operand.get()).take_front(*axis)), 1);
  int64_t newAxis = std::clamp<int64_t>(axisInResult(operand, *axis, result), 0, std::ssize(shape));
  role.outer = elementCount(shape.take_front(newAxis)) * outerInAxis;
  if (wasKnown && newAxis < std::ssize(shape)) role.axis = newAxis;
  return role;
}

Role BatchAnalysis::infer(OpResult result) const {
  Operation* op = result.getOwner();
  Role tangled{.kind = Kind::Tangled, .isTrained = true, .culprit = op};
  std::optional<Role> perSample;
  bool hasTotal = false;
  bool isTrained = false;
  for (OpOperand& operand : op->getOpOperands()) {
    // What is computed from the loss gets the whole batch's.
    if (operand.get() == loss_) continue;
    Role role = roleOf(operand.get());
    if (role.kind == Kind::Tangled) return role;
    isTrained |= role.isTrained;
    hasTotal |= role.kind == Kind::Total;
    if (role.kind != Kind::PerSample) continue;
    std::optional<Role> moved = followBatch(result, operand);
    // Two batch axes make a table of pairs, as in a contrastive loss.
    bool pairs = moved && perSample &&
                 isa<train::Pointwise, train::MatmulOp, train::LinearOp>(op) &&
                 moved->samples == perSample->samples && moved->outer != perSample->outer;
    if (!moved || pairs) return tangled;
    if (!perSample) perSample = moved;
  }
  if (pairsSamples(op)) return tangled;
  if (hasTotal) return !perSample && isLinear(op) ? Role{Kind::Total, true} : tangled;
  if (auto batched = dyn_cast<train::BatchedOp>(op)) {
    ArrayRef<int64_t> shape = shapeOf(result);
    return {Kind::PerSample, isTrained, elementCount(shape.take_front(batched.getAxis())),
            shape[batched.getAxis()], batched.getAxis()};
  }
  if (!perSample) return {Kind::Shared, isTrained};
  if (!reducesBatch(op))
    return {Kind::PerSample, isTrained, perSample->outer, perSample->samples, perSample->axis};
  if (!isTrained) return {};
  return isa<train::ReduceSumOp, train::ReduceMeanOp>(op) ? Role{Kind::Total, true} : tangled;
}

}  // namespace stepc
