// Matrix products and layer norm.

#include <functional>
#include <string>

#include "compiler/importers/paddle/lowerings.h"
#include "dialects/train/layer_ops.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/StringExtras.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

namespace {

/// As in NumPy, a vector is a row on the left and a column on the right.
Exprs multiply(Call& op, bool transposeLhs, bool transposeRhs, Expr addend = {}) {
  Expr lhs = op[0];
  Expr rhs = op[1];
  if (lhs.rank() == 0 || rhs.rank() == 0) return op.refuse("needs vectors or matrices");
  if (lhs.rank() > 1 && transposeLhs) lhs = transposeMatrices(lhs);
  if (rhs.rank() > 1 && transposeRhs) rhs = transposeMatrices(rhs);
  if (lhs.rank() == 1) lhs = reshape(lhs, withAxis(lhs.shape(), 0));
  if (rhs.rank() == 1) rhs = reshape(rhs, withAxis(rhs.shape(), 1));
  if (!broadcastShapes(lhs.shape().drop_back(2), rhs.shape().drop_back(2)))
    return op.refuse("the batch axes do not broadcast");
  Expr product = matmul(lhs, rhs, addend);
  Integers added;
  if (op[0].rank() == 1) added.push_back(product.rank() - 2);
  if (op[1].rank() == 1) added.push_back(product.rank() - 1);
  return {reshape(product, withoutAxes(product.shape(), added))};
}

Exprs addProduct(Call& op) {
  if (op[1].rank() != 2 || op[2].rank() != 2) return op.refuse("needs matrices");
  return {matmul(op[1] * op.number("alpha"), op[2], op[0] * op.number("beta"))};
}

Exprs dot(Call& op) {
  Expr terms = op[0] * op[1];
  if (terms.rank() == 0) return op.refuse("needs vectors");
  return {reshape(sum(terms, terms.rank() - 1), terms.shape().drop_back())};
}

/// A tensor with a letter for each axis.
struct Term {
  Expr tensor;
  std::string letters;

  bool isWellFormed() const {
    auto isOnce = [&](char letter) {
      return llvm::isAlpha(letter) && llvm::count(letters, letter) == 1;
    };
    return std::ssize(letters) == tensor.rank() && llvm::all_of(letters, isOnce);
  }

  Shape extentsOf(StringRef some) const {
    Shape extents;
    for (char letter : some) extents.push_back(tensor.shape()[letters.find(letter)]);
    return extents;
  }

  /// Sums along the other axes.
  Expr arrangedAs(StringRef wanted) const {
    Integers order;
    Integers summed;
    for (char letter : wanted) order.push_back(static_cast<int64_t>(letters.find(letter)));
    for (int64_t axis : llvm::seq(tensor.rank())) {
      if (!wanted.contains(letters[axis])) summed.push_back(axis);
    }
    llvm::append_range(order, summed);
    return reshape(permute(sum(tensor, summed), order), extentsOf(wanted));
  }

  /// Keeps the batch axes, and merges two more groups of axes into rows and columns.
  Expr asMatrices(const std::string& batch, const std::string& rows,
                  const std::string& columns) const {
    Shape shape = extentsOf(batch);
    shape.append({elementCount(extentsOf(rows)), elementCount(extentsOf(columns))});
    return reshape(arrangedAs(batch + rows + columns), shape);
  }
};

/// One batched matrix product, which keeps the letters of `output`.
Term contract(Call& op, const Term& lhs, const Term& rhs, StringRef output) {
  std::string batch;
  std::string inner;
  std::string rows;
  std::string columns;
  for (char letter : lhs.letters) {
    bool isShared = llvm::is_contained(rhs.letters, letter);
    if (isShared || output.contains(letter))
      (!isShared ? rows : output.contains(letter) ? batch : inner) += letter;
  }
  for (char letter : rhs.letters) {
    if (!llvm::is_contained(lhs.letters, letter) && output.contains(letter)) columns += letter;
  }
  Shape shape = lhs.extentsOf(batch + rows);
  llvm::append_range(shape, rhs.extentsOf(columns));
  if (!op.require(lhs.extentsOf(batch + inner) == rhs.extentsOf(batch + inner),
                  "a letter must have one extent") ||
      !op.allows(shape)) {
    return lhs;
  }
  Expr product = matmul(lhs.asMatrices(batch, rows, inner), rhs.asMatrices(batch, inner, columns));
  return {reshape(product, shape), batch + rows + columns};
}

/// Paddle's Python has spelled out any ellipsis, and has cut a longer product into pairs.
Exprs einsum(Call& op) {
  auto [inputs, output] = op.text("equation").split("->");
  SmallVector<StringRef, 2> words;
  inputs.split(words, ',');
  SmallVector<Term, 2> terms;
  for (auto [tensor, word] : llvm::zip(op.list(0), words)) terms.push_back({tensor, word.str()});
  auto isKept = [&](char letter) {
    return output.count(letter) == 1 && llvm::isAlpha(letter) && inputs.contains(letter);
  };
  if (words.size() > 2 || words.size() != op.list(0).size() ||
      !llvm::all_of(terms, std::mem_fn(&Term::isWellFormed)) || !llvm::all_of(output, isKept)) {
    return op.refuse("'" + op.text("equation") +
                     "' is not supported; a term must have one letter " +
                     "for each axis, and none twice");
  }
  Term result = terms.size() == 1 ? terms[0] : contract(op, terms[0], terms[1], output);
  if (op.hasFailed()) return {};
  return {result.arrangedAs(output)};
}

Exprs layerNorm(Call& op) {
  Expr x = op[0];
  int64_t first = op.axis(op.integer("begin_norm_axis"), x.rank());
  if (op.hasFailed()) return {};
  Shape rows =
      withAxis(x.shape().take_front(first), first, elementCount(x.shape().drop_front(first)));
  auto flat = [](Expr weight) { return weight ? reshape(weight, elementCount(weight)) : weight; };
  Expr scale = flat(op[1]);
  Expr bias = flat(op[2]);
  FloatAttr epsilon = op.builder().getF64FloatAttr(op.number("epsilon"));
  return {reshape(apply<LayerNormOp>(reshape(x, rows), scale, bias, epsilon), x.shape())};
}

constexpr Lowering kLowerings[] = {
    {"addmm", "fss", addProduct},
    {"bmm", "ts", [](Call& op) { return multiply(op, false, false); }},
    {"dot", "tp", dot},
    {"einsum", "l", einsum, Lowering::Composite},
    {"layer_norm", "fFF", layerNorm},
    {"linear_v2", "fss",
     [](Call& op) { return multiply(op, false, op.flag("transpose_weight", false), op[2]); }},
    {"matmul", "ts",
     [](Call& op) { return multiply(op, op.flag("transpose_x"), op.flag("transpose_y")); }},
};

}  // namespace

ArrayRef<Lowering> layerLowerings() { return kLowerings; }

}  // namespace stepc::paddle
