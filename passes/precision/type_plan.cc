#include "passes/precision/type_plan.h"

#include <algorithm>
#include <cmath>

#include "dialects/train/activation_ops.h"
#include "dialects/train/attention_ops.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/image_ops.h"
#include "dialects/train/indexing_ops.h"
#include "dialects/train/layer_ops.h"
#include "dialects/train/loop_ops.h"
#include "dialects/train/reduction_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/stage_ops.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "mlir/IR/Matchers.h"
#include "passes/precision/sensitive_ops.h"
#include "passes/support/precision_marks.h"

namespace stepc {

using namespace mlir;
using namespace train;

namespace {

/// What a value counts as when an op promotes, in rising order. It may be stored wider: a master
/// weight counts as low. A number counts as neither.
enum class Width { Number, Low, Full };

/// What a value's floats are computed from, in rising order.
enum class Origin {
  /// Only integers, constants, buffers and settings, as positions and masks are.
  Side,
  Input,
  /// A parameter, or the result of a white op.
  Model,
};

struct Facts {
  Width width = Width::Number;
  Origin origin = Origin::Side;
  /// Whether the low type may lack the range or the digits for it.
  bool isFragile = false;
  /// Whether the source has asked for f32, for it or for what it is computed from.
  bool isKeptF32 = false;
};

bool isCastable(Type element) { return isa<Float32Type, Float16Type, BFloat16Type>(element); }
bool hasFloats(Value value) { return isa<FloatType>(getElementTypeOrSelf(value)); }
Width widthOf(Type element) {
  return element.isF16() || element.isBF16() ? Width::Low : Width::Full;
}

bool onlyMovesData(Operation* op) {
  return isa<Viewing, BatchedOp, ConcatOp, GatherOp, MaxPoolOp, NextStageOp, PadOp, ReverseOp,
             SelectOp, SplitOp, StopGradientOp, TopKOp>(op);
}

bool accumulates(Operation* op) {
  return isa<CumsumOp, ReduceMeanOp, ReduceProdOp, ReduceSumOp>(op);
}

/// Whether the result is of a modest size whatever the operands are.
bool isBounded(Operation* op) {
  return isa<BatchNormOp, LayerNormOp, RmsNormOp, SigmoidOp, SoftmaxOp, TanhOp>(op);
}

/// Whether the operand may be f32 while its op computes in 16 bits, and so has no say in that.
bool isAuxiliary(OpOperand& operand) {
  Operation* op = operand.getOwner();
  return (isa<BatchNormOp, LayerNormOp, RmsNormOp>(op) && operand.getOperandNumber() > 0) ||
         (isa<AttentionOp>(op) && operand.getOperandNumber() > 2);
}

/// The float operands that have the type that the op computes in.
SmallVector<Value> dataOperands(Operation* op) {
  SmallVector<Value> values;
  for (OpOperand& operand : op->getOpOperands()) {
    if (hasFloats(operand.get()) && !isAuxiliary(operand)) values.push_back(operand.get());
  }
  return values;
}

/// Whether the op computes in one type, for which another could be put.
bool isRetypable(Operation* op) {
  if (!isa<Differentiable, CompareOp>(op) || isa<CastOp>(op)) return false;
  SmallVector<Value> floats = dataOperands(op);
  llvm::copy_if(op->getResults(), std::back_inserter(floats), hasFloats);
  auto types = llvm::map_to_vector(floats, [](Value value) { return getElementTypeOrSelf(value); });
  return !types.empty() && llvm::all_equal(types) && isCastable(types.front());
}

/// Whether rounding keeps a constant's meaning. A mask's value must stay finite. A lone number,
/// such as an epsilon or one minus it, must also stay apart from 0 and from 1.
bool fits(DenseFPElementsAttr constant, FloatType low) {
  auto survives = [&](APFloat number) {
    bool isInexact = false;
    number.convert(low.getFloatSemantics(), APFloat::rmNearestTiesToEven, &isInexact);
    if (!isInexact) return true;
    if (number.isInfinity()) return false;
    return !constant.isSplat() || (number.isNormal() && !llvm::abs(number).isExactlyValue(1));
  };
  return constant.isSplat() ? survives(constant.getSplatValue<APFloat>())
                            : llvm::all_of(constant.getValues<APFloat>(), survives);
}

/// Integers may be cast to floats later, as in `scores + (1 - mask) * -10**9`.
bool fits(DenseIntElementsAttr constant, FloatType low) {
  double largest = APFloat::getLargest(low.getFloatSemantics()).convertToDouble();
  auto survives = [&](const APInt& number) {
    return std::abs(number.signedRoundToDouble()) <= largest;
  };
  return constant.isSplat() ? survives(constant.getSplatValue<APInt>())
                            : llvm::all_of(constant.getValues<APInt>(), survives);
}

bool isFraction(Value value) {
  APFloat number(0.0);
  return matchPattern(value, m_ConstantFloat(&number)) && std::abs(number.convertToDouble()) < 1;
}

/// Goes through a step in order, so that each op is decided from its operands.
class Planner {
 public:
  Planner(const ForwardProgram& forward, const AmpPolicy& policy, const SymbolTable& symbols)
      : forward_(forward),
        policy_(policy),
        symbols_(symbols),
        full_(Float32Type::get(policy.low.getContext())) {}

