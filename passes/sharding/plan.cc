#include "passes/sharding/plan.h"

#include <utility>
#include <vector>

#include "dialects/train/reduction_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/training_ops.h"
#include "llvm/ADT/EquivalenceClasses.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "passes/parallel/shares.h"
#include "passes/sharding/dataflow.h"

namespace stepc {

using namespace mlir;
using namespace train;

namespace {

/// Why a value is needed whole.
struct Obstacle {
  Value value;
  Operation* user;
  StringRef complaint;
};

constexpr StringLiteral kNeedsWhole = "needs a whole tensor of the update";
constexpr StringLiteral kMeetsVarying = "mixes the update with what may differ between ranks";

/// Follows gradients and optimizer state forward, and joins what meets into webs. A web is sharded
/// as a whole, if it has a gradient and no obstacle.
class Planner {
 public:
  explicit Planner(ModuleOp module) : flow_(module) {
    module.walk([&](Operation* op) { seed(op); });
    // Following a value adds others.
    for (size_t next = 0; next < values_.size();) {
      Value value = values_[next++];
      for (Operation* user : value.getUsers()) follow(value, user);
    }
  }

  ShardingPlan plan() {
    DenseMap<Value, const Obstacle*> obstacleOfWeb;
    for (const Obstacle& obstacle : obstacles_) {
      if (!gathered_.contains(obstacle.value))
        obstacleOfWeb.try_emplace(webOf(obstacle.value), &obstacle);
    }
    DenseSet<Value> sharded;
    Refusals refusals;
    for (Value gradient : gradients_) {
      if (const Obstacle* obstacle = obstacleOfWeb.lookup(webOf(gradient))) {
        refusals[{obstacle->user->getName(), obstacle->complaint}].push_back(obstacle->user);
      } else {
        sharded.insert(webOf(gradient));
      }
    }
    warnOf(refusals);
    ShardingPlan plan;
    plan.sends = sends_;
    for (Value value : values_) {
      if (sharded.contains(webOf(value))) plan.pieces.insert(value);
    }
    for (auto [state, value] : states_) {
      if (sharded.contains(webOf(value))) plan.states.insert(state);
    }
    return plan;
  }

 private:
  /// For each reason, the op in the way of each gradient.
  using Refusals = llvm::MapVector<std::pair<OperationName, StringRef>, std::vector<Operation*>>;

  static void warnOf(const Refusals& refusals) {
    for (const auto& [reason, users] : refusals) {
      emitWarning(users.front()->getLoc()) << "the optimizer is not sharded for " << users.size()
                                           << (users.size() == 1 ? " gradient" : " gradients")
                                           << ", since " << reason.first << " " << reason.second;
    }
  }

  Value webOf(Value value) const { return webs_.getLeaderValue(value); }

  void join(Value value, Value other) {
    values_.insert(other);
    webs_.unionSets(value, other);
  }

  /// All the reads and commits of an optimizer state stand or fall together.
  void joinState(StringRef state, Value value) {
    join(states_.try_emplace(state, value).first->second, value);
  }

  void seed(Operation* op) {
    if (op->getNumResults() != 1 || elementCount(op->getResult(0)) <= 1) return;
    Value value = op->getResult(0);
    if (isDataAllreduce(op) && flow_.feedsUpdate(value) &&
        llvm::cast<AllreduceOp>(op).getReduction() == Reduction::Sum) {
      gradients_.push_back(value);
      join(value, value);
    }
    auto read = dyn_cast<ReadOp>(op);
    if (read && isShardable(flow_.state(read.getState()))) {
      joinState(read.getState(), value);
      if (!isa<StepOp>(op->getParentOp()))
        obstacles_.push_back({value, op->getParentOp(), kNeedsWhole});
    }
  }

  static bool isShardable(StateOp state) {
    return state.getKind() == StateKind::Optimizer && !state.getSharded();
  }

  void follow(Value value, Operation* user) {
    if (!isa<StepOp>(user->getParentOp())) {
      obstacles_.push_back({value, user->getParentOp(), kNeedsWhole});
    } else if (auto commit = dyn_cast<CommitOp>(user)) {
      followCommit(value, commit);
    } else if (Operation* receive = flow_.partnerOf(user);
               receive && receive->getResult(0).getType() == value.getType()) {
      join(value, receive->getResult(0));
      sends_.insert(user);
    } else if (isElementwise(user) && elementCount(user->getResult(0)) == elementCount(value)) {
      followElementwise(value, user);
    } else if (!reducesToScalar(user)) {
      obstacles_.push_back({value, user, kNeedsWhole});
    }
  }

  void followCommit(Value value, CommitOp commit) {
    StateOp state = flow_.state(commit.getState());
    Type element = getElementTypeOrSelf(value);
    if (isShardable(state)) {
      joinState(commit.getState(), value);
    } else if (state.getSharded() || element.isInteger(1) || isFp8(element)) {
      obstacles_.push_back({value, commit, kNeedsWhole});
    } else {
      gathered_.insert(value);
    }
  }

  void followElementwise(Value value, Operation* user) {
    auto isReplicated = [&](Value operand) {
      return operand == value || flow_.isReplicated(operand);
    };
    if (!llvm::all_of(user->getOperands(), isReplicated)) {
      obstacles_.push_back({value, user, kMeetsVarying});
      return;
    }
    for (Value result : user->getResults()) {
      if (elementCount(result) > 1) join(value, result);
    }
  }

  Dataflow flow_;
  /// All that are in a web.
  SetVector<Value> values_;
  llvm::EquivalenceClasses<Value> webs_;
  std::vector<Value> gradients_;
  /// A value of each optimizer state's web.
  DenseMap<StringRef, Value> states_;
  DenseSet<Value> gathered_;
  DenseSet<Operation*> sends_;
  std::vector<Obstacle> obstacles_;
};

}  // namespace

bool isElementwise(Operation* op) { return isa<Pointwise, ReshapeOp, AdamWOp, SgdOp>(op); }

bool reducesToScalar(Operation* op) {
  return isa<GlobalNormOp, Reducing, ReduceMeanOp>(op) && elementCount(op->getResult(0)) == 1;
}

ShardingPlan planSharding(ModuleOp module) { return Planner(module).plan(); }

}  // namespace stepc
