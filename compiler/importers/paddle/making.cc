// Ops that make tensors: constants, shapes, ranges and random numbers.

#include <algorithm>
#include <cmath>
#include <numbers>

#include "compiler/importers/paddle/lowerings.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/random_ops.h"
#include "dialects/train/reference.h"
#include "mlir/IR/Matchers.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

namespace {

/// A constant stays one, since passes look for masks and numbers among the constants.
Exprs fill(Call& op, Expr scalar, ArrayRef<int64_t> shape) {
  if (op.hasFailed() || !op.allows(shape)) return {};
  DenseElementsAttr value;
  if (!matchPattern(scalar.value(), m_Constant(&value))) return {broadcast(scalar, shape)};
  auto type = RankedTensorType::get(shape, scalar.elementType());
  TypedAttr filled = splatAttr(type, HostTensor::fromElements(value));
  return {Expr(op.builder(), op.builder().create<ConstantOp>(type, filled))};
}

Exprs integerArray(Call& op) {
  return {op.tensor("value", std::ssize(op.integers("value")), op.element())};
}

Exprs listedValues(Call& op) { return {op.tensor("values", op.integers("shape"), op.element())}; }

Exprs shapeOfInput(Call& op) {
  HostTensor extents(op[0].rank(), op.element());
  for (int64_t axis : llvm::seq(op[0].rank())) extents.setInteger(axis, op[0].shape()[axis]);
  return {constant(op.builder(), extents)};
}

Exprs arange(Call& op) {
  double start = op.number(0);
  double step = op.number(2);
  double count = std::ceil((op.number(1) - start) / step);
  if (!(count <= static_cast<double>(kMaxElements))) return op.refuse("the range is too long");
  Expr positions = iota(op.builder(), static_cast<int64_t>(std::max(count, 0.0)));
  Expr values = train::cast(positions, widened(op.element())) * step;
  return {train::cast(start == 0 ? values : values + start, op.element())};
}

Exprs linspace(Call& op) {
  int64_t count = op.integer(2);
  if (!op.allows(count)) return {};
  double step = count > 1 ? (op.number(1) - op.number(0)) / static_cast<double>(count - 1) : 0;
  Expr positions = train::cast(iota(op.builder(), count), op.builder().getF64Type());
  return {train::cast(positions * step + op.number(0), op.element())};
}

Exprs eye(Call& op) {
  Shape shape = {op.integer(0), op.integer(1)};
  if (!op.allows(shape)) return {};
  Expr rows = countAlong(op.builder(), 2, 0, shape[0]);
  Expr columns = countAlong(op.builder(), 2, 1, shape[1]);
  return {train::cast(compare(Comparison::Eq, rows, columns), op.element())};
}

/// Keeps each element whose column less its row compares so to the diagonal.
template <Comparison Kept>
Exprs triangle(Call& op) {
  Expr x = op[0];
  if (x.rank() < 2) return op.refuse("needs matrices");
  Expr rows = countAlong(op.builder(), 2, 0, x.shape()[x.rank() - 2]);
  Expr columns = countAlong(op.builder(), 2, 1, x.shape().back());
  Expr diagonal = integer(op.builder(), op.integer("diagonal"));
  return {select(compare(Kept, columns - rows, diagonal), x, 0.0)};
}

// Random ops follow Paddle's distributions, not its streams of numbers, so their seeds are unused.

Expr draw(Call& op, ArrayRef<int64_t> shape) {
  return make<RandomUniformOp>(op.builder(), shape, op.builder().getF32Type(), op.newRandomKey());
}

Exprs uniform(Call& op) {
  Integers shape = op.integers(0);
  if (!op.allows(shape)) return {};
  return {
      train::cast(draw(op, shape) * (op.number(2) - op.number(1)) + op.number(1), op.element())};
}

/// The Box-Muller transform.
Exprs gaussian(Call& op) {
  Integers shape = op.integers(0);
  if (!op.allows(shape)) return {};
  Expr radius = sqrt(log(1.0 - draw(op, shape)) * -2);
  Expr normal = radius * apply<CosOp>(draw(op, shape) * (2 * std::numbers::pi));
  return {train::cast(normal * op.number("std") + op.number("mean"), op.element())};
}

Exprs dropout(Call& op) {
  Expr x = op[0];
  double probability = op.number(2);
  bool upscales = op.text("mode") == "upscale_in_train";
  if (probability == 0) return {x};
  if (op.flag("is_test")) return {upscales ? x : x * (1 - probability)};
  if (probability == 1) return {x * 0};
  Expr dropped = apply<DropoutOp>(x, op.newRandomKey(), op.builder().getF64FloatAttr(probability));
  return {upscales ? dropped : dropped * (1 - probability)};
}

constexpr Lowering kLowerings[] = {
    {"arange", "kkk", arange},
    {"assign_value", "", listedValues},
    {"assign_value_", "t", listedValues},
    {"dropout", "fTk", dropout},
    {"eye", "kk", eye},
    {"full", "",
     [](Call& op) { return fill(op, op.tensor("value", {}, op.element()), op.integers("shape")); }},
    {"full_int_array", "", integerArray},
    {"full_like", "tt",
     [](Call& op) { return fill(op, op.scalar(1, op.element()), op[0].shape()); }},
    {"full_with_tensor", "tk",
     [](Call& op) { return fill(op, op.scalar(0, op.element()), op.integers(1)); }},
    {"gaussian", "k", gaussian},
    {"linspace", "kkk", linspace},
    {"numel", "t", [](Call& op) -> Exprs { return {integer(op.builder(), elementCount(op[0]))}; }},
    {"shape", "t", shapeOfInput},
    {"shape64", "t", shapeOfInput},
    {"tril", "t", triangle<Comparison::Le>},
    {"triu", "t", triangle<Comparison::Ge>},
    {"uniform", "kkk", uniform},
};

}  // namespace

ArrayRef<Lowering> makingLowerings() { return kLowerings; }

}  // namespace stepc::paddle
