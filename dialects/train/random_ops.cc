#include "dialects/train/random_ops.h"

#include <array>
#include <bit>
#include <utility>

#include "dialects/train/arithmetic.h"
#include "dialects/train/collective_ops.h"
#include "dialects/train/formulas.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/step_ops.h"
#include "dialects/train/syntax.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/Sequence.h"

#define GET_OP_CLASSES
#include "dialects/train/random_ops.cc.inc"

namespace stepc::train {

using namespace mlir;

void registerRandomOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/random_ops.cc.inc"
      >();
}

namespace {

// Threefry-2x32-20, from Salmon et al., "Parallel random numbers: as easy as 1, 2, 3".
constexpr std::array<int, 8> kRotations = {13, 15, 26, 6, 17, 29, 16, 24};
constexpr uint32_t kKeyParity = 0x1BD11BDA;
constexpr int kRounds = 20;
constexpr int kRoundsPerInjection = 4;

/// The number of values that `train.random_uniform` chooses from.
constexpr uint32_t kUniformSteps = 1 << 24;
/// A key's counter holds the rank in its low word and the micro-batch in its high word.
constexpr int64_t kHighWord = int64_t{1} << 32;

uint64_t threefry(uint64_t key, uint64_t counter) {
  std::array<uint32_t, 3> keys = {static_cast<uint32_t>(key), static_cast<uint32_t>(key >> 32)};
  keys[2] = keys[0] ^ keys[1] ^ kKeyParity;
  uint32_t low = static_cast<uint32_t>(counter) + keys[0];
  uint32_t high = static_cast<uint32_t>(counter >> 32) + keys[1];
  for (int round = 1; round <= kRounds; ++round) {
    low += high;
    high = std::rotl(high, kRotations[(round - 1) % kRotations.size()]) ^ low;
    if (round % kRoundsPerInjection != 0) continue;
    int injection = round / kRoundsPerInjection;
    low += keys[injection % 3];
    high += keys[(injection + 1) % 3] + injection;
  }
  return uint64_t{high} << 32 | low;
}

Expr threefry(Expr key, Expr counter) {
  return make<ThreefryOp>(key.builder(), counter.shape(), key.elementType(), key, counter);
}

float uniform(int64_t key, int64_t position) {
  return static_cast<float>(threefry(key, position) % kUniformSteps) / kUniformSteps;
}

/// The factor for the elements that dropout keeps.
double keptScale(double probability) { return probability < 1 ? 1 / (1 - probability) : 0; }

/// Arithmetic on the 32-bit halves of i64 scalars or vectors.
class Words {
 public:
  Words(ImplicitLocOpBuilder& builder, Type wide) : builder_(builder), wide_(wide) {
    auto vector = dyn_cast<VectorType>(wide);
    word_ = vector ? Type(vector.clone(builder.getI32Type())) : builder.getI32Type();
  }

  Value number(int64_t value) { return integerConstant(builder_, word_, value); }
  Value add(Value lhs, Value rhs) { return builder_.create<arith::AddIOp>(lhs, rhs); }
  Value mix(Value lhs, Value rhs) { return builder_.create<arith::XOrIOp>(lhs, rhs); }

  Value rotate(Value word, int bits) {
    Value left = builder_.create<arith::ShLIOp>(word, number(bits));
    Value right = builder_.create<arith::ShRUIOp>(word, number(32 - bits));
    return builder_.create<arith::OrIOp>(left, right);
  }

  Value low(Value wide) { return builder_.create<arith::TruncIOp>(word_, wide); }
  Value high(Value wide) { return low(builder_.create<arith::ShRUIOp>(wide, halfWidth())); }

  Value join(Value low, Value high) {
    Value upper = builder_.create<arith::ExtUIOp>(wide_, high);
    upper = builder_.create<arith::ShLIOp>(upper, halfWidth());
    return builder_.create<arith::OrIOp>(upper, builder_.create<arith::ExtUIOp>(wide_, low));
  }

 private:
  Value halfWidth() { return integerConstant(builder_, wide_, 32); }

  ImplicitLocOpBuilder& builder_;
  Type wide_;
  Type word_;
};

}  // namespace

// train.random_key

