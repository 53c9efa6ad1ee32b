#include "interpreter/signature.h"

#include "dialects/exec/ops.h"
#include "interpreter/mesh.h"

namespace stepc {

using namespace mlir;

namespace {

ArrayAttr inputNamesOf(Operation* op) {
  if (auto step = dyn_cast<train::StepOp>(op)) return step.getInputNames();
  if (auto program = dyn_cast<exec::ProgramOp>(op)) return program.getInputNames();
  return {};
}

}  // namespace

FailureOr<Signature> signatureOf(ModuleOp module) {
  Signature signature;
  for (Operation& op : *module.getBody()) {
    if (auto state = dyn_cast<train::StateOp>(op)) signature.states.push_back(state);
    if (!inputNamesOf(&op)) continue;
    if (signature.entry) {
      InFlightDiagnostic error = emitError(op.getLoc(), "only one step can be interpreted");
      error.attachNote(signature.entry->getLoc()) << "the other is here";
      return error;
    }
    signature.entry = &op;
  }
  if (!signature.entry) return emitError(module.getLoc(), "the module has no step to interpret");

  signature.ranks = interpreter::Mesh(module).rankCount();
  for (auto [name, input] : llvm::zip(inputNamesOf(signature.entry).getAsValueRange<StringAttr>(),
                                      signature.body().getArguments())) {
    signature.inputs.push_back(
        {name.str(), RankedTensorType::get(shapeOf(input), getElementTypeOrSelf(input))});
  }
  return signature;
}

}  // namespace stepc
