// Calls are inlined, loops are unrolled, and branches all run before one's results are chosen.

#include "compiler/importers/stablehlo/arrays.h"
#include "compiler/importers/stablehlo/body.h"
#include "compiler/importers/stablehlo/converter.h"
#include "compiler/importers/stablehlo/numbers.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

constexpr int kMostTrips = 1024;

Exprs run(SourceOp& op, Region& region, ArrayRef<Expr> arguments) {
  if (op.hasFailed()) return {};
  FailureOr<Exprs> results = op.converter().run(region, arguments);
  return failed(results) ? op.fail() : std::move(*results);
}

bool isScalarOf(Expr value, unsigned width) {
  return value.rank() == 0 && value.elementType().isInteger(width);
}

Exprs forward(SourceOp& op) { return Exprs(op.operands()); }

Exprs convertCall(SourceOp& op) {
  func::FuncOp callee = calleeOf(op.operator->(), op.converter().functions());
  if (!op.expect(callee, "it names no function of the module")) return {};
  return run(op, callee.getBody(), op.operands());
}

Exprs convertWhile(SourceOp& op) {
  if (!op.expect(op->getNumRegions() == 2, "it needs a condition and a body")) return {};
  Exprs carried(op.operands());
  for (int trip = 0; trip <= kMostTrips; ++trip) {
    Exprs condition = run(op, op->getRegion(0), carried);
    if (!op.expect(condition.size() == 1 && isScalarOf(condition[0], 1),
                   "its condition must give one boolean")) {
      return {};
    }
    std::optional<int64_t> goesOn = knownInteger(condition[0]);
    if (!goesOn) return op.refuse("is not supported where the number of trips depends on data");
    if (!*goesOn) return carried;
    carried = run(op, op->getRegion(1), carried);
  }
  return op.refuse("is unrolled, and may make at most " + Twine(kMostTrips) + " trips");
}

/// Every op is safe on any values, so a branch that is not taken does no harm.
Exprs chooseBranch(SourceOp& op, function_ref<Expr(unsigned branch)> isChosen) {
  Exprs results;
  for (Region& branch : llvm::reverse(op->getRegions())) {
    bool isLast = &branch == &op->getRegions().back();
    Expr chosen = isLast ? Expr() : isChosen(branch.getRegionNumber());
    if (chosen && knownInteger(chosen) == 0) continue;
    Exprs values = run(op, branch, {});
    auto agree = [](Expr a, Expr b) { return a.value().getType() == b.value().getType(); };
    if (!op.expect(isLast || std::ranges::equal(values, results, agree),
                   "its branches give different types")) {
      return {};
    }
    for (auto [value, otherwise] : llvm::zip(values, results))
      value = select(chosen, value, otherwise);
    results = values;
  }
  return results;
}

Exprs convertIf(SourceOp& op) {
  if (!op.expect(op->getNumRegions() == 2 && isScalarOf(op.operand(0), 1),
                 "it needs one boolean and two branches")) {
    return {};
  }
  return chooseBranch(op, [&](unsigned) { return op.operand(0); });
}

Exprs convertCase(SourceOp& op) {
  if (!op.expect(isScalarOf(op.operand(0), 32), "its index must be one i32")) return {};
  return chooseBranch(
      op, [&](unsigned branch) { return compare(Comparison::Eq, op.operand(0), branch); });
}

Exprs convertMap(SourceOp& op) {
  if (!op.expect(!op.operands().empty() && haveOneShape(op.operands()) && op->getNumRegions() == 1,
                 "it needs inputs of one shape, and a body")) {
    return {};
  }
  FailureOr<Exprs> results = op.converter().runPointwise(op->getRegion(0), op.operands());
  if (failed(results)) return op.fail();
  return mapEach(*results, [&](Expr each) { return broadcast(each, op.operand(0).shape()); });
}

}  // namespace

void addControlFlowRules(Rules& rules) {
  rules.insert({
      {"func.call", {Rule::kVariadic, convertCall, Rule::kPointwise}},
      {"stablehlo.composite", {Rule::kVariadic, convertCall, Rule::kPointwise}},
      {"stablehlo.while", {Rule::kVariadic, convertWhile}},
      {"stablehlo.if", {1, convertIf}},
      {"stablehlo.case", {1, convertCase}},
      {"stablehlo.map", {Rule::kVariadic, convertMap}},
      // These only advise a compiler.
      {"stablehlo.optimization_barrier", {Rule::kVariadic, forward, Rule::kPointwise}},
      {"stablehlo.custom_call @Sharding", {1, forward}},
      {"sdy.sharding_constraint", {1, forward}},
      {"sdy.reshard", {1, forward}},
  });
}

}  // namespace stepc::stablehlo
