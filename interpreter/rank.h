// One rank's progress through a step, whichever the dialect.

#ifndef STEPC_INTERPRETER_RANK_H_
#define STEPC_INTERPRETER_RANK_H_

#include <cstdint>

#include "interpreter/interpreter.h"
#include "interpreter/last_uses.h"
#include "interpreter/mesh.h"

namespace stepc::interpreter {

/// What a rank is given. It all outlives the rank.
struct RankSetup {
  mlir::Block& body;
  const LastUses& lastUses;
  const Mesh& mesh;
  int64_t number;
  const RankData& data;

  int64_t axisIndex(llvm::StringRef axis) const { return mesh.axisIndex(number, axis); }
};

class Rank {
 public:
  virtual ~Rank() = default;

  /// Runs an op that needs no other rank.
  virtual llvm::LogicalResult run(mlir::Operation& op) = 0;

  /// The two halves of an op at which a collective ends.
  virtual llvm::FailureOr<HostTensor> send(mlir::Operation& op) = 0;
  virtual llvm::LogicalResult receive(mlir::Operation& op, HostTensor combined) = 0;

  virtual llvm::FailureOr<RankOutcome> finish() = 0;
};

/// Decodes the code of a `report_fault` into `outcome`, unless that has a fault already.
llvm::LogicalResult recordFault(mlir::Operation* op, int64_t code, mlir::ArrayAttr checks,
                                RankOutcome& outcome);

}  // namespace stepc::interpreter

#endif  // STEPC_INTERPRETER_RANK_H_
