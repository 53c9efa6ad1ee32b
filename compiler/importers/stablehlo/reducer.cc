#include "compiler/importers/stablehlo/reducer.h"

#include "compiler/importers/stablehlo/converter.h"
#include "compiler/importers/stablehlo/numbers.h"
#include "dialects/train/reference.h"
#include "llvm/ADT/StringSwitch.h"
#include "mlir/IR/Matchers.h"

namespace stepc::stablehlo {

using namespace mlir;
using train::Reduction;

namespace {

std::optional<Reduction> reductionOf(StringRef name, Type element) {
  llvm::StringSwitch<std::optional<Reduction>> cases(name);
  cases.Case("stablehlo.maximum", Reduction::Max).Case("stablehlo.minimum", Reduction::Min);
  if (element.isInteger(1)) {
    cases.Cases("stablehlo.or", "stablehlo.add", Reduction::Max)
        .Cases("stablehlo.and", "stablehlo.multiply", Reduction::Min);
  } else {
    cases.Case("stablehlo.add", Reduction::Sum).Case("stablehlo.multiply", Reduction::Product);
  }
  return cases.Default(std::nullopt);
}

}  // namespace

std::optional<Reducer> Reducer::match(Region& body) {
  if (!body.hasOneBlock() || body.getNumArguments() != 2 || !llvm::hasNItems(body.front(), 2))
    return std::nullopt;
  Operation& op = body.front().front();
  Operation& last = body.front().back();
  auto type = dyn_cast<RankedTensorType>(body.getArgument(0).getType());
  if (!type || type.getRank() != 0 || body.getArgument(1).getType() != type ||
      op.getNumOperands() != 2 || !llvm::is_contained(op.getOperands(), body.getArgument(0)) ||
      !llvm::is_contained(op.getOperands(), body.getArgument(1)) || op.getNumResults() != 1 ||
      op.getResult(0).getType() != type || !isReturn(&last) ||
      !llvm::equal(last.getOperands(), op.getResults())) {
    return std::nullopt;
  }
  Type element = type.getElementType();
  std::optional<Reduction> reduction = reductionOf(op.getName().getStringRef(), element);
  return reduction ? std::optional(Reducer{*reduction, element}) : std::nullopt;
}

Expr Reducer::identity(ImplicitLocOpBuilder& builder) const {
  return recode(train::constant(builder, train::identityOf(reduction, signless(element))));
}

bool Reducer::isIdentity(Expr value) const {
  return matchPattern(compare(Comparison::Eq, value, identity(value.builder())).value(), m_One());
}

Expr Reducer::combine(Expr lhs, Expr rhs) const {
  if (reduction == Reduction::Sum) return lhs + rhs;
  if (reduction == Reduction::Product) return lhs * rhs;
  return (reduction == Reduction::Max ? maximum : minimum)(lhs, rhs, element);
}

Expr Reducer::reduce(Expr input, ArrayRef<int64_t> axes) const {
  return recode(train::reduce(reduction, recode(input), axes));
}

Expr Reducer::recode(Expr input) const {
  bool orders = reduction == Reduction::Max || reduction == Reduction::Min;
  return orders && element.isUnsignedInteger() ? flipTopBit(input) : input;
}

}  // namespace stepc::stablehlo
