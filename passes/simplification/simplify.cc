#include "dialects/train/elementwise_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/layer_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/step_ops.h"
#include "mlir/IR/Matchers.h"
#include "passes/fusion/decompose.h"
#include "passes/fusion/inlining.h"
#include "passes/simplification/passes.h"
#include "passes/support/ordering.h"

namespace stepc {

#define GEN_PASS_DEF_SIMPLIFYPASS
#include "passes/simplification/passes.h.inc"

using namespace mlir;
using train::Expr;

namespace {

/// The op that makes a value, through reshapes, if nothing else uses what it makes.
template <typename Op>
Op soleProducer(Value value) {
  if (!value.hasOneUse()) return nullptr;
  auto view = value.getDefiningOp<train::ReshapeOp>();
  return view ? soleProducer<Op>(view.getInput()) : value.getDefiningOp<Op>();
}

/// Whether the value, or a view of it, is used by an op that no kernel does.
bool needsMemory(Value value) {
  return llvm::any_of(value.getUsers(), [](Operation* user) {
    return isa<train::Viewing>(user) ? needsMemory(user->getResult(0)) : !isFusible(user);
  });
}

// Each rewrite builds a value with the elements of the op's result, or else changes nothing.

Value skipUnitReduction(ImplicitLocOpBuilder&, Operation* op) {
  auto reduction = dyn_cast<train::Reducing>(op);
  bool isIdle = reduction && elementCount(reduction.getInput()) == elementCount(op->getResult(0));
  return isIdle ? Value(reduction.getInput()) : Value();
}

Value transposeProduct(ImplicitLocOpBuilder& builder, Operation* op) {
  auto transpose = dyn_cast<train::TransposeOp>(op);
  if (!transpose || !transpose.getInput().hasOneUse()) return nullptr;
  auto product = transpose.getInput().getDefiningOp<train::MatmulOp>();
  ArrayRef<int64_t> permutation = transpose.getPermutation();
  if (!product || product.getAddend() || permutation.back() != std::ssize(permutation) - 2) {
    return nullptr;
  }
  builder.setInsertionPoint(product);
  builder.setLoc(product.getLoc());
  auto [lhs, rhs] = train::exprs(builder, product.getLhs(), product.getRhs());
  Expr left = transposeMatrices(rhs);
  Expr right = transposeMatrices(lhs);
  bool widens = product.getType().getElementType() != lhs.elementType();
  Expr same = transposeMatrices(widens ? wideMatmul(left, right) : matmul(left, right));
  return train::make<train::TransposeOp>(builder, shapeOf(transpose), same.elementType(),
                                         same.value(), permutation);
}

/// In 16 bits this would leave out a rounding.
Value absorbBias(ImplicitLocOpBuilder& builder, Value summand, Value bias) {
  auto product = soleProducer<train::MatmulOp>(summand);
  if (!product || product.getAddend() || !product.getType().getElementType().isF32() ||
      shapeOf(bias).empty()) {
    return nullptr;
  }
  int64_t columns = shapeOf(product).back();
  if (shapeOf(bias).back() != columns || elementCount(bias) != columns ||
      !shapeOf(summand).equals(shapeOf(*summand.user_begin()->result_begin()))) {
    return nullptr;
  }
  builder.setLoc(product.getLoc());
  return builder.create<train::MatmulOp>(product.getType(), product.getLhs(), product.getRhs(),
                                         reshape(Expr(builder, bias), columns).value());
}

Value scatterInto(ImplicitLocOpBuilder& builder, Value sparse, Value dense) {
  auto op = soleProducer<train::ScatterOp>(sparse);
  if (!op || op.getMode() != train::ScatterMode::Add ||
      !matchPattern(op.getInput(), m_AnyZeroFloat()) || sparse.getType() != dense.getType() ||
      !dense.hasOneUse() || elementBytes(dense.getType()) < 4) {
    return nullptr;
  }
  Value sum = sparse.user_begin()->getResult(0);
  if (!soleProducer<train::MatmulOp>(dense) && !needsMemory(sum)) return nullptr;
  builder.setLoc(op.getLoc());
  auto [table, indices, updates] = train::exprs(builder, dense, op.getIndices(), op.getUpdates());
  return train::scatter(op.getMode(), reshape(table, shapeOf(op)), indices, updates, op.getAxis());
}

/// A rewrite of a sum, whichever way round that is written.
template <Value (*Rewrite)(ImplicitLocOpBuilder&, Value, Value)>
Value ofSum(ImplicitLocOpBuilder& builder, Operation* op) {
  auto sum = dyn_cast<train::AddOp>(op);
  if (!sum) return nullptr;
  Value result = Rewrite(builder, sum.getLhs(), sum.getRhs());
  return result ? result : Rewrite(builder, sum.getRhs(), sum.getLhs());
}

/// The dead ops that one rewrite leaves would count as users for the next.
void simplify(Block& block) {
  for (auto rewrite :
       {skipUnitReduction, transposeProduct, ofSum<absorbBias>, ofSum<scatterInto>}) {
    eraseDeadOps(block);
    for (Operation& op : block) {
      ImplicitLocOpBuilder builder(op.getLoc(), &op);
      Value simpler = rewrite(builder, &op);
      if (!simpler) continue;
      op.getResult(0).replaceAllUsesWith(
          train::reshape({builder, simpler}, shapeOf(op.getResult(0))));
    }
  }
  eraseDeadOps(block);
}

struct SimplifyPass : impl::SimplifyPassBase<SimplifyPass> {
  void runOnOperation() override {
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      if (!findGradientRequest(step)) simplify(*step.getBody());
    }
  }
};

}  // namespace
}  // namespace stepc
