// One rank's progress through a step, whichever the dialect.

#ifndef STEPC_INTERPRETER_RANK_H_
#define STEPC_INTERPRETER_RANK_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "interpreter/interpreter.h"
#include "interpreter/last_uses.h"
#include "interpreter/mesh.h"
#include "interpreter/network.h"
#include "interpreter/signature.h"

namespace stepc::interpreter {

/// What a rank is given. It all outlives the rank.
struct RankSetup {
  const Signature& signature;
  mlir::Block& body;
  const LastUses& lastUses;
  const Mesh& mesh;
  Network& network;
  int64_t number;
  const RankData& data;
  Observer observer;

  int64_t axisIndex(llvm::StringRef axis) const { return mesh.axisIndex(number, axis); }
  /// What the rank holds of a state as the step begins.
  HostTensor state(llvm::StringRef name) const;
};

class Rank {
 public:
  explicit Rank(const RankSetup& setup);
  virtual ~Rank() = default;

  /// Runs until the step ends, or until it needs a transfer that is not complete.
  llvm::LogicalResult advance();
  bool canAdvance() const { return awaited_ ? awaited_->isComplete : !agenda_.empty(); }
  /// What the rank has stopped for, if anything.
  const Exchange* awaited() const { return awaited_.get(); }

  /// Its states are those that the step names, and of a sharded one it has the piece.
  virtual llvm::FailureOr<RankOutcome> finish() = 0;

 protected:
  /// Consecutive ops, to be run for one micro-batch.
  struct Task {
    mlir::Block::iterator next;
    mlir::Block::iterator end;
    int64_t microBatch = 0;
    /// The op before `next`, whose values may be needed for as long as it waits or loops.
    mlir::Operation* running = nullptr;
  };

  virtual llvm::LogicalResult run(mlir::Operation& op) = 0;
  /// As a `ValueFinder` does.
  virtual const HostTensor* find(mlir::Value) const { return nullptr; }
  /// Nothing needs the value any more.
  virtual void release(mlir::Value value) = 0;

  /// Each makes something happen before the op after the current one.
  void runFirst(llvm::ArrayRef<Task> tasks);
  void await(std::shared_ptr<Exchange> transfer, std::function<llvm::LogicalResult()> then);

  const RankSetup& setup() const { return setup_; }
  int64_t microBatch() const { return agenda_.back().microBatch; }

 private:
  RankSetup setup_;
  /// The last is the current one.
  std::vector<Task> agenda_;
  std::shared_ptr<Exchange> awaited_;
  std::function<llvm::LogicalResult()> onComplete_;
};

/// Decodes the code of a `report_fault` into `outcome`, unless that has a fault already.
llvm::LogicalResult recordFault(mlir::Operation* op, int64_t code, mlir::ArrayAttr checks,
                                RankOutcome& outcome);

}  // namespace stepc::interpreter

#endif  // STEPC_INTERPRETER_RANK_H_
