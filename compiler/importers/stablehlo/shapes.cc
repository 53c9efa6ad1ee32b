// Constants, and the ops that arrange whole tensors.

#include "compiler/importers/stablehlo/arrays.h"
#include "compiler/importers/stablehlo/numbers.h"
#include "compiler/importers/stablehlo/rules.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::stablehlo {

using namespace mlir;
using train::withExtent;

namespace {

Exprs convertConstant(SourceOp& op) {
  if (op->getAttrOfType<DenseResourceElementsAttr>("value"))
    return op.refuse("holds no elements: print the program without eliding large constants");
  auto value = op->getAttrOfType<DenseIntOrFPElementsAttr>("value");
  if (!op.expect(value && value.getType() == op.resultType(),
                 "value must be dense elements of the result's type")) {
    return {};
  }
  DenseElementsAttr bits = value.bitcast(signless(value.getElementType()));
  return {Expr(op.builder(), op.builder().create<train::ConstantOp>(bits.getType(), bits))};
}

Exprs convertIota(SourceOp& op) {
  RankedTensorType type = op.resultType();
  int64_t axis = op.axis("iota_dimension", type.getRank());
  if (op.hasFailed()) return {};
  Expr counts = train::countAlong(op.builder(), type.getRank(), axis, type.getDimSize(axis));
  return {broadcast(cast(counts, signless(type.getElementType())), type.getShape())};
}

Exprs convertDimensionSize(SourceOp& op) {
  Expr input = op.operand(0);
  int64_t axis = op.axis("dimension", input.rank());
  if (op.hasFailed()) return {};
  return {cast(train::integer(op.builder(), input.shape()[axis]), op.builder().getI32Type())};
}

/// The op changes nothing. In a body that is applied to whole tensors, it must not see their shape.
bool isOnScalars(SourceOp& op) {
  return op.operandType(0).getRank() == 0 && op.resultType().getRank() == 0;
}

Exprs convertReshape(SourceOp& op) {
  if (isOnScalars(op)) return {op.operand(0)};
  ArrayRef<int64_t> shape = op.resultType().getShape();
  if (!op.expect(elementCount(shape) == elementCount(op.operand(0)),
                 "it changes the number of elements")) {
    return {};
  }
  return {reshape(op.operand(0), shape)};
}

Exprs convertTranspose(SourceOp& op) {
  Expr input = op.operand(0);
  Shape permutation = op.axes("permutation", input.rank());
  if (!op.expect(std::ssize(permutation) == input.rank(), "permutation must name every axis"))
    return {};
  return {permute(input, permutation)};
}

Exprs convertBroadcastInDim(SourceOp& op) {
  if (isOnScalars(op)) return {op.operand(0)};
  ArrayRef<int64_t> shape = op.resultType().getShape();
  Shape targets = op.axes("broadcast_dimensions", std::ssize(shape));
  auto fits = [&](int64_t extent, int64_t axis) { return extent == 1 || extent == shape[axis]; };
  if (!op.expect(std::ranges::equal(op.operand(0).shape(), targets, fits),
                 "broadcast_dimensions do not fit its shapes")) {
    return {};
  }
  // What is already a broadcast may have fewer axes.
  Expr input = unbroadcast(op.operand(0));
  targets.erase(targets.begin(), targets.end() - input.rank());
  auto order = llvm::to_vector(llvm::seq(input.rank()));
  llvm::sort(order, [&](int64_t a, int64_t b) { return targets[a] < targets[b]; });
  Shape aligned(shape.size(), 1);
  for (auto [extent, axis] : llvm::zip_equal(input.shape(), targets)) aligned[axis] = extent;
  ArrayRef<int64_t> least =
      ArrayRef(aligned).drop_while([](int64_t extent) { return extent == 1; });
  return {broadcast(reshape(permute(input, order), least), shape)};
}

Exprs convertConcatenate(SourceOp& op) {
  RankedTensorType type = op.resultType();
  int64_t axis = op.axis("dimension", type.getRank());
  if (op.hasFailed()) return {};
  int64_t missing = type.getDimSize(axis);
  auto fits = [&](Expr part) {
    if (part.rank() != type.getRank()) return false;
    missing -= part.shape()[axis];
    return missing >= 0 && part.elementType() == signless(type.getElementType()) &&
           withExtent(part.shape(), axis, 0) == withExtent(type.getShape(), axis, 0);
  };
  if (!op.expect(!op.operands().empty() && llvm::all_of(op.operands(), fits) && missing == 0,
                 "its operands do not make up its result")) {
    return {};
  }
  return {join(op.operands(), axis)};
}

Exprs convertPad(SourceOp& op) {
  Expr input = op.operand(0);
  Expr filler = op.operand(1);
  Padding padding = {op.integers("edge_padding_low", input.rank()),
                     op.integers("edge_padding_high", input.rank()),
                     op.integers("interior_padding", input.rank())};
  op.expect(filler.rank() == 0 && filler.elementType() == input.elementType(),
            "its padding value must be one element of the operand's type");
  if (!op.expect(padding.shapeFor(input.shape()).has_value(), "its padding is out of range"))
    return {};
  return {padding.apply(input, filler)};
}

Exprs convertReverse(SourceOp& op) {
  Expr result = op.operand(0);
  for (int64_t axis : op.axes("dimensions", result.rank())) result = reverse(result, axis);
  return {result};
}

}  // namespace

void addShapeRules(Rules& rules) {
  rules.insert({
      {"stablehlo.constant", {0, convertConstant, Rule::kPointwise}},
      {"sdy.constant", {0, convertConstant, Rule::kPointwise}},
      {"stablehlo.iota", {0, convertIota}},
      {"stablehlo.get_dimension_size", {1, convertDimensionSize}},
      {"stablehlo.reshape", {1, convertReshape, Rule::kPointwise}},
      {"stablehlo.transpose", {1, convertTranspose}},
      {"stablehlo.broadcast_in_dim", {1, convertBroadcastInDim, Rule::kPointwise}},
      {"stablehlo.concatenate", {Rule::kVariadic, convertConcatenate}},
      {"stablehlo.pad", {2, convertPad}},
      {"stablehlo.reverse", {1, convertReverse}},
  });
}

}  // namespace stepc::stablehlo
