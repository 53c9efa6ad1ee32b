#include "compiler/importers/stablehlo/pointwise.h"

#include "compiler/importers/stablehlo/arrays.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

template <typename Formula>
Rule uniformRule(int operands, Sorts sorts, Formula formula) {
  auto convert = [=](SourceOp& op) -> Exprs {
    if (!expectUniformOperands(op, sorts)) return {};
    Type element = op.operandType(0).getElementType();
    return applyPointwise(op, [&](ArrayRef<Expr> x) { return formula(x, element); });
  };
  return {operands, convert, Rule::kPointwise};
}

}  // namespace

Sorts sortOf(Type element) {
  if (isa<FloatType>(element)) return element.isF64() ? kDoubles : kNarrowFloats;
  if (element.isInteger(1)) return kBooleans;
  return element.isUnsignedInteger() ? kUnsigned : kSigned;
}

Rule unaryRule(Sorts sorts, Expr (*formula)(Expr)) {
  return uniformRule(1, sorts, [=](ArrayRef<Expr> x, Type) { return formula(x[0]); });
}

Rule binaryRule(Sorts sorts, Expr (*formula)(Expr, Expr)) {
  return uniformRule(2, sorts, [=](ArrayRef<Expr> x, Type) { return formula(x[0], x[1]); });
}

Rule binaryRule(Sorts sorts, Expr (*formula)(Expr, Expr, Type)) {
  return uniformRule(2, sorts,
                     [=](ArrayRef<Expr> x, Type element) { return formula(x[0], x[1], element); });
}

Exprs applyPointwise(SourceOp& op, function_ref<Expr(ArrayRef<Expr>)> formula) {
  ArrayRef<int64_t> shape = op.resultType().getShape();
  auto fits = [&](Value operand) { return shapeOf(operand).empty() || shapeOf(operand) == shape; };
  if (!op.expect(llvm::all_of(op->getOperands(), fits), "an operand has another shape")) return {};
  Expr result = formula(llvm::map_to_vector(op.operands(), unbroadcast));
  // What is declared as a scalar has axes in a body that is applied to whole tensors.
  return {shape.empty() ? result : broadcast(result, shape)};
}

bool expectUniformOperands(SourceOp& op, Sorts sorts) {
  Type element = op.operandType(0).getElementType();
  if (!(sortOf(element) & sorts)) {
    std::string name;
    llvm::raw_string_ostream(name) << element;
    op.refuse("is not supported on " + name);
  }
  op.expect(llvm::all_equal(op->getOperandTypes()), "its operands differ in type");
  return op.expect(op.operandType(0).getShape() == op.resultType().getShape(),
                   "its result has another shape");
}

}  // namespace stepc::stablehlo
