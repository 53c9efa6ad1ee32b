// What a module's step takes and gives, in either dialect.

#ifndef STEPC_INTERPRETER_SIGNATURE_H_
#define STEPC_INTERPRETER_SIGNATURE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "dialects/train/step_ops.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/BuiltinTypes.h"

namespace stepc {

struct Signature {
  struct Input {
    std::string name;
    mlir::RankedTensorType type;
  };

  /// The `train.step` or `exec.program`.
  mlir::Operation* entry = nullptr;
  int64_t ranks = 1;
  std::vector<train::StateOp> states;
  std::vector<Input> inputs;

  mlir::Block& body() const { return entry->getRegion(0).front(); }
};

/// Fails with an error unless the module has exactly one `train.step` or `exec.program`.
llvm::FailureOr<Signature> signatureOf(mlir::ModuleOp module);

}  // namespace stepc

#endif  // STEPC_INTERPRETER_SIGNATURE_H_
