#include "compiler/importers/stablehlo/windows.h"

#include "compiler/importers/stablehlo/arrays.h"
#include "compiler/importers/stablehlo/numbers.h"
#include "llvm/ADT/Sequence.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

Shape inserted(ArrayRef<int64_t> items, int64_t position, ArrayRef<int64_t> more) {
  return chain({items.take_front(position), more, items.drop_front(position)});
}

Expr withVectorsLast(Expr indices, int64_t vectorAxis) {
  if (vectorAxis == indices.rank()) return reshape(indices, chain({indices.shape(), 1}));
  return permute(indices, chain({otherAxes(indices.rank(), vectorAxis), vectorAxis}));
}

}  // namespace

bool WindowNumbers::fit(ArrayRef<int64_t> operand, ArrayRef<int64_t> indices) const {
  int64_t rank = std::ssize(operand);
  int64_t indexRank = std::ssize(indices);
  if (indexVectorDim.size() != 1 || !areAxes(indexVectorDim, indexRank + 1)) return false;
  bool hasVectors = indexVectorDim[0] < indexRank;
  return std::ssize(startIndexMap) == (hasVectors ? indices[indexVectorDim[0]] : 1) &&
         areAxes(chain({collapsedSliceDims, operandBatchingDims}), rank) &&
         areAxes(chain({startIndexMap, operandBatchingDims}), rank) &&
         areAxes(startIndicesBatchingDims, indexRank) &&
         !llvm::is_contained(startIndicesBatchingDims, indexVectorDim[0]) &&
         pick(operand, operandBatchingDims) == pick(indices, startIndicesBatchingDims) &&
         offsetDims.size() == windowAxes(rank).size() && llvm::is_sorted(offsetDims) &&
         areAxes(offsetDims, indexRank - hasVectors + std::ssize(offsetDims));
}

Shape WindowNumbers::windowAxes(int64_t operandRank) const {
  return otherAxes(operandRank, chain({collapsedSliceDims, operandBatchingDims}));
}

Windows::Windows(WindowNumbers numbers, ArrayRef<int64_t> operand, Expr indices, OutOfRange policy)
    : numbers_(std::move(numbers)),
      operand_(operand),
      indices_(withVectorsLast(indices, numbers_.indexVectorDim[0])),
      policy_(policy) {
  placeAxes();
  for (auto [axis, extent, size] : llvm::enumerate(operand_, numbers_.sliceSizes)) {
    bool mayShift =
        policy == OutOfRange::kDropsElement && llvm::is_contained(numbers_.startIndexMap, axis);
    bool isBatching = llvm::is_contained(numbers_.operandBatchingDims, axis);
    (!isBatching && (size != extent || mayShift) ? merged_ : kept_).push_back(axis);
  }
  axis_ = merged_.empty() ? 0 : merged_.front();
  tableOrder_ = inserted(kept_, axis_, merged_);

  Shape keptAxes = pick(runsAlong_, kept_);
  slotAxes_ = otherAxes(std::ssize(shape_), keptAxes);
  slotOrder_ = inserted(keptAxes, axis_, slotAxes_);
  llvm::erase(slotOrder_, -1);
}

void Windows::placeAxes() {
  shape_.resize(indices_.rank() - 1 + numbers_.offsetDims.size());
  batchAxes_ = otherAxes(std::ssize(shape_), numbers_.offsetDims);
  for (auto [axis, extent] : llvm::zip(batchAxes_, indices_.shape())) shape_[axis] = extent;
  runsAlong_.assign(operand_.size(), -1);
  for (auto [axis, operandAxis] :
       llvm::zip_equal(numbers_.offsetDims, numbers_.windowAxes(std::ssize(operand_)))) {
    shape_[axis] = numbers_.sliceSizes[operandAxis];
    runsAlong_[operandAxis] = axis;
  }
  for (auto [operandAxis, indexAxis] :
       llvm::zip_equal(numbers_.operandBatchingDims, numbers_.startIndicesBatchingDims)) {
    runsAlong_[operandAxis] = batchAxes_[indexAxis - (indexAxis > numbers_.indexVectorDim[0])];
  }
}

Expr Windows::toTable(Expr operand) const {
  return reshape(permute(operand, tableOrder_),
                 inserted(pick(operand_, kept_), axis_, elementCount(pick(operand_, merged_))));
}

Expr Windows::fromTable(Expr table) const {
  return permute(reshape(table, pick(operand_, tableOrder_)), invertPermutationVector(tableOrder_));
}

Expr Windows::toSlots(Expr input) const {
  Shape spread(input.shape());
  for (int64_t axis : slotAxes_) spread[axis] = shape_[axis];
  Shape kept = llvm::map_to_vector<6>(pick(runsAlong_, kept_),
                                      [&](int64_t axis) { return axis < 0 ? 1 : spread[axis]; });
  return reshape(permute(broadcast(input, spread), slotOrder_),
                 inserted(kept, axis_, elementCount(pick(shape_, slotAxes_))));
}

Expr Windows::fromSlots(Expr slots) const {
  return permute(reshape(slots, pick(shape_, slotOrder_)), invertPermutationVector(slotOrder_));
}

Expr Windows::coordinate(int64_t operandAxis) const {
  ImplicitLocOpBuilder& builder = indices_.builder();
  int64_t size = numbers_.sliceSizes[operandAxis];
  Expr start = train::integer(builder, 0);
  const auto* component = llvm::find(numbers_.startIndexMap, operandAxis);
  if (component != numbers_.startIndexMap.end()) {
    Shape spread(shape_);
    for (int64_t axis : numbers_.offsetDims) spread[axis] = 1;
    start = slice(indices_, indices_.rank() - 1, component - numbers_.startIndexMap.begin(), 1);
    start = reshape(start, spread);
  }
  if (size == 1) return start;
  if (policy_ == OutOfRange::kMovesWindow)
    start = clampIndices(start, operand_[operandAxis] - size + 1);
  return start + train::countAlong(builder, std::ssize(shape_), runsAlong_[operandAxis], size);
}

Windows::Positions Windows::positions() const {
  ImplicitLocOpBuilder& builder = indices_.builder();
  Shape ones(shape_.size(), 1);
  Expr position;
  Expr isInside = train::full(builder, ones, builder.getI1Type(), 1);
  for (int64_t axis : merged_) {
    Expr wanted = coordinate(axis);
    Expr nearest = clampIndices(wanted, operand_[axis]);
    isInside = isInside & compare(Comparison::Eq, wanted, nearest);
    position = position ? position * train::integer(builder, operand_[axis]) + nearest : nearest;
  }
  if (!position) position = train::integer(builder, 0);
  if (merged_.size() > 1) position = clampIndices(position, elementCount(pick(operand_, merged_)));
  return {toSlots(broadcast(position, isInside.shape())), toSlots(isInside)};
}

}  // namespace stepc::stablehlo
