#include "dialects/train/training_ops.h"

#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::train {

using namespace mlir;

namespace {

ParseResult parseSharedTypes(OpAsmParser& parser, SmallVectorImpl<Type>& operands,
                             SmallVectorImpl<Type>& results) {
  if (parser.parseTypeList(operands)) return failure();
  results.assign(operands);
  return success();
}

void printSharedTypes(OpAsmPrinter& printer, Operation*, TypeRange operands, TypeRange) {
  llvm::interleaveComma(operands, printer);
}

}  // namespace
}  // namespace stepc::train

#define GET_OP_CLASSES
#include "dialects/train/training_ops.cc.inc"

namespace stepc::train {

void registerTrainingOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/training_ops.cc.inc"
      >();
}

namespace {

struct SettingRule {
  Optimizer optimizer;
  Setting initial;
  /// A value must lie in [0, limit).
  double limit = std::numeric_limits<double>::infinity();
};

const std::array<SettingRule, 8> kSettingRules = {{
    {Optimizer::Adamw, {"lr", 1e-3}},
    {Optimizer::Adamw, {"beta1", 0.9}, 1},
    {Optimizer::Adamw, {"beta2", 0.999}, 1},
    {Optimizer::Adamw, {"eps", 1e-8}},
    {Optimizer::Adamw, {"weight_decay", 1e-2}},
    {Optimizer::Sgd, {"lr", 1e-3}},
    {Optimizer::Sgd, {"momentum", 0}},
    {Optimizer::Sgd, {"weight_decay", 0}},
}};

std::optional<double> numberOf(Attribute attribute) {
  if (auto real = dyn_cast_if_present<FloatAttr>(attribute)) return real.getValueAsDouble();
  auto whole = dyn_cast_if_present<IntegerAttr>(attribute);
  if (!whole || isa<BoolAttr>(whole)) return std::nullopt;
  return whole.getValue().signedRoundToDouble();
}

}  // namespace

// train.grad

LogicalResult GradOp::verify() {
  if (getVariables().empty()) return emitOpError("needs at least one variable");
  if (llvm::equal(getVariables().getTypes(), getGradients().getTypes())) return success();
  return emitOpError() << "must give the types of its variables, " << getVariables().getTypes()
                       << ", not " << getGradients().getTypes();
}

// train.minimize

LogicalResult MinimizeOp::verify() {
  for (NamedAttribute setting : getSettings()) {
    const auto* rule = llvm::find_if(kSettingRules, [&](const SettingRule& candidate) {
      return candidate.optimizer == getOptimizer() && candidate.initial.name == setting.getName();
    });
    if (rule == kSettingRules.end()) {
      return emitOpError() << stringifyOptimizer(getOptimizer()) << " has no setting "
                           << setting.getName();
    }
    std::optional<double> value = numberOf(setting.getValue());
    if (value && *value >= 0 && *value < rule->limit) continue;
    return emitOpError() << "setting " << setting.getName() << " must be a number in [0, "
                         << (rule->limit == 1 ? "1" : "infinity") << "), not "
                         << setting.getValue();
  }
  return success();
}

SmallVector<Setting> settingsOf(MinimizeOp op) {
  SmallVector<Setting> settings;
  for (const SettingRule& rule : kSettingRules) {
    if (rule.optimizer != op.getOptimizer()) continue;
    auto [name, initial] = rule.initial;
    settings.push_back({name, numberOf(op.getSettings().get(name)).value_or(initial)});
  }
  return settings;
}

// train.skip_if

LogicalResult SkipIfOp::verify() {
  for (auto name : getExceptions().getAsRange<FlatSymbolRefAttr>()) {
    if (llvm::none_of((*this)->getBlock()->getOps<CommitOp>(),
                      [&](CommitOp commit) { return commit.getStateAttr() == name; })) {
      return emitOpError() << "excepts " << name << ", which the step does not commit";
    }
  }
  return success();
}

// train.adamw

MutableOperandRange AdamWOp::getGradientOperands() { return getGradientMutable(); }

Tensors AdamWOp::evaluate(Operands operands, const EvaluationContext&) {
  Tensors results = {operands[0], operands[2], operands[3], operands[4]};
  double count = operands[4].real(0) + 1;
  double rate = operands[5].real(0);
  double beta1 = operands[6].real(0);
  double beta2 = operands[7].real(0);
  double epsilon = operands[8].real(0);
  double decay = operands[9].real(0);
  double correction1 = 1 - std::pow(beta1, count);
  double correction2 = 1 - std::pow(beta2, count);
  for (int64_t i : llvm::seq(operands[0].size())) {
    double gradient = operands[1].real(i);
    double average = beta1 * operands[2].real(i) + (1 - beta1) * gradient;
    double squareAverage = beta2 * operands[3].real(i) + (1 - beta2) * gradient * gradient;
    double direction = average / correction1 / (std::sqrt(squareAverage / correction2) + epsilon);
    results[0].setReal(i, operands[0].real(i) * (1 - rate * decay) - rate * direction);
    results[1].setReal(i, average);
    results[2].setReal(i, squareAverage);
  }
  results[3].setReal(0, count);
  return results;
}