Tensors RandomKeyOp::evaluate(Operands operands, const EvaluationContext& context) {
  uint64_t microBatch = getMicroBatch() ? operands[1].integer(0) : 0;
  uint64_t place = microBatch * kHighWord + context.axisIndex(kDataAxis);
  HostTensor key = zerosLike(getResult());
  key.setInteger(0, threefry(threefry(operands[0].integer(0), getId()), place));
  return single(std::move(key));
}

Values RandomKeyOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [seed, microBatch] = exprs(builder, getSeed(), getMicroBatch());
  Expr place = make<AxisIndexOp>(builder, {}, seed.elementType(), kDataAxis);
  if (microBatch) place = microBatch * integer(builder, kHighWord) + place;
  return {threefry(threefry(seed, integer(builder, getId())), place)};
}

// train.threefry

LogicalResult ThreefryOp::verify() { return verifyPointwise(*this); }

int ThreefryOp::getCost() { return 5 * kRounds; }

Tensors ThreefryOp::evaluate(Operands operands, const EvaluationContext&) {
  return mapBinary(operands, nullptr,
                   [](uint64_t key, uint64_t counter) { return threefry(key, counter); });
}

Value ThreefryOp::buildArithmetic(ImplicitLocOpBuilder& builder, Type type, ValueRange operands) {
  Words words(builder, type);
  std::array<Value, 3> keys = {words.low(operands[0]), words.high(operands[0])};
  Value parity = words.number(kKeyParity);
  keys[2] = words.mix(words.mix(keys[0], keys[1]), parity);
  Value low = words.add(words.low(operands[1]), keys[0]);
  Value high = words.add(words.high(operands[1]), keys[1]);
  for (int round = 1; round <= kRounds; ++round) {
    low = words.add(low, high);
    high = words.mix(words.rotate(high, kRotations[(round - 1) % kRotations.size()]), low);
    if (round % kRoundsPerInjection != 0) continue;
    int injection = round / kRoundsPerInjection;
    low = words.add(low, keys[injection % 3]);
    high = words.add(high, words.add(keys[(injection + 1) % 3], words.number(injection)));
  }
  return words.join(low, high);
}

// train.random_uniform

Tensors RandomUniformOp::evaluate(Operands operands, const EvaluationContext&) {
  HostTensor result = zerosLike(getResult());
  for (int64_t i : llvm::seq(result.size())) result.setReal(i, uniform(operands[0].integer(0), i));
  return single(std::move(result));
}

Values RandomUniformOp::decompose(ImplicitLocOpBuilder& builder) {
  Expr bits = threefry(Expr(builder, getKey()), iota(builder, shapeOf(getResult())));
  // Vector units convert i32 to f32 much faster than i64.
  Expr word = cast(bits, builder.getI32Type());
  Expr steps = word & scalarLike(word, kUniformSteps - 1);
  return {cast(steps, builder.getF32Type()) * (1.0 / kUniformSteps)};
}

// train.dropout

HostTensor dropElements(HostTensor input, int64_t key, double probability) {
  for (int64_t i : llvm::seq(input.size())) {
    bool isKept = uniform(key, i) >= static_cast<float>(probability);
    input.setReal(i, isKept ? input.real(i) * keptScale(probability) : 0);
  }
  return input;
}

Expr dropout(Expr input, Expr key, double probability) {
  if (probability == 0) return input;
  ImplicitLocOpBuilder& builder = input.builder();
  Expr draws = make<RandomUniformOp>(builder, input.shape(), builder.getF32Type(), key);
  Expr isKept = compare(Comparison::Ge, draws, probability);
  return castLike(select(isKept, widen(input) * keptScale(probability), 0.0), input);
}

LogicalResult DropoutOp::verify() {
  if (failed(verifyProbability(*this, getProbability()))) return failure();
  return verifyType(*this, "result", getResult(), shapeOf(getInput()),
                    getElementTypeOrSelf(getInput()));
}

Tensors DropoutOp::evaluate(Operands operands, const EvaluationContext&) {
  return single(dropElements(operands[0], operands[1].integer(0), getProbability()));
}

Values DropoutOp::buildGradients(ImplicitLocOpBuilder& builder, ValueRange gradients) {
  return {apply<DropoutOp>(Expr(builder, gradients[0]), getKey(), getProbabilityAttr()), Value()};
}

Values DropoutOp::decompose(ImplicitLocOpBuilder& builder) {
  auto [input, key] = exprs(builder, getInput(), getKey());
  return {dropout(input, key, getProbability())};
}

}  // namespace stepc::train
