// Ops that use values as indices. One that is out of range is a fault of the step.

#include "compiler/importers/paddle/lowerings.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/verification.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

namespace {

/// A negative index counts from the end. One that is too low stays, for the fault to show.
Expr wrapped(Expr indices, int64_t extent) {
  indices = train::cast(indices, indices.builder().getI64Type());
  Expr fromEnd = indices + integer(indices.builder(), extent);
  Expr wraps = compare(Comparison::Lt, indices, 0) & compare(Comparison::Ge, fromEnd, 0);
  return select(wraps, fromEnd, indices);
}

/// Unlike PyTorch's, the padding token gives zeros whatever its row holds.
Exprs embedding(Call& op) {
  Expr tokens = op[0];
  Expr table = op[1];
  if (table.rank() != 2) return op.refuse("the table must be a matrix");
  Expr rows =
      make<EmbeddingOp>(op.builder(), withAxis(tokens.shape(), tokens.rank(), table.shape()[1]),
                        table.elementType(), table, tokens, IntegerAttr());
  int64_t padding = op.integer("padding_idx");
  if (padding == -1) return {rows};
  Expr column = reshape(tokens, withAxis(tokens.shape(), tokens.rank()));
  return {select(compare(Comparison::Eq, column, static_cast<double>(padding)), 0.0, rows)};
}

Exprs oneHot(Call& op) {
  int64_t count = op.integer(1);
  if (!op.allows(withAxis(op[0].shape(), 0, count))) return {};
  Expr classes = iota(op.builder(), count);
  // Looking the labels up has them checked.
  Expr labels = reshape(lookUp(classes, op[0]), withAxis(op[0].shape(), op[0].rank()));
  return {train::cast(compare(Comparison::Eq, labels, classes), op.element())};
}

Exprs pickSlices(Call& op, int64_t writtenAxis) {
  Expr x = op[0];
  int64_t axis = op.axis(writtenAxis, x.rank());
  if (op.hasFailed()) return {};
  Expr indices = reshape(op[1], withExtent(Shape(x.rank(), 1), axis, elementCount(op[1])));
  Expr picked = gather(x, wrapped(indices, x.shape()[axis]), axis);
  return {op[1].rank() == 0 ? reshape(picked, withoutAxes(x.shape(), axis)) : picked};
}

Exprs takeAlong(Call& op, int64_t writtenAxis) {
  Expr x = op[0];
  Expr indices = op[1];
  int64_t axis = op.axis(writtenAxis, x.rank());
  if (op.hasFailed() || indices.rank() != x.rank()) return op.refuse("the ranks must be equal");
  // Nothing broadcasts: shorter indices leave the rest of the input out.
  for (int64_t other : llvm::seq(x.rank())) {
    if (other == axis) continue;
    if (indices.shape()[other] > x.shape()[other]) return op.refuse("the indices are too long");
    x = slice(x, other, 0, indices.shape()[other]);
  }
  return {gather(x, wrapped(indices, x.shape()[axis]), axis)};
}

/// The indices' last axis holds coordinates along the input's first axes.
Exprs gatherNd(Call& op) {
  Expr x = op[0];
  int64_t last = op[1].rank() - 1;
  int64_t depth = last < 0 ? 0 : op[1].shape().back();
  if (depth < 1 || depth > x.rank()) return op.refuse("the indices do not fit the input");
  Shape shape(op[1].shape().drop_back());
  llvm::append_range(shape, x.shape().drop_front(depth));
  if (!op.allows(shape)) return {};

  Expr row;
  for (int64_t axis : llvm::seq(depth)) {
    int64_t extent = x.shape()[axis];
    Expr coordinate = wrapped(slice(op[1], last, axis, 1), extent);
    // Each is checked on its own, since a wrong one could still make a row that exists.
    if (depth > 1) coordinate = lookUp(iota(op.builder(), extent), coordinate);
    row = row ? row * integer(op.builder(), extent) + coordinate : coordinate;
  }
  Expr rows = reshape(
      x, {elementCount(x.shape().take_front(depth)), elementCount(x.shape().drop_front(depth))});
  return {reshape(gather(rows, flattenRows(row), 0), shape)};
}

constexpr Lowering kLowerings[] = {
    {"embedding", "if", embedding},
    {"gather", "tik", [](Call& op) { return pickSlices(op, op.integer(2)); }},
    {"gather_nd", "ti", gatherNd},
    {"index_sample", "ti", [](Call& op) { return takeAlong(op, 1); }},
    {"index_select", "ti", [](Call& op) { return pickSlices(op, op.integer("axis")); }},
    {"one_hot", "ik", oneHot},
    {"take_along_axis", "ti", [](Call& op) { return takeAlong(op, op.integer("axis")); }},
};

}  // namespace

ArrayRef<Lowering> indexingLowerings() { return kLowerings; }

}  // namespace stepc::paddle
