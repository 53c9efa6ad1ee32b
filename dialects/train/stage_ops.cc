#include "dialects/train/stage_ops.h"

#include <vector>

#include "dialects/train/registration.h"

#define GET_OP_CLASSES
#include "dialects/train/stage_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerStageOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/stage_ops.cc.inc"
      >();
}

ArrayRef<int64_t> wantedHolders(StateOp state) {
  auto stages = state->getAttrOfType<DenseI64ArrayAttr>(kHeldByMark);
  return stages ? stages.asArrayRef() : ArrayRef<int64_t>();
}

LogicalResult verifyWantedHolders(StateOp state, int64_t count) {
  if (!state->hasAttr(kHeldByMark)) return success();
  ArrayRef<int64_t> stages = wantedHolders(state);
  if (!stages.empty() && llvm::is_sorted(stages) && stages.front() >= 0 && stages.back() < count) {
    return success();
  }
  return state.emitOpError() << "needs stages from 0 to " << count - 1 << " in rising order for '"
                             << kHeldByMark << "', not " << state->getAttr(kHeldByMark);
}

// train.next_stage

std::vector<HostTensor> NextStageOp::evaluate(ArrayRef<HostTensor> operands,
                                              const EvaluationContext&) {
  return operands;
}

SmallVector<Value> NextStageOp::buildGradients(ImplicitLocOpBuilder&, ValueRange gradients) {
  return gradients;
}

SmallVector<Value> NextStageOp::decompose(ImplicitLocOpBuilder&) { return {getInput()}; }

// train.stage_boundary

LogicalResult StageBoundaryOp::verify() {
  int64_t count = stageCount(*this);
  for (int64_t stage : {getFrom(), getTo()}) {
    if (stage >= 0 && stage < count) continue;
    return emitOpError() << "names stage " << stage << ", but the mesh has " << count
                         << " stage(s)";
  }
  return success();
}

std::vector<HostTensor> StageBoundaryOp::evaluate(ArrayRef<HostTensor> operands,
                                                  const EvaluationContext&) {
  return operands;
}

SmallVector<Value> StageBoundaryOp::buildGradients(ImplicitLocOpBuilder& builder,
                                                   ValueRange gradients) {
  Value gradient = gradients.front();
  return {builder.create<StageBoundaryOp>(gradient.getType(), gradient, getTo(), getFrom(),
                                          /*backward=*/true)};
}

SmallVector<Value> StageBoundaryOp::decompose(ImplicitLocOpBuilder&) { return {getInput()}; }

}  // namespace stepc::train
