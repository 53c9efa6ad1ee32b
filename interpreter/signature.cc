#include "interpreter/signature.h"

#include <optional>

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

std::optional<int64_t> stageOf(Operation* op) {
  if (auto step = dyn_cast<train::StepOp>(op)) return step.getStage();
  return cast<exec::ProgramOp>(op).getStage();
}

std::vector<Signature::Input> inputsOf(Operation* entry) {
  std::vector<Signature::Input> inputs;
  for (auto [name, input] : llvm::zip(inputNamesOf(entry).getAsValueRange<StringAttr>(),
                                      entry->getRegion(0).getArguments())) {
    inputs.push_back(
        {name.str(), RankedTensorType::get(shapeOf(input), getElementTypeOrSelf(input))});
  }
  return inputs;
}

LogicalResult reportClash(Operation* entry, Operation* other, StringRef message) {
  InFlightDiagnostic error = emitError(entry->getLoc(), message);
  error.attachNote(other->getLoc()) << "the other is here";
  return error;
}

/// A step without a stage serves them all.
LogicalResult addEntry(Operation* entry, Signature& signature) {
  MutableArrayRef<Operation*> served = signature.entries;
  if (std::optional<int64_t> stage = stageOf(entry)) served = served.slice(*stage, 1);
  for (Operation*& slot : served) {
    if (slot) return reportClash(entry, slot, "only one step can be interpreted on a rank");
    slot = entry;
  }
  return success();
}

}  // namespace

FailureOr<Signature> signatureOf(ModuleOp module) {
  interpreter::Mesh mesh(module);
  Signature signature;
  signature.ranks = mesh.rankCount() / mesh.stageCount();
  signature.entries.resize(mesh.stageCount());
  for (Operation& op : *module.getBody()) {
    if (auto state = dyn_cast<train::StateOp>(op)) {
      signature.states.push_back(state);
      if (state.getSharded()) signature.sharded.insert(state.getSymName());
    }
    if (inputNamesOf(&op) && failed(addEntry(&op, signature))) return failure();
  }
  for (auto [stage, entry] : llvm::enumerate(signature.entries)) {
    if (!entry) {
      InFlightDiagnostic error = emitError(module.getLoc(), "the module has no step to interpret");
      if (mesh.stageCount() > 1) error << " for stage " << stage;
      return error;
    }
    if (stage == 0) signature.inputs = inputsOf(entry);
    if (inputsOf(entry) != signature.inputs) {
      return reportClash(entry, signature.entryOf(0), "two stages take different inputs");
    }
  }
  return signature;
}

}  // namespace stepc
