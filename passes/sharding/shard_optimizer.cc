#include <algorithm>
#include <deque>
#include <tuple>
#include <utility>
#include <vector>

#include "dialects/exec/ops.h"
#include "dialects/train/collective_ops.h"
#include "dialects/train/formulas.h"
#include "llvm/ADT/MapVector.h"
#include "passes/parallel/buckets.h"
#include "passes/parallel/shares.h"
#include "passes/sharding/passes.h"
#include "passes/sharding/pieces.h"
#include "passes/sharding/plan.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_SHARDOPTIMIZERPASS
#include "passes/sharding/passes.h.inc"

using namespace mlir;
using namespace train;

namespace {

using Bucket = SmallVector<AllreduceOp>;

std::vector<Bucket> splitBuckets(StepOp step) {
  std::vector<Bucket> buckets;
  for (AllreduceOp op : llvm::to_vector(step.getOps<AllreduceOp>())) {
    if (isDataAllreduce(op)) buckets.push_back(splitBucket(op));
  }
  return buckets;
}

/// Puts the joint one before the first, like `fuseAllreduces`.
void fuseGathers(ArrayRef<AllGatherOp> members) {
  Values pieces;
  Values wholes;
  for (AllGatherOp member : members) {
    llvm::append_range(pieces, member.getPieces());
    llvm::append_range(wholes, member.getWholes());
  }
  AllGatherOp first = members.front();
  auto joint = OpBuilder(first).create<AllGatherOp>(first.getLoc(), ValueRange(wholes).getTypes(),
                                                    pieces, kDataAxis);
  for (auto [old, whole] : llvm::zip_equal(wholes, joint.getWholes()))
    old.replaceAllUsesWith(whole);
  for (AllGatherOp member : members) member.erase();
}

/// Carries out the plan in one step.
class Sharder {
 public:
  Sharder(StepOp step, const ShardingPlan& plan, std::vector<Bucket> buckets)
      : body_(*step.getBody()),
        plan_(plan),
        buckets_(std::move(buckets)),
        builder_(step.getLoc(), step.getContext()),
        pieces_(builder_, dataRanks(step)) {}

  /// It erases nothing, so the plan stays valid for the other steps.
  void buildPieces() {
    auto ops = llvm::to_vector(llvm::make_pointer_range(body_));
    for (Bucket& bucket : buckets_) scatter(bucket);
    for (Operation* op : ops) {
      builder_.setLoc(op->getLoc());
      builder_.setInsertionPoint(op);
      convert(op);
    }
  }

  void finish() {
    for (auto [old, gathered] : gathered_) old.replaceAllUsesWith(gathered.getResult(0));
    eraseReplacedOps();
    for (const Bucket& rest : buckets_) {
      if (!rest.empty()) fuseAllreduces(rest, rest.front());
    }
    fuseNewCollectives();
    eraseDeadOps(body_);
  }

 private:
  bool isSharded(Value value) const { return plan_.pieces.contains(value); }

  /// Leaves the bucket with the members that stay allreduces.
  void scatter(Bucket& bucket) {
    builder_.setLoc(bucket.front().getLoc());
    builder_.setInsertionPoint(bucket.front());
    Values sums;
    Values locals;
    SmallVector<Type> types;
    for (AllreduceOp member : bucket) {
      if (!isSharded(member)) continue;
      sums.push_back(member);
      locals.push_back(member.getInput());
      types.push_back(pieces_.typeOf(member));
    }
    if (sums.empty()) return;
    auto joint = builder_.create<ReduceScatterOp>(types, Reduction::Sum, locals, kDataAxis);
    ++arrivals_;
    for (auto [sum, piece] : llvm::zip_equal(sums, joint.getPieces())) arrive(sum, piece);
    llvm::erase_if(bucket, [&](AllreduceOp member) { return isSharded(member); });
  }

  void arrive(Value whole, Value piece) {
    pieces_.record(whole, piece);
    lastArrival_[whole] = arrivals_;
    replaced_.insert(whole.getDefiningOp());
  }

  void convert(Operation* op) {
    auto sharded = [&](Value value) { return isSharded(value); };
    if (auto commit = dyn_cast<CommitOp>(op)) return convertCommit(commit);
    if (llvm::any_of(op->getResults(), sharded)) return convertProducer(op);
    if (llvm::none_of(op->getOperands(), sharded)) return;
    if (plan_.sends.contains(op)) {
      op->setOperand(0, pieces_.pieceOf(op->getOperand(0)));
    } else if (reducesToScalar(op)) {
      Operation* before = op->getPrevNode();
      op->getResult(0).replaceAllUsesWith(pieces_.reduce(op, sharded));
      for (Operation* made = op; made != before; made = made->getPrevNode()) {
        if (isa<AllreduceOp>(made)) newCollectives_[made] = 0;
      }
    }
  }