  TypePlan run(Block& body) && {
    sensitive_ = findSensitiveOps(body, policy_.lists);
    for (CommitOp commit : body.getOps<CommitOp>()) written_.insert(commit.getState());
    for (Value input : body.getArguments()) {
      keep(input, {.origin = hasFloats(input) ? Origin::Input : Origin::Side});
    }
    for (Operation& op : body) plan(&op);
    return std::move(plan_);
  }

 private:
  void plan(Operation* op) {
    for (OpOperand& operand : op->getOpOperands()) {
      plan_.operands[&operand] = getElementTypeOrSelf(operand.get());
    }
    if (auto read = dyn_cast<ReadOp>(op)) return planRead(read);
    if (auto constant = dyn_cast<ConstantOp>(op)) return planConstant(constant);
    Facts facts = inherit(op);
    if (mayChange(op) && isRetypable(op)) return retype(op, facts);
    if (auto cast = dyn_cast<CastOp>(op); cast && mayChange(op)) return planCast(cast, facts);
    facts.isKeptF32 &= policy_.lists.listingOf(op) != Listing::White;
    for (Value result : op->getResults()) keep(result, facts);
  }

  bool mayChange(Operation* op) const {
    auto isVariable = [&](Value result) { return forward_.variables.contains(result); };
    return forward_.ops.contains(op) && !isAutocastOff(op) &&
           llvm::none_of(op->getResults(), isVariable);
  }

  void keep(Value value, Facts facts) {
    plan_.values[value] = getElementTypeOrSelf(value);
    facts.width = widthOf(getElementTypeOrSelf(value));
    facts.isKeptF32 &= getElementTypeOrSelf(value).isF32();
    facts_[value] = facts;
  }

  void planCast(CastOp cast, Facts facts) {
    Type stored = plan_.values.at(cast.getInput());
    plan_.operands[&cast.getInputMutable()] = stored;
    auto mark = cast->getAttrOfType<BoolAttr>(kKeepF32Mark);
    if (!mark) return keep(cast, facts);
    // Positions and masks are f32 anyway, and must not pull up the activations that they meet.
    facts.isKeptF32 = mark.getValue() && facts.origin != Origin::Side;
    if (facts.isKeptF32 || cast.getInput().getType() != cast.getType()) return keep(cast, facts);
    plan_.values[cast] = stored;
    facts_[cast] = facts;
  }

  void planRead(ReadOp read) {
    if (symbols_.lookup<StateOp>(read.getState()).getKind() != StateKind::Parameter) {
      // Rounding would swallow the small steps of a counter or a running average.
      return keep(read, {.isFragile = written_.contains(read.getState())});
    }
    keep(read, {.origin = Origin::Model});
    if (policy_.level == AmpLevel::O2) facts_[read].width = Width::Low;
  }

  void planConstant(ConstantOp constant) {
    if (auto integers = dyn_cast<DenseIntElementsAttr>(constant.getValue())) {
      return keep(constant, {.isFragile = !fits(integers, policy_.low)});
    }
    auto elements = dyn_cast<DenseFPElementsAttr>(constant.getValue());
    keep(constant, {.isFragile = elements && !fits(elements, policy_.low)});
    if (elements && elements.isSplat()) facts_[constant].width = Width::Number;
  }

  /// What holds of the op's results, before any list is heard.
  Facts inherit(Operation* op) const {
    Facts facts;
    for (Value operand : dataOperands(op)) {
      Facts known = facts_.lookup(operand);
      facts.width = std::max(facts.width, known.width);
      facts.origin = std::max(facts.origin, known.origin);
      facts.isKeptF32 |= known.isKeptF32;
    }
    facts.isFragile = hasFragileOperand(op, facts.isKeptF32);
    // A sum over a whole batch can overflow, and a count must be exact.
    if (accumulates(op)) {
      facts.isFragile |= facts.origin != Origin::Model || elementCount(op->getResult(0)) == 1;
    }
    if (op->getNumResults() == 1 && !hasFloats(op->getResult(0))) facts.origin = Origin::Side;
    return facts;
  }

