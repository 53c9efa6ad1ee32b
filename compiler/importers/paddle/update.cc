#include "compiler/importers/paddle/update.h"

#include "dialects/text/screening.h"
#include "llvm/ADT/StringMap.h"
#include "mlir/IR/IRMapping.h"
#include "mlir/Parser/Parser.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

namespace {

void declareStates(ModuleOp update, StepOp step) {
  llvm::StringMap<StateOp> declared;
  for (StateOp state : step->getBlock()->getOps<StateOp>()) declared[state.getSymName()] = state;
  OpBuilder builder(step);
  for (StateOp state : update.getOps<StateOp>()) {
    if (StateOp earlier = declared.lookup(state.getSymName())) earlier.erase();
    builder.clone(*state);
  }
}

void appendOps(StepOp update, StepOp step) {
  Operation* end = step.getBody()->getTerminator();
  llvm::StringMap<Value> reads;
  for (ReadOp read : step.getOps<ReadOp>()) reads[read.getState()] = read;
  IRMapping values;
  values.map(update.getBody()->getArgument(0), end->getOperand(0));
  OpBuilder builder(end);
  for (Operation& op : update.getBody()->without_terminator()) {
    auto read = dyn_cast<ReadOp>(op);
    if (read && reads.contains(read.getState())) {
      values.map(read.getResult(), reads[read.getState()]);
    } else {
      builder.clone(op, values);
    }
  }
  for (Value result : update.getBody()->getTerminator()->getOperands())
    end->insertOperands(end->getNumOperands(), values.lookup(result));
}

}  // namespace

LogicalResult appendUpdate(StepOp step, StringRef text) {
  constexpr StringLiteral kName = "<update>";
  if (failed(screenText(text, kName, step.getContext()))) return failure();
  auto update = parseSourceString<ModuleOp>(text, ParserConfig(step.getContext()), kName);
  if (!update) return failure();
  auto steps = llvm::to_vector(update->getOps<StepOp>());
  if (steps.size() != 1 || steps.front().getBody()->getNumArguments() != 1)
    return emitError(step.getLoc(), "the update must be one step that takes the loss");
  declareStates(*update, step);
  appendOps(steps.front(), step);
  return success();
}

}  // namespace stepc::paddle