Values AdamWOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [rate, beta1, beta2, epsilon, decay] =
      widenedExprs(builder, getLr(), getBeta1(), getBeta2(), getEps(), getWeightDecay());
  Expr newCount = Expr(builder, getCount()) + 1.0;
  Expr count = castLike(newCount, rate);
  // All the scalars come first, so that the work on the elements is one unbroken chain.
  Type element = widened(getElementTypeOrSelf(getParameter()));
  Expr shrink = cast(1.0 - rate * decay, element);
  Expr weight1 = cast(1.0 - beta1, element);
  Expr weight2 = cast(1.0 - beta2, element);
  Expr keep2 = cast(beta2, element);
  Expr stepSize = cast(rate / (1.0 - pow(beta1, count)), element);
  Expr inverseRoot2 = cast(rsqrt(1.0 - pow(beta2, count)), element);
  epsilon = cast(epsilon, element);

  auto [parameter, gradient, average, squareAverage] =
      widenedExprs(builder, getParameter(), getGradient(), getAverage(), getSquareAverage());
  parameter = parameter * shrink;
  average = average + (gradient - average) * weight1;
  squareAverage = squareAverage * keep2;
  squareAverage = squareAverage + weight2 * gradient * gradient;
  Expr denominator = sqrt(squareAverage) * inverseRoot2 + epsilon;
  parameter = parameter - stepSize * average / denominator;
  return {castLike(parameter, getParameter()), castLike(average, getParameter()),
          castLike(squareAverage, getParameter()), newCount};
}

// train.sgd

LogicalResult SgdOp::verify() {
  bool hasVelocity = static_cast<bool>(getVelocity());
  if (hasVelocity != static_cast<bool>(getMomentum()) ||
      hasVelocity != static_cast<bool>(getNewVelocity())) {
    return emitOpError("needs a velocity, a momentum and a new velocity, or none of them");
  }
  if (!hasVelocity && (getDampening() || getNesterov())) {
    return emitOpError("needs a velocity for dampening or nesterov");
  }
  auto fits = [&](StringRef role, Value value) {
    return succeeded(verifyType(*this, role, value, shapeOf(getParameter()),
                                getElementTypeOrSelf(getParameter())));
  };
  return success(fits("gradient", getGradient()) && fits("velocity", getVelocity()) &&
                 fits("new parameter", getNewParameter()) &&
                 fits("new velocity", getNewVelocity()));
}

MutableOperandRange SgdOp::getGradientOperands() { return getGradientMutable(); }

Tensors SgdOp::evaluate(Operands operands, const EvaluationContext&) {
  Tensors results(getNumResults(), operands[0]);
  double rate = operands[2].real(0);
  double decay = operands[3].real(0);
  double momentum = getMomentum() ? operands[5].real(0) : 0;
  double dampening = getDampening() ? operands[6].real(0) : 0;
  for (int64_t i : llvm::seq(operands[0].size())) {
    double direction = operands[1].real(i) + decay * operands[0].real(i);
    if (getVelocity()) {
      double velocity = momentum * operands[4].real(i) + (1 - dampening) * direction;
      results[1].setReal(i, velocity);
      direction = getNesterov() ? direction + momentum * velocity : velocity;
    }
    results[0].setReal(i, operands[0].real(i) - rate * direction);
  }
  return results;
}

Values SgdOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [rate, decay, momentum, dampening] =
      widenedExprs(builder, getLr(), getWeightDecay(), getMomentum(), getDampening());
  Type element = widened(getElementTypeOrSelf(getParameter()));
  rate = cast(rate, element);
  decay = cast(decay, element);
  if (momentum) momentum = cast(momentum, element);
  Expr weight = dampening ? cast(1.0 - dampening, element) : scalarLike(rate, 1);

  auto [parameter, gradient, velocity] =
      widenedExprs(builder, getParameter(), getGradient(), getVelocity());
  Expr direction = gradient + decay * parameter;
  if (velocity) {
    velocity = velocity * momentum;
    velocity = velocity + direction * weight;
    direction = getNesterov() ? direction + momentum * velocity : velocity;
  }
  Values results = {castLike(parameter - rate * direction, getParameter())};
  if (velocity) results.push_back(castLike(velocity, getParameter()));
  return results;
}

// train.global_norm

MutableOperandRange GlobalNormOp::getGradientOperands() { return getGradientsMutable(); }

Tensors GlobalNormOp::evaluate(Operands operands, const EvaluationContext&) {
  double squares = 0;
  for (const HostTensor& gradient : operands) {
    for (int64_t i : llvm::seq(gradient.size())) squares += gradient.real(i) * gradient.real(i);
  }
  HostTensor result = zerosLike(getResult());
  result.setReal(0, std::sqrt(squares));
  return single(std::move(result));
}

Values GlobalNormOp::decompose(ImplicitLocOpBuilder& builder) {
  Type element = widened(getType().getElementType());
  SmallVector<Expr> sums;
  for (Value gradient : getGradients()) {
    Expr x = cast(Expr(builder, gradient), element);
    sums.push_back(reduceAll(Reduction::Sum, x * x));
  }
  Expr squares = full(builder, {}, element, -0.0);
  for (Expr term : sums) squares = squares + term;
  return {castLike(sqrt(squares), getResult())};
}

}  // namespace stepc::train
