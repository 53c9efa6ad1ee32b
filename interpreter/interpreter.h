// The reference interpreter: one step of either dialect, on every rank of the mesh, in one process.

#ifndef STEPC_INTERPRETER_INTERPRETER_H_
#define STEPC_INTERPRETER_INTERPRETER_H_

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dialects/support/host_tensor.h"
#include "mlir/IR/BuiltinOps.h"

namespace stepc {

using StateValues = std::map<std::string, HostTensor, std::less<>>;

struct RankData {
  /// States that the module does not declare are passed through.
  StateValues state;
  std::vector<HostTensor> inputs;
};

struct RankOutcome {
  std::vector<HostTensor> results;
  StateValues state;
  /// The message of the reported fault, with its value filled in.
  std::optional<std::string> fault;
};

/// Why a valid module is beyond the interpreter.
struct Obstacle {
  mlir::Operation* op;
  std::string reason;

  llvm::LogicalResult report() const {
    return op->emitOpError("cannot be interpreted: ") << reason;
  }
};

/// `train.minimize` is one. So is a `train.grad`, which is taken by finite differences, unless it
/// is small and in f64.
std::optional<Obstacle> findObstacle(mlir::ModuleOp module);

/// Gives an operand or a result of a `train` op that has just run. It is null for any other value,
/// and for a result that is still to come from a loop or from another rank.
using ValueFinder = llvm::function_ref<const HostTensor*(mlir::Value)>;

/// Is called each time an op has run on a rank. If it fails, so does the step.
using Observer = llvm::function_ref<llvm::LogicalResult(mlir::Operation&, ValueFinder)>;

/// Runs the one step of a verified module, given each rank's data.
///
/// How the work is spread does not show. The stages of a pipeline count as one rank, which is given
/// and gives back whole states, sharded or not. It is an error if stages differ in a result, the
/// fault or a state that they share, if a transfer has no partner that fits, or if ranks deadlock.
///
/// An `exec.program` runs in its scheduled order and at its planned offsets, if it has them. A
/// transfer holds its memory until its wait, and a send ends only once its receive has started. It
/// is an error to read memory that is unwritten or that another buffer has taken over, to disturb a
/// transfer in flight, or to leave part of a result unwritten.
llvm::FailureOr<std::vector<RankOutcome>> interpret(mlir::ModuleOp module,
                                                    llvm::ArrayRef<RankData> data,
                                                    Observer observer = nullptr);

}  // namespace stepc

#endif  // STEPC_INTERPRETER_INTERPRETER_H_
