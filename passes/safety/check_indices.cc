#include <tuple>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/expr.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/reduction_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/stage_ops.h"
#include "dialects/train/step_ops.h"
#include "llvm/Support/FormatVariadic.h"
#include "mlir/IR/Matchers.h"
#include "passes/safety/passes.h"

namespace stepc {

#define GEN_PASS_DEF_CHECKINDICESPASS
#include "passes/safety/passes.h.inc"

using namespace mlir;
using train::Comparison;
using train::Expr;

namespace {

// The encoding that train.report_fault describes.
constexpr int64_t kLastCheck = 32767;
constexpr int kValueBits = 48;
constexpr int64_t kValueBias = int64_t{1} << (kValueBits - 1);

/// Marks the report that this pass makes, so that a second run adds nothing.
constexpr StringLiteral kCoversIndices = "covers_indices";

/// Whether the indices are `min(max(x, low), high)`, with constant bounds in range.
bool isClamped(Value indices, int64_t extent) {
  auto isInRange = [&](Value bound) {
    APInt value;
    return matchPattern(bound, m_ConstantInt(&value)) && value.isNonNegative() && value.slt(extent);
  };
  auto upper = indices.getDefiningOp<train::MinOp>();
  auto lower = upper ? upper.getLhs().getDefiningOp<train::MaxOp>() : nullptr;
  return lower && isInRange(lower.getRhs()) && isInRange(upper.getRhs());
}

bool isKnownToFit(const train::IndexUse& use) {
  Value source = use.indices;
  if (elementCount(source) == 0) return true;
  while (isa_and_present<train::Viewing, train::BatchedOp, train::NextStageOp>(
      source.getDefiningOp())) {
    source = source.getDefiningOp()->getOperand(0);
  }
  if (isClamped(source, use.extent)) return true;
  if (source.getDefiningOp<train::IotaOp>()) return elementCount(source) <= use.extent;
  if (auto topk = source.getDefiningOp<train::TopKOp>(); topk && source == topk.getIndices()) {
    return shapeOf(topk.getInput())[topk.getAxis()] <= use.extent;
  }
  DenseIntElementsAttr constants;
  return matchPattern(source, m_Constant(&constants)) &&
         llvm::all_of(constants, [&](const APInt& index) {
           return !index.isNegative() && index.getSExtValue() < use.extent;
         });
}

Expr faultCode(ImplicitLocOpBuilder& builder, const train::IndexUse& use, int64_t check) {
  auto number = [&](int64_t value) { return train::integer(builder, value); };
  Expr indices = cast(Expr(builder, use.indices), builder.getI64Type());
  Expr isBad = compare(Comparison::Lt, indices, number(0)) |
               compare(Comparison::Ge, indices, number(use.extent));
  if (use.ignored) isBad = isBad & compare(Comparison::Ne, indices, number(*use.ignored));
  Expr value = min(max(indices, number(1 - kValueBias)), number(kValueBias - 1));
  Expr code = value + number(((kLastCheck - check) << kValueBits) + kValueBias);
  return reduceAll(train::Reduction::Max, select(isBad, code, number(0)));
}

train::CheckAttr describe(train::Indexing op, const train::IndexUse& use) {
  std::string message = llvm::formatv("{0} {{} is out of range: {1} takes 0 to {2}", use.noun,
                                      op->getName().stripDialect(), use.extent - 1);
  if (use.ignored) message += llvm::formatv(", or {0} to ignore it", *use.ignored);
  return train::CheckAttr::get(op.getContext(), StringAttr::get(op.getContext(), message),
                               op.getLoc());
}

LogicalResult checkIndices(train::StepOp step) {
  for (train::ReportFaultOp report : step.getOps<train::ReportFaultOp>()) {
    if (report->hasAttr(kCoversIndices)) return success();
  }
  ImplicitLocOpBuilder builder(step.getLoc(), step.getContext());
  DenseSet<std::tuple<Value, int64_t, int64_t>> tested;
  SmallVector<Attribute> checks;
  Expr code;
  WalkResult walked = step.walk([&](train::Indexing op) -> WalkResult {
    train::IndexUse use = op.getIndexUse();
    if (isKnownToFit(use) ||
        !tested.insert({use.indices, use.extent, use.ignored.value_or(0)}).second) {
      return success();
    }
    if (op->getParentOp() != step) {
      op.emitWarning("indices inside a loop are clamped, not checked");
      return success();
    }
    if (std::ssize(checks) > kLastCheck) {
      return op.emitError() << "a step can check at most " << kLastCheck + 1 << " sets of indices";
    }
    builder.setLoc(op.getLoc());
    builder.setInsertionPoint(op);
    Expr next = faultCode(builder, use, std::ssize(checks));
    code = code ? max(code, next) : next;
    checks.push_back(describe(op, use));
    return success();
  });
  if (code) {
    auto report = builder.create<train::ReportFaultOp>(code, builder.getArrayAttr(checks));
    report->setAttr(kCoversIndices, builder.getUnitAttr());
  }
  return failure(walked.wasInterrupted());
}

struct CheckIndicesPass : impl::CheckIndicesPassBase<CheckIndicesPass> {
  void runOnOperation() override {
    for (train::StepOp step : getOperation().getOps<train::StepOp>()) {
      if (failed(checkIndices(step))) return signalPassFailure();
    }
  }
};

}  // namespace
}  // namespace stepc
