// Ops that reshape, reorder, repeat, join or split tensors.

#include <algorithm>

#include "compiler/importers/paddle/lowerings.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "mlir/Dialect/Utils/IndexingUtils.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

namespace {

/// An extent of 0 is the input's, and one of -1 is whatever is left.
Exprs reshapeTo(Call& op) {
  Expr x = op[0];
  Integers shape = op.integers(1);
  int64_t* open = nullptr;
  for (int64_t axis : llvm::seq(std::ssize(shape))) {
    if (shape[axis] == 0 && axis < x.rank() && elementCount(x) != 0) shape[axis] = x.shape()[axis];
    if (shape[axis] == -1 && !open) *(open = &shape[axis]) = 1;
  }
  if (!op.allows(shape)) return {};
  if (open && elementCount(shape) != 0) *open = elementCount(x) / elementCount(shape);
  if (elementCount(shape) != elementCount(x)) return op.refuse("changes the number of elements");
  return {reshape(x, shape)};
}

Exprs flatten(Call& op) {
  ArrayRef<int64_t> shape = op[0].shape();
  if (shape.empty()) return {reshape(op[0], 1)};
  int64_t first = op.axis(op.integer("start_axis"), op[0].rank());
  int64_t last = op.axis(op.integer("stop_axis"), op[0].rank());
  if (first > last) return op.refuse("stops before it starts");
  Shape flat(shape.take_front(first));
  flat.push_back(elementCount(shape.slice(first, last - first + 1)));
  llvm::append_range(flat, shape.drop_front(last + 1));
  return {reshape(op[0], flat)};
}

Exprs squeeze(Call& op) {
  Expr x = op[0];
  if (x.rank() == 0) return {x};
  Integers axes = op.integers(1);
  if (axes.empty()) axes = llvm::to_vector(llvm::seq(x.rank()));
  for (int64_t& axis : axes) axis = op.axis(axis, x.rank());
  llvm::erase_if(axes, [&](int64_t axis) { return x.shape()[axis] != 1; });
  return {reshape(x, withoutAxes(x.shape(), axes))};
}

Exprs unsqueeze(Call& op) {
  Shape shape(op[0].shape());
  for (int64_t axis : op.integers(1)) shape = withAxis(shape, op.axis(axis, std::ssize(shape) + 1));
  return {reshape(op[0], shape)};
}

Exprs transpose(Call& op) {
  Integers order = op.integers("perm");
  for (int64_t& axis : order) axis = op.axis(axis, op[0].rank());
  if (op.hasFailed() || std::ssize(order) != op[0].rank() || !isPermutationVector(order))
    return op.refuse("needs each axis once");
  return {permute(op[0], order)};
}

/// An extent of -1 is the input's.
Exprs expandTo(Call& op, Integers shape) {
  for (auto [extent, own] : llvm::zip(llvm::reverse(shape), llvm::reverse(op[0].shape()))) {
    if (extent == -1) extent = own;
  }
  if (!op.stretches(op[0], shape)) return {};
  return {broadcast(op[0], shape)};
}

Exprs broadcastTogether(Call& op) {
  Shape shape;
  for (Expr x : op.list(0)) shape = broadcastShapes(shape, x.shape()).value_or(shape);
  if (!llvm::all_of(op.list(0), [&](Expr x) { return op.stretches(x, shape); })) return {};
  return llvm::map_to_vector<1>(op.list(0), [&](Expr x) { return broadcast(x, shape); });
}

/// Repeats along `axis`: the whole if the copies' own axis is `axis`, each element if the next.
Expr repeat(Call& op, Expr x, int64_t axis, int64_t copiesAxis, int64_t copies) {
  Shape spread = withAxis(x.shape(), copiesAxis, copies);
  if (copies == 1 || !op.allows(spread)) return x;
  Expr copied = broadcast(reshape(x, withAxis(x.shape(), copiesAxis)), spread);
  return reshape(copied, withExtent(x.shape(), axis, x.shape()[axis] * copies));
}

Exprs tile(Call& op) {
  Integers copies = op.integers(1);
  Shape shape(op[0].shape());
  while (shape.size() < copies.size()) shape = withAxis(shape, 0);
  Expr x = reshape(op[0], shape);
  for (auto [axis, count] : llvm::zip(llvm::reverse(llvm::seq(x.rank())), llvm::reverse(copies)))
    x = repeat(op, x, axis, axis, count);
  return {x};
}

Exprs repeatInterleave(Call& op) {
  int64_t axis = op.axis(op.integer("axis"), op[0].rank());
  if (op.hasFailed()) return {};
  return {repeat(op, op[0], axis, axis + 1, op.integer("repeats"))};
}

Exprs flip(Call& op) {
  Expr x = op[0];
  for (int64_t axis : op.integers("axis")) x = apply<ReverseOp>(x, op.axis(axis, x.rank()));
  return {x};
}

Exprs roll(Call& op) {
  Integers axes = op.integers("axis");
  Expr x = axes.empty() ? reshape(op[0], elementCount(op[0])) : op[0];
  if (axes.empty()) axes = {0};
  Integers shifts = op.integers(1);
  if (shifts.size() != axes.size()) return op.refuse("needs a shift for each axis");
  for (auto [axis, shift] : llvm::zip(axes, shifts)) {
    axis = op.axis(axis, x.rank());
    if (op.hasFailed() || x.shape()[axis] == 0) continue;
    int64_t moved = llvm::mod(shift, x.shape()[axis]);
    int64_t rest = x.shape()[axis] - moved;
    if (moved != 0) x = concat({slice(x, axis, rest, moved), slice(x, axis, 0, rest)}, axis);
  }
  return {reshape(x, op[0].shape())};
}

Exprs concatenate(Call& op) {
  int64_t axis = op.axis(op.integer(1), op[0].rank());
  auto fits = [&](Expr part) { return part.rank() == op[0].rank(); };
  if (op.hasFailed() || !llvm::all_of(op.list(0), fits))
    return op.refuse("the tensors must have one rank");
  return {concat(op.list(0), axis)};
}

Exprs stack(Call& op) {
  int64_t axis = op.axis(op.integer("axis"), op[0].rank() + 1);
  Exprs parts;
  for (Expr part : op.list(0)) {
    if (part.shape() != op[0].shape()) return op.refuse("the tensors must have one shape");
    parts.push_back(reshape(part, withAxis(part.shape(), axis)));
  }
  return {concat(parts, axis)};
}

Exprs splitInto(Expr x, int64_t axis, ArrayRef<int64_t> extents) {
  SmallVector<Type> types;
  for (int64_t extent : extents)
    types.push_back(RankedTensorType::get(withExtent(x.shape(), axis, extent), x.elementType()));
  auto split = x.builder().create<SplitOp>(types, x, axis);
  return llvm::map_to_vector<1>(split.getParts(),
                                [&](Value part) { return Expr(x.builder(), part); });
}

/// One section may be -1, for what the others leave.
Exprs splitBySections(Call& op) {
  int64_t axis = op.axis(op.integer(2), op[0].rank());
  if (op.hasFailed()) return {};
  Integers sections = op.integers(1);
  int64_t left = op[0].shape()[axis];
  for (int64_t section : sections) {
    if (section < -1 || section > left) return op.refuse("the sections do not fit the axis");
    left -= std::max<int64_t>(section, 0);
  }
  std::ranges::replace(sections, -1, left);
  return splitInto(op[0], axis, sections);
}

Exprs splitEvenly(Call& op, int64_t axis, int64_t parts) {
  if (op.hasFailed() || parts < 1 || parts != op.listedResults() ||
      op[0].shape()[axis] % parts != 0)
    return op.refuse("cannot make equal parts");
  return splitInto(op[0], axis, Integers(parts, op[0].shape()[axis] / parts));
}

Exprs unbind(Call& op) {
  int64_t axis = op.axis(op.integer("axis"), op[0].rank());
  if (op.hasFailed()) return {};
  Exprs parts = splitEvenly(op, axis, op[0].shape()[axis]);
  for (Expr& part : parts) part = reshape(part, withoutAxes(part.shape(), axis));
  return parts;
}

constexpr auto kListing = Lowering::Listing;

constexpr Lowering kLowerings[] = {
    {"broadcast_tensors", "l", broadcastTogether, kListing},
    {"concat", "lk", concatenate},
    {"expand", "tk", [](Call& op) { return expandTo(op, op.integers(1)); }},
    {"expand_as", "tT",
     [](Call& op) {
       return expandTo(op, op[1] ? Integers(op[1].shape()) : op.integers("target_shape"));
     }},
    {"flatten", "t", flatten},
    {"flip", "t", flip},
    {"repeat_interleave", "t", repeatInterleave},
    {"reshape", "tk", reshapeTo},
    {"roll", "tk", roll},
    {"split", "tkk", splitBySections, kListing},
    {"split_with_num", "tk",
     [](Call& op) {
       return splitEvenly(op, op.axis(op.integer(1), op[0].rank()), op.integer("num"));
     },
     kListing},
    {"squeeze", "tk", squeeze},
    {"stack", "l", stack},
    {"tile", "tk", tile},
    {"transpose", "t", transpose},
    {"unbind", "t", unbind, kListing},
    {"unsqueeze", "tk", unsqueeze},
    {"unstack", "t", unbind, kListing},
};

}  // namespace

ArrayRef<Lowering> viewLowerings() { return kLowerings; }

}  // namespace stepc::paddle
