#include "dialects/train/step_ops.h"
#include "passes/verification/rules.h"

namespace stepc {

using namespace mlir;
using namespace exec;

namespace {

SmallVector<Type> resultTypesOf(ProgramOp program) {
  SmallVector<Type> types(llvm::range_size(program.getOps<ResultOp>()));
  for (ResultOp result : program.getOps<ResultOp>()) types[result.getIndex()] = result.getType();
  return types;
}

LogicalResult reportAgainst(ProgramOp program, const Twine& message, ProgramOp other) {
  InFlightDiagnostic error = program.emitOpError(message);
  error.attachNote(other.getLoc()) << "stage " << *other.getStage() << " is here";
  return error;
}

LogicalResult verifySignature(ProgramOp program, ProgramOp first) {
  if (program.getInputNames() != first.getInputNames() ||
      !llvm::equal(program.getBody()->getArgumentTypes(), first.getBody()->getArgumentTypes())) {
    return reportAgainst(program, "has other inputs than stage 0", first);
  }
  if (resultTypesOf(program) == resultTypesOf(first)) return success();
  return reportAgainst(program, "has other results than stage 0", first);
}

}  // namespace

FailureOr<SmallVector<ProgramOp>> verifyStages(ModuleOp module) {
  SmallVector<ProgramOp> stages;
  ProgramOp any;
  for (ProgramOp program : module.getOps<ProgramOp>()) {
    if (!program.getStage()) continue;
    if (!any) stages.resize(*train::axisSize(module, train::kStageAxis));
    any = program;
    ProgramOp& known = stages[*program.getStage()];
    if (known) return reportAgainst(program, "is a second program for its stage", known);
    known = program;
  }
  for (auto [stage, program] : llvm::enumerate(stages)) {
    if (!program) return any.emitOpError() << "is in a pipeline that lacks stage " << stage;
    if (failed(verifySignature(program, stages.front()))) return failure();
  }
  return stages;
}

}  // namespace stepc
