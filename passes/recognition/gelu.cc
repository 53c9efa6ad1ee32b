// Finds GELU by multiplying its formula out, so that the order of the arithmetic does not matter.

#include <cmath>
#include <map>
#include <numbers>
#include <utility>

#include "dialects/train/activation_ops.h"
#include "dialects/train/elementwise_ops.h"
#include "passes/recognition/patterns.h"

namespace stepc {

using namespace mlir;
using namespace train;

namespace {

/// No way to write either of the two polynomials nests deeper.
constexpr int kMaxDepth = 6;

/// The coefficients, by the powers of x and of f.
using Polynomial = std::map<std::pair<int, int>, double>;

const Polynomial kOne = {{{0, 0}, 1}};

Polynomial operator+(Polynomial lhs, const Polynomial& rhs) {
  for (auto [powers, coefficient] : rhs) lhs[powers] += coefficient;
  return lhs;
}

Polynomial operator*(const Polynomial& lhs, const Polynomial& rhs) {
  Polynomial product;
  for (auto [left, a] : lhs) {
    for (auto [right, b] : rhs) {
      product[{left.first + right.first, left.second + right.second}] += a * b;
    }
  }
  return product;
}

bool isArithmetic(Operation* op) { return isa_and_present<AddOp, MulOp, DivOp, PowOp>(op); }

/// Nothing unless the value is a polynomial of x and f alone.
std::optional<Polynomial> expand(Value value, Value x, Value f, int depth = 0) {
  if (value == x) return Polynomial{{{1, 0}, 1}};
  if (value == f) return Polynomial{{{0, 1}, 1}};
  if (std::optional<double> number = numberIn(value)) return Polynomial{{{0, 0}, *number}};
  Operation* op = depth == 0 ? value.getDefiningOp() : producerOf(value);
  if (depth == kMaxDepth || !isArithmetic(op)) return std::nullopt;
  std::optional<Polynomial> lhs = expand(op->getOperand(0), x, f, depth + 1);
  std::optional<Polynomial> rhs = expand(op->getOperand(1), x, f, depth + 1);
  if (!lhs || !rhs) return std::nullopt;
  if (isa<AddOp>(op)) return *lhs + *rhs;
  if (isa<MulOp>(op)) return *lhs * *rhs;
  std::optional<double> number = numberIn(op->getOperand(1));
  if (number && isa<DivOp>(op)) return *lhs * Polynomial{{{0, 0}, 1 / *number}};
  if ((number != 2.0 && number != 3.0) || lhs->size() != 1) return std::nullopt;
  return *lhs * *lhs * (number == 3.0 ? *lhs : kOne);
}

/// Each constant was rounded to the type, and a coefficient is the product of a few.
bool isClose(const std::optional<Polynomial>& found, const Polynomial& expected, Type type) {
  int bits = static_cast<int>(cast<FloatType>(getElementTypeOrSelf(type)).getFPMantissaWidth());
  return found && llvm::equal(*found, expected, [&](const auto& a, const auto& b) {
           return a.first == b.first && std::abs(a.second / b.second - 1) <= std::ldexp(4, -bits);
         });
}

/// The x of which the function's argument is the polynomial that GELU has there.
Value findInput(Operation* function) {
  const double scale = std::sqrt(2 / std::numbers::pi);
  Polynomial expected = isa<TanhOp>(function)
                            ? Polynomial{{{1, 0}, scale}, {{3, 0}, 0.044715 * scale}}
                            : Polynomial{{{1, 0}, 1 / std::numbers::sqrt2}};
  Value argument = function->getOperand(0);
  // Every way back that avoids the constants leads to x.
  Value x = argument;
  for (int depth = 0; depth < kMaxDepth; ++depth) {
    Operation* op = producerOf(x);
    if (!isArithmetic(op)) break;
    x = op->getOperand(numberIn(op->getOperand(0)) ? 1 : 0);
    if (isClose(expand(argument, x, /*f=*/nullptr), expected, x.getType())) return x;
  }
  return nullptr;
}

/// The op after `value` that gives x (1 + f) / 2.
Operation* findResult(Value value, Value x, Value f, int depth = 0) {
  if (depth == kMaxDepth || !producerOf(value)) return nullptr;
  for (Operation* user : value.getUsers()) {
    if (!isArithmetic(user) || user->getResult(0).getType() != x.getType()) continue;
    std::optional<Polynomial> found = expand(user->getResult(0), x, f);
    if (!found) continue;
    if (isClose(found, {{{1, 0}, 0.5}, {{1, 1}, 0.5}}, x.getType())) return user;
    if (Operation* later = findResult(user->getResult(0), x, f, depth + 1)) return later;
  }
  return nullptr;
}

}  // namespace

void recognizeGelu(Operation* function) {
  Value x = findInput(function);
  Operation* last = x ? findResult(function->getResult(0), x, function->getResult(0)) : nullptr;
  if (!last) return;
  replacePattern(
      last, OpBuilder(last).create<GeluOp>(last->getLoc(), x.getType(), x, isa<TanhOp>(function)));
}

}  // namespace stepc
