#include "dialects/train/expr.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"
#include "passes/recognition/patterns.h"

namespace stepc {

using namespace mlir;
using namespace train;

namespace {

/// A tensor, and the shape that it has as a key or value with each head once.
struct Heads {
  Value source;
  Shape shape;
};

/// Looks for a broadcast along the heads, or along a new axis after them that a reshape merges.
std::optional<Heads> withoutRepeats(Value heads) {
  auto reshape = producerOf<ReshapeOp>(heads);
  auto repeats = producerOf<BroadcastOp>(reshape ? reshape.getInput() : heads);
  if (!repeats) return std::nullopt;
  ArrayRef<int64_t> whole = shapeOf(heads);
  ArrayRef<int64_t> repeated = shapeOf(repeats);
  if (repeated.size() != whole.size() + (reshape ? 1 : 0) ||
      repeated.take_back(2) != whole.take_back(2) ||
      repeated.take_front(whole.size() - 3) != whole.drop_back(3) ||
      Shape(shapeOf(repeats.getInput())) != withExtent(repeated, std::ssize(repeated) - 3, 1)) {
    return std::nullopt;
  }
  int64_t axis = std::ssize(whole) - 3;
  return Heads{repeats.getInput(), withExtent(whole, axis, reshape ? repeated[axis] : 1)};
}

}  // namespace

void recognizeGroupedQueries(AttentionOp attention) {
  // With fewer axes, what looks like the heads is the batch.
  if (shapeOf(attention.getKey()).size() < 4 || elementCount(attention.getKey()) == 0) return;
  std::optional<Heads> key = withoutRepeats(attention.getKey());
  std::optional<Heads> value = withoutRepeats(attention.getValue());
  if (!key || !value || key->shape.end()[-3] != value->shape.end()[-3]) return;
  ImplicitLocOpBuilder builder(attention.getLoc(), attention);
  attention.getKeyMutable().set(reshape(Expr(builder, key->source), key->shape));
  attention.getValueMutable().set(reshape(Expr(builder, value->source), value->shape));
}

}  // namespace stepc
