#include "compiler/importers/stablehlo/arrays.h"

#include <algorithm>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/reference.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"
#include "mlir/IR/Matchers.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

constexpr int64_t kSmallConstant = 1024;

std::optional<HostTensor> splatOf(Expr input) {
  Attribute value;
  return matchPattern(input.value(), m_Constant(&value)) ? train::splatValue(value) : std::nullopt;
}

SmallVector<Expr> partsOf(Expr input, int64_t axis) {
  auto concat = input.value().getDefiningOp<train::ConcatOp>();
  if (!concat || concat.getAxis() != axis) return {input};
  return llvm::map_to_vector(concat.getInputs(),
                             [&](Value part) { return Expr(input.builder(), part); });
}

/// The extent with the interior padding, which must not overflow.
int64_t spreadExtent(int64_t extent, int64_t interior) {
  return extent + std::max<int64_t>(extent - 1, 0) * interior;
}

int64_t positivePart(int64_t number) { return std::max<int64_t>(number, 0); }

}  // namespace

Shape pick(ArrayRef<int64_t> items, ArrayRef<int64_t> positions) {
  return llvm::map_to_vector<6>(positions, [&](int64_t position) { return items[position]; });
}

Shape chain(std::initializer_list<ArrayRef<int64_t>> lists) {
  Shape all;
  for (ArrayRef<int64_t> list : lists) llvm::append_range(all, list);
  return all;
}

Shape otherAxes(int64_t rank, ArrayRef<int64_t> axes) {
  Shape others;
  for (int64_t axis : llvm::seq(rank)) {
    if (!llvm::is_contained(axes, axis)) others.push_back(axis);
  }
  return others;
}

Expr unbroadcast(Expr input) {
  if (auto op = input.value().getDefiningOp<train::BroadcastOp>())
    return {input.builder(), op.getInput()};
  SplatElementsAttr splat;
  if (input.rank() == 0 || !matchPattern(input.value(), m_Constant(&splat))) return input;
  auto type = RankedTensorType::get({}, input.elementType());
  return {input.builder(),
          input.builder().create<train::ConstantOp>(type, splat.resizeSplat(type))};
}

std::optional<int64_t> knownInteger(Expr input) {
  std::optional<HostTensor> value = splatOf(input);
  return value ? std::optional(value->integer(0)) : std::nullopt;
}

Expr clampIndices(Expr indices, int64_t extent) {
  ImplicitLocOpBuilder& builder = indices.builder();
  return min(max(indices, train::integer(builder, 0)), train::integer(builder, extent - 1));
}

Expr permute(Expr input, ArrayRef<int64_t> permutation) {
  Shape shape = pick(input.shape(), permutation);
  auto moved =
      llvm::filter_to_vector(permutation, [&](int64_t axis) { return input.shape()[axis] != 1; });
  if (llvm::is_sorted(moved)) return reshape(input, shape);
  return train::make<train::TransposeOp>(input.builder(), shape, input.elementType(), input,
                                         permutation);
}

Expr reverse(Expr input, int64_t axis) {
  return input.shape()[axis] == 1 ? input : train::apply<train::ReverseOp>(input, axis);
}

Expr cut(Expr input, int64_t axis, int64_t start, int64_t extent, int64_t step) {
  if (extent == input.shape()[axis]) return input;
  if (extent <= 1) step = 1;
  DenseIntElementsAttr table;
  if (extent > 0 && elementCount(input) <= kSmallConstant &&
      matchPattern(input.value(), m_Constant(&table))) {
    Layout layout = Layout::dense(input.shape()).sliced(axis, start, extent, step);
    return train::constant(input.builder(), HostTensor::fromElements(table).read(layout));
  }
  SmallVector<Expr> parts = partsOf(input, axis);
  if (parts.size() == 1 || step != 1 || extent == 0) return slice(input, axis, start, extent, step);
  SmallVector<Expr> pieces;
  for (Expr part : parts) {
    int64_t first = positivePart(start);
    int64_t last = std::min(start + extent, part.shape()[axis]);
    if (first < last) pieces.push_back(slice(part, axis, first, last - first));
    start -= part.shape()[axis];
  }
  return concat(pieces, axis);
}

Expr join(ArrayRef<Expr> inputs, int64_t axis) {
  // Parts that double with each concatenation stay nested.
  constexpr size_t kMostParts = 4096;
  SmallVector<Expr> parts;
  for (Expr input : inputs) {
    llvm::append_range(parts, partsOf(input, axis));
    if (parts.size() > kMostParts) return concat(inputs, axis);
  }
  return concat(parts, axis);
}

std::optional<Shape> Padding::shapeFor(ArrayRef<int64_t> input) const {
  Shape shape;
  Shape uncropped;
  for (auto [extent, before, after, between] : llvm::zip_equal(input, low, high, interior)) {
    if (between < 0 || between > kMaxElements / std::max<int64_t>(extent, 1)) return std::nullopt;
    shape.push_back(spreadExtent(extent, between) + before + after);
    uncropped.push_back(shape.back() + positivePart(-before) + positivePart(-after));
  }
  return isWithinLimits(shape) && isWithinLimits(uncropped) ? std::optional(shape) : std::nullopt;
}

Expr Padding::apply(Expr input, Expr filler) const {
  Shape shape = *shapeFor(input.shape());
  if (elementCount(input) == 0 || elementCount(shape) == 0) return broadcast(filler, shape);
  for (int64_t axis : llvm::seq(input.rank())) {
    int64_t cropped = positivePart(-low[axis]);
    int64_t extent = cropped + shape[axis] + positivePart(-high[axis]);
    input = pad(input, filler, axis, positivePart(low[axis]), extent, interior[axis] + 1);
    input = slice(input, axis, cropped, shape[axis]);
  }
  return input;
}

}  // namespace stepc::stablehlo
