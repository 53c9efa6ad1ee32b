// The rules and the reference semantics of attention, for its ops in both dialects.

#ifndef STEPC_DIALECTS_TRAIN_ATTENTION_H_
#define STEPC_DIALECTS_TRAIN_ATTENTION_H_

#include <cstdint>
#include <limits>
#include <optional>

#include "dialects/train/reference.h"
#include "dialects/train/verification.h"

namespace stepc::train {

/// The score of a key that a query does not see.
inline constexpr double kHidden = -std::numeric_limits<double>::infinity();

/// What attention and its gradient have in common. The mask and the random key may be null.
struct Attention {
  template <typename Op>
  explicit Attention(Op source)
      : op(source),
        query(source.getQuery()),
        key(source.getKey()),
        value(source.getValue()),
        mask(source.getMask()),
        randomKey(source.getRandomKey()),
        scale(source.getScale()),
        causal(source.getCausal()),
        dropoutProbability(source.getDropout()) {}

  /// `[..., t, last]`.
  Shape queryRows(int64_t last) const {
    return withExtent(shapeOf(query), std::ssize(shapeOf(query)) - 1, last);
  }
  /// The same, with the rows of all the heads that share a head of keys in one matrix.
  Shape groupRows(int64_t last) const;
  /// How many heads of queries share one of keys.
  int64_t group() const;
  int64_t keyCount() const { return shapeOf(key).drop_back().back(); }
  Shape scoreShape() const { return queryRows(keyCount()); }
  Shape outputShape() const { return queryRows(shapeOf(value).back()); }
  mlir::Type elementType() const { return mlir::getElementTypeOrSelf(query); }
  /// That of a float mask, and of the scores' gradient.
  mlir::Type scoreType() const { return sameOrWidened(elementType(), mask); }

  llvm::LogicalResult verify(mlir::Value output) const;
  /// `gradients` starts with those of the query, the key and the value.
  llvm::LogicalResult verifyBackward(mlir::Value output, mlir::Value outputGradient,
                                     mlir::ValueRange gradients) const;
  /// Whether a CPU can run it in blocks: it is not empty, and not in f64.
  bool canBeBlocked() const;

  /// The operands are the query, the key, the value, and then any mask and random key.
  HostTensor evaluate(Operands operands) const;
  /// The operands go on with the output and its gradient. The scores' gradient comes last.
  Tensors evaluateBackward(Operands operands) const;

  mlir::Operation* op;
  mlir::Value query;
  mlir::Value key;
  mlir::Value value;
  mlir::Value mask;
  mlir::Value randomKey;
  double scale;
  bool causal;
  std::optional<double> dropoutProbability;
};

}  // namespace stepc::train

#endif  // STEPC_DIALECTS_TRAIN_ATTENTION_H_