  void convertProducer(Operation* op) {
    Value whole = op->getResult(0);
    if (auto read = dyn_cast<ReadOp>(op)) {
      pieces_.record(whole, builder_.create<ReadOp>(pieces_.typeOf(whole), read.getState()));
    } else if (auto receive = dyn_cast<ReceiveOp>(op)) {
      ++arrivals_;
      arrive(whole, builder_.create<ReceiveOp>(pieces_.typeOf(whole), receive.getPeer(),
                                               receive.getAxis()));
    } else if (isElementwise(op)) {
      pieces_.computeOnPieces(op);
      int last = 0;
      for (Value operand : op->getOperands()) last = std::max(last, lastArrival_.lookup(operand));
      for (Value result : op->getResults()) {
        if (isSharded(result)) lastArrival_[result] = last;
      }
    }
  }

  void convertCommit(CommitOp commit) {
    Value value = commit.getValue();
    if (plan_.states.contains(commit.getState())) {
      commit.getValueMutable().set(pieces_.pieceOf(value));
    } else if (isSharded(value) && !gathered_.contains(value)) {
      // The whole may have other uses, before the commit.
      Value piece = pieces_.pieceOf(value);
      builder_.setInsertionPointAfterValue(piece);
      auto gather = builder_.create<AllGatherOp>(value.getType(), piece, kDataAxis);
      gathered_[value] = gather;
      newCollectives_[gather] = lastArrival_.lookup(value);
    }
  }

  void eraseReplacedOps() {
    for (Operation& op : llvm::make_early_inc_range(llvm::reverse(body_))) {
      if (replaced_.contains(&op) || isOpTriviallyDead(&op)) op.erase();
    }
  }

  /// Parameters are gathered together if their gradients arrived together.
  void fuseNewCollectives() {
    DenseMap<Operation*, int> chains =
        chainLengths(body_, [&](Operation* op) { return newCollectives_.contains(op); });
    llvm::MapVector<std::tuple<Type, int, int>, SmallVector<AllGatherOp>> gathers;
    llvm::MapVector<std::tuple<Type, Attribute, int>, Bucket> scalars;
    for (auto [op, arrival] : newCollectives_) {
      Type element = getElementTypeOrSelf(op->getResult(0));
      if (auto scalar = dyn_cast<AllreduceOp>(op)) {
        scalars[{element, scalar.getReductionAttr(), chains.at(op)}].push_back(scalar);
      } else {
        gathers[{element, arrival, chains.at(op)}].push_back(llvm::cast<AllGatherOp>(op));
      }
    }
    for (auto& [key, members] : gathers) fuseGathers(members);
    for (auto& [key, members] : scalars) fuseAllreduces(members, members.front());
    restoreDominance(body_);
  }

  Block& body_;
  const ShardingPlan& plan_;
  std::vector<Bucket> buckets_;
  ImplicitLocOpBuilder builder_;
  PieceBuilder pieces_;
  /// Pieces arrive in a reduce-scatter or a message. These are numbered from 1.
  int arrivals_ = 0;
  DenseMap<Value, int> lastArrival_;
  /// The allreduces and receives of whole tensors, which their effects would keep.
  DenseSet<Operation*> replaced_;
  llvm::MapVector<Value, AllGatherOp> gathered_;
  /// Each with the last arrival that it needs.
  llvm::MapVector<Operation*, int> newCollectives_;
};

struct ShardOptimizerPass : impl::ShardOptimizerPassBase<ShardOptimizerPass> {
  void runOnOperation() override {
    ModuleOp module = getOperation();
    if (dataRanks(module) == 1) return;
    for (exec::ProgramOp program : module.getOps<exec::ProgramOp>()) {
      program.emitOpError("cannot have its optimizer sharded; only a train.step can");
      return signalPassFailure();
    }
    std::vector<std::pair<StepOp, std::vector<Bucket>>> steps;
    for (StepOp step : module.getOps<StepOp>()) {
      eraseDeadOps(*step.getBody());
      steps.emplace_back(step, splitBuckets(step));
    }
    ShardingPlan plan = planSharding(module);
    std::deque<Sharder> sharders;
    for (auto& [step, buckets] : steps) {
      sharders.emplace_back(step, plan, std::move(buckets)).buildPieces();
    }
    for (Sharder& sharder : sharders) sharder.finish();
    for (StateOp state : module.getOps<StateOp>()) {
      if (plan.states.contains(state.getSymName())) state.setSharded(true);
    }
  }
};

}  // namespace
}  // namespace stepc
