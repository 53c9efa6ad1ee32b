// What a module's step takes and gives, in either dialect.

#ifndef STEPC_INTERPRETER_SIGNATURE_H_
#define STEPC_INTERPRETER_SIGNATURE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "dialects/train/step_ops.h"
#include "llvm/ADT/StringSet.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"

namespace stepc {

struct Signature {
  struct Input {
    std::string name;
    mlir::RankedTensorType type;

    bool operator==(const Input&) const = default;
  };

  /// The `train.step` or `exec.program` of each stage.
  std::vector<mlir::Operation*> entries;
  /// How many take data of their own: the stages of a pipeline count as one.
  int64_t ranks = 1;
  std::vector<train::StateOp> states;
  llvm::StringSet<> sharded;
  std::vector<Input> inputs;

  mlir::Operation* entryOf(int64_t stage) const { return entries[stage]; }
  mlir::Block& bodyOf(int64_t stage) const { return entries[stage]->getRegion(0).front(); }
};

/// Fails with an error unless each stage has exactly one `train.step` or `exec.program`, and all
/// take the same inputs.
llvm::FailureOr<Signature> signatureOf(mlir::ModuleOp module);

}  // namespace stepc

#endif  // STEPC_INTERPRETER_SIGNATURE_H_
