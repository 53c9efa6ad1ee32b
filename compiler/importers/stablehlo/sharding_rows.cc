// A step describes one rank, so its caller passes that rank's rows and not whole tensors.

#include "compiler/importers/stablehlo/collectives.h"
#include "compiler/importers/stablehlo/sharding.h"
#include "dialects/train/collective_ops.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/DenseSet.h"

namespace stepc::stablehlo {

using namespace mlir;
using train::kDataAxis;

namespace {

/// The piece that a value was gathered from, in the value's element type, or null.
Value pieceBehind(ImplicitLocOpBuilder& builder, Value whole, StringRef axis) {
  Operation* op = whole.getDefiningOp();
  if (auto gather = dyn_cast_if_present<train::AllGatherOp>(op)) {
    return gather.getAxis() == axis ? gather.getPieces().front() : Value();
  }
  if (!isa_and_present<train::CastOp, train::ReshapeOp>(op)) return nullptr;
  Value piece = pieceBehind(builder, op->getOperand(0), axis);
  return piece ? train::castLike({builder, piece}, whole).value() : Value();
}

/// All ranks run the same program, so they all do without a gather whose result is not used.
void dropNeedlessGathers(Block& body) {
  for (train::ShardOp shard : body.getOps<train::ShardOp>()) {
    ImplicitLocOpBuilder builder(shard.getLoc(), shard);
    if (Value piece = pieceBehind(builder, shard.getWhole(), shard.getAxis())) {
      shard.replaceAllUsesWith(piece);
    }
  }
  for (Operation& op : llvm::make_early_inc_range(llvm::reverse(body))) {
    if (isa<train::AllGatherOp>(op) ? op.use_empty() : isOpTriviallyDead(&op)) op.erase();
  }
}

/// The values that a rank, on its own, computes a tensor from which it then splits.
DenseSet<Value> findSplitValues(Block& body) {
  DenseSet<Value> split;
  for (Operation& op : llvm::reverse(body)) {
    auto shard = dyn_cast<train::ShardOp>(op);
    auto isSplit = [&](Value result) { return split.contains(result); };
    if (shard ? shard.getAxis() == kDataAxis
              : isPure(&op) && llvm::any_of(op.getResults(), isSplit)) {
      split.insert_range(op.getOperands());
    }
  }
  return split;
}

/// Gives a value a smaller type, and its users what the ranks gather.
void holdPart(Value value, RankedTensorType type, train::MeshAxis data) {
  auto uses = llvm::to_vector(llvm::make_pointer_range(value.getUses()));
  Shape shape(shapeOf(value));
  value.setType(type);
  ImplicitLocOpBuilder builder(value.getLoc(), value.getContext());
  builder.setInsertionPointAfterValue(value);
  Value whole = reshape(joinParts({builder, value}, 0, data), shape);
  for (OpOperand* use : uses) use->set(whole);
}

/// If what is committed was gathered, each rank needs to keep only its piece.
void shardState(train::CommitOp commit, train::ReadOp read, train::StateOp state,
                train::MeshAxis data) {
  ImplicitLocOpBuilder builder(commit.getLoc(), commit);
  Value piece = pieceBehind(builder, commit.getValue(), kDataAxis);
  if (!piece) return;
  commit.getValueMutable().assign(piece);
  state.setKind(train::StateKind::Optimizer);
  state.setSharded(true);
  holdPart(read, state.getHeldType(), data);
}

}  // namespace

void keepOwnRows(train::StepOp step) {
  Block& body = *step.getBody();
  if (body.getOps<train::ShardOp>().empty()) return;
  dropNeedlessGathers(body);
  train::MeshAxis data{kDataAxis, *train::axisSize(step, kDataAxis)};
  DenseSet<Value> split = findSplitValues(body);
  for (BlockArgument input : body.getArguments()) {
    ArrayRef<int64_t> shape = shapeOf(input);
    if (!split.contains(input) || shape.empty() || shape[0] % data.size != 0) continue;
    auto type = cast<RankedTensorType>(input.getType());
    holdPart(input, type.clone(train::withExtent(shape, 0, shape[0] / data.size)), data);
  }
  DenseMap<Attribute, train::ReadOp> reads;
  for (train::ReadOp read : body.getOps<train::ReadOp>()) reads[read.getStateAttr()] = read;
  SymbolTable symbols(step->getParentOp());
  for (train::CommitOp commit : body.getOps<train::CommitOp>()) {
    train::ReadOp read = reads.lookup(commit.getStateAttr());
    if (!read || !split.contains(read)) continue;
    shardState(commit, read, symbols.lookup<train::StateOp>(commit.getState()), data);
  }
  dropNeedlessGathers(body);
}

}  // namespace stepc::stablehlo