  bool hasFragileOperand(Operation* op, bool isKeptF32) const {
    if (isa<CompareOp>(op)) return false;
    // A count or a large number stays one through integer arithmetic, but not as a condition or an
    // index.
    bool hearsIntegers = isa<Pointwise, Viewing>(op) && !isa<SelectOp>(op);
    SmallVector<Value> operands = dataOperands(op);
    if (hearsIntegers) operands = op->getOperands();
    return llvm::any_of(operands, [&](Value operand) {
      // Where the source asks for f32 it has seen to its epsilon, and says itself where that ends.
      return facts_.lookup(operand).isFragile && !(isKeptF32 && isFraction(operand));
    });
  }

  void retype(Operation* op, Facts facts) {
    if (isa<CompareOp>(op)) return assign(op, storedType(op).value_or(full_), facts);
    Listing listing = policy_.lists.listingOf(op);
    if (facts.origin == Origin::Side) {
      bool staysNumber = facts.width == Width::Number && isa<Viewing>(op);
      Type written = getElementTypeOrSelf(dataOperands(op).front());
      facts.width = staysNumber ? Width::Number : widthOf(written);
      return assign(op, written, facts);
    }
    // A view inside a listed op leaves the casts to that op's arithmetic.
    bool isNamed = listing != Listing::Neither && !isa<Viewing>(op);
    std::optional<Type> stored = storedType(op);
    if (onlyMovesData(op) && !isNamed && stored) return assign(op, *stored, facts);

    if (listing == Listing::White) {
      facts = {.width = Width::Low, .origin = Origin::Model, .isFragile = hasFragileAddend(op)};
    } else {
      bool isFull = listing == Listing::Black || sensitive_.contains(op);
      facts.width = isFull ? Width::Full : widthByLevel(facts);
      facts.isFragile &= !isBounded(op);
    }
    // Like a named op, one that came as several computes in f32 and is rounded once.
    bool isLow = facts.width == Width::Low && !isInnerArithmetic(op);
    assign(op, isLow ? Type(policy_.low) : full_, facts);
    if (isLow && facts.isFragile) keepAddendWide(cast<MatmulOp>(op));
  }

  /// The table's rows for an op that is in neither list.
  Width widthByLevel(const Facts& operands) const {
    if (operands.isFragile || operands.isKeptF32 || policy_.level == AmpLevel::OD) {
      return Width::Full;
    }
    bool promotes = policy_.level == AmpLevel::O1 || policy_.promote;
    return promotes && operands.width == Width::Full ? Width::Full : Width::Low;
  }

  /// The type that all of the op's data is in, numbers aside, if there is one.
  std::optional<Type> storedType(Operation* op) const {
    SmallVector<Type> types;
    for (Value operand : dataOperands(op)) {
      Facts facts = facts_.lookup(operand);
      if (facts.width != Width::Number || facts.isFragile)
        types.push_back(plan_.values.at(operand));
    }
    if (types.empty() || !llvm::all_equal(types)) return std::nullopt;
    return types.front();
  }

  bool hasFragileAddend(Operation* op) const {
    auto matmul = dyn_cast<MatmulOp>(op);
    return matmul && matmul.getAddend() && facts_.lookup(matmul.getAddend()).isFragile;
  }

  /// A product of 16-bit operands can add a mask, and give its result, in f32.
  void keepAddendWide(MatmulOp matmul) {
    plan_.operands[&matmul->getOpOperands().back()] = full_;
    plan_.values[matmul] = full_;
  }

  void assign(Operation* op, Type type, const Facts& facts) {
    for (OpOperand& operand : op->getOpOperands()) {
      if (!isCastable(getElementTypeOrSelf(operand.get()))) continue;
      bool isLowMask = isa<AttentionOp>(op) && plan_.values.at(operand.get()) == type;
      plan_.operands[&operand] = isAuxiliary(operand) && !isLowMask ? full_ : type;
    }
    for (Value result : op->getResults()) {
      plan_.values[result] = hasFloats(result) ? type : getElementTypeOrSelf(result);
      facts_[result] = hasFloats(result) ? facts : Facts();
    }
  }

  const ForwardProgram& forward_;
  const AmpPolicy& policy_;
  const SymbolTable& symbols_;
  Type full_;
  DenseSet<StringRef> written_;
  DenseSet<Operation*> sensitive_;
  DenseMap<Value, Facts> facts_;
  TypePlan plan_;
};

}  // namespace

TypePlan planTypes(StepOp step, const ForwardProgram& forward, const AmpPolicy& policy,
                   const SymbolTable& symbols) {
  return Planner(forward, policy, symbols).run(*step.getBody());
}

}  // namespace stepc
