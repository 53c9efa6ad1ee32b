// The ops that read or replace one box of a tensor.

#include "compiler/importers/stablehlo/arrays.h"
#include "compiler/importers/stablehlo/pointwise.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/MathExtras.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

Exprs convertSlice(SourceOp& op) {
  Expr result = op.operand(0);
  Shape starts = op.integers("start_indices", result.rank());
  Shape limits = op.integers("limit_indices", result.rank());
  Shape strides = op.integers("strides", result.rank());
  for (auto [axis, start, limit, stride] : llvm::enumerate(starts, limits, strides)) {
    if (!op.expect(0 <= start && start <= limit && limit <= result.shape()[axis] && stride > 0,
                   "its bounds do not fit its operand")) {
      return {};
    }
    result = cut(result, axis, start, llvm::divideCeilSigned(limit - start, stride), stride);
  }
  return {result};
}

/// Where a box starts along each axis, once it has been moved to lie within the first operand. The
/// operands from `first` on ask for the starts.
Exprs clampedStarts(SourceOp& op, size_t first, ArrayRef<int64_t> box) {
  ArrayRef<int64_t> whole = op.operand(0).shape();
  op.expect(op.operands().size() == first + whole.size(), "it needs a start for each axis");
  auto fits = [](int64_t size, int64_t extent) { return size >= 0 && size <= extent; };
  if (!op.expect(std::ranges::equal(box, whole, fits), "the slice does not fit its operand"))
    return {};
  Exprs starts;
  for (size_t axis : llvm::seq(whole.size())) {
    RankedTensorType type = op.operandType(first + axis);
    if (!op.expect(type.getRank() == 0 && (sortOf(type.getElementType()) & kIntegers),
                   "each start must be one integer")) {
      return {};
    }
    Expr start = toIndices(op.operand(first + axis), type.getElementType());
    int64_t slack = whole[axis] - box[axis];
    starts.push_back(slack == 0 ? bitsLike(start, 0) : clampIndices(start, slack + 1));
  }
  return starts;
}

Exprs convertDynamicSlice(SourceOp& op) {
  if (!op.expect(!op.operands().empty(), "it needs an operand")) return {};
  Expr result = op.operand(0);
  Shape box = op.integers("slice_sizes", result.rank());
  op.expect(ArrayRef(box) == op.resultType().getShape(), "slice_sizes must be its result's shape");
  Exprs starts = clampedStarts(op, 1, box);
  for (auto [axis, start] : llvm::enumerate(starts)) {
    if (std::optional<int64_t> known = knownInteger(start)) {
      result = cut(result, axis, *known, box[axis]);
      continue;
    }
    Expr positions = start + train::countAlong(op.builder(), result.rank(), axis, box[axis]);
    result = gather(result, clampIndices(positions, result.shape()[axis]), axis);
  }
  return {result};
}

/// `whole`, with `part` in it. Along the axes before `axis` they have the same extents.
Expr replaceBox(Expr whole, Expr part, ArrayRef<Expr> starts, int64_t axis) {
  if (axis == whole.rank()) return part;
  int64_t size = part.shape()[axis];
  int64_t extent = whole.shape()[axis];
  if (std::optional<int64_t> start = knownInteger(starts[axis])) {
    Expr slab = replaceBox(cut(whole, axis, *start, size), part, starts, axis + 1);
    int64_t end = *start + size;
    return join({cut(whole, axis, 0, *start), slab, cut(whole, axis, end, extent - end)}, axis);
  }
  Expr offsets = train::countAlong(whole.builder(), whole.rank(), axis, extent) - starts[axis];
  Expr nearest = clampIndices(offsets, size);
  Expr spread = replaceBox(whole, gather(part, nearest, axis), starts, axis + 1);
  return select(compare(Comparison::Eq, offsets, nearest), spread, whole);
}

Exprs convertDynamicUpdateSlice(SourceOp& op) {
  if (!op.expect(op.operands().size() >= 2, "it needs an operand and an update")) return {};
  Expr whole = op.operand(0);
  Expr part = op.operand(1);
  op.expect(whole.elementType() == part.elementType(), "its update has another element type");
  Exprs starts = clampedStarts(op, 2, part.shape());
  if (op.hasFailed()) return {};
  return {elementCount(part) == 0 ? whole : replaceBox(whole, part, starts, 0)};
}

}  // namespace

void addSliceRules(Rules& rules) {
  rules.insert({
      {"stablehlo.slice", {1, convertSlice}},
      {"stablehlo.dynamic_slice", {Rule::kVariadic, convertDynamicSlice}},
      {"stablehlo.dynamic_update_slice", {Rule::kVariadic, convertDynamicUpdateSlice}},
  });
}

}  // namespace stepc::stablehlo
