// Every scalar op on every element type, at the values where such ops go wrong.

#include <gtest/gtest.h>

#include <limits>
#include <set>
#include <string>
#include <vector>

#include "dialects/train/dialect.h"
#include "llvm/Support/FormatVariadic.h"
#include "tests/codegen/harness.h"

namespace stepc::codegen {
namespace {

using llvm::formatv;
using Names = std::vector<std::string>;

const Names kFloats = {"f32", "f64", "f16", "bf16"};
const Names kNumbers = {"f32", "f64", "f16", "bf16", "i8", "i16", "i32", "i64"};
const Names kBits = {"i1", "i8", "i16", "i32", "i64"};
const Names kAll = {"f32", "f64", "f16", "bf16", "i1", "i8", "i16", "i32", "i64"};

struct Family {
  Names ops;
  Names types;
  int operands;
  double epsilons = 0;
};

const Family kFamilies[] = {
    {{"add", "sub", "mul", "div", "rem", "max", "min"}, kNumbers, 2},
    {{"neg", "abs"}, kNumbers, 1},
    {{"floor", "round", "sqrt"}, kFloats, 1},
    {{"rsqrt", "exp", "expm1", "log", "log1p", "tanh", "erf", "sin", "cos"}, kFloats, 1, 3},
    {{"pow"}, kFloats, 2, 1},
    {{"atan2"}, kFloats, 2, 3},
    {{"shift_left", "shift_right", "shift_right_logical"}, {"i8", "i16", "i32", "i64"}, 2},
    {{"and", "or", "xor"}, kBits, 2},
    {{"not"}, kBits, 1},
    {{"threefry"}, {"i64"}, 2},
};

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
/// An integer type takes each saturated, so its extremes are among them.
constexpr double kSpecials[] = {0,    -0.0,  1,      -1,        2,         -2,    0.5,  -0.5,
                                1.5,  2.5,   -3.7,   7,         0.1,       100,   -129, 300.25,
                                1e-3, 3e-6,  -1e-20, 1e-40,     65504,     65520, 1e10, -3e9,
                                3e38, 1e300, kNan,   kInfinity, -kInfinity};
/// Its square is odd, so the last vector is narrow.
constexpr int64_t kCount = std::size(kSpecials);

/// Together, operands 0 and 1 go through every pair.
View specials(const std::string& type, int operand) {
  return {.type = type, .fill = [=](HostTensor& buffer, int64_t position) {
            buffer.setReal(position, kSpecials[position / (operand ? kCount : 1) % kCount]);
          }};
}

Case applying(const std::string& op, const Names& inputs, const std::string& output,
              double epsilons = 0) {
  Case test{.space = {kCount * kCount},
            .outputs = {{output}},
            .body = formatv("%y = train.{0}\ntrain.yield %y : {1}", op, output),
            .epsilons = epsilons,
            // exp has no subnormal results.
            .slack = epsilons > 0 ? std::numeric_limits<float>::min() : 0};
  for (auto [number, type] : llvm::enumerate(inputs)) {
    test.inputs.push_back(specials(type, number % 2));
  }
  return test;
}

/// LLVM selects other instructions for another GPU, and for the shorter vectors of a misaligned
/// view.
void expectMatchesEverywhere(std::vector<Case> cases) {
  expectMatchesReference(cases);
  for (auto [sm, offset] : {std::pair(80, 4), {100, 2}}) {
    std::vector<Case> legal;
    for (Case& test : cases) {
      test.offset = offset;
      if (sm >= 89 || test.body.find("f8E") == std::string::npos) legal.push_back(test);
    }
    expectMatchesOnGpu(legal, {.sm = sm});
  }
}

TEST(Pointwise, UniformOps) {
  std::vector<Case> cases;
  for (const Family& family : kFamilies) {
    for (const std::string& op : family.ops) {
      for (const std::string& type : family.types) {
        std::string text =
            formatv("{0} {1} : {2}", op, family.operands == 1 ? "%a" : "%a, %b", type);
        cases.push_back(applying(text, Names(family.operands, type), type, family.epsilons));
      }
    }
  }
  expectMatchesEverywhere(cases);
}

TEST(Pointwise, CompareAndSelect) {
  std::vector<Case> cases;
  for (const std::string& type : kAll) {
    for (const char* comparison : {"eq", "ne", "lt", "le", "gt", "ge"}) {
      cases.push_back(applying(formatv("compare {0} %a, %b : ({1}, {1}) -> i1", comparison, type),
                               {type, type}, "i1"));
    }
    cases.push_back(applying(formatv("select %a, %b, %c : (i1, {0}, {0}) -> {0}", type),
                             {"i1", type, type}, type));
  }
  expectMatchesEverywhere(cases);
}

TEST(Pointwise, Casts) {
  std::vector<Case> cases;
  for (const std::string& from : kAll) {
    for (const std::string& to : kAll) {
      cases.push_back(applying(formatv("cast %a : ({0}) -> {1}", from, to), {from}, to));
    }
  }
  expectMatchesEverywhere(cases);
}

TEST(Pointwise, Bitcasts) {
  std::vector<Case> cases;
  for (auto [real, bits] :
       {std::pair("f32", "i32"), {"f64", "i64"}, {"f16", "i16"}, {"bf16", "i16"}}) {
    cases.push_back(applying(formatv("bitcast %a : ({0}) -> {1}", bits, real), {bits}, real));
    // A NaN may not keep its bits.
    cases.push_back(applying("", {real}, bits));
    cases.back().body = formatv(R"(
        %is_number = train.compare eq %a, %a : ({0}, {0}) -> i1
        %zero = train.constant 0.0 : {0}
        %number = train.select %is_number, %a, %zero : (i1, {0}, {0}) -> {0}
        %y = train.bitcast %number : ({0}) -> {1}
        train.yield %y : {1})",
                                real, bits);
  }
  expectMatchesEverywhere(cases);
}

TEST(Pointwise, NoOpIsLeftOut) {
  std::set<std::string> tested = {"compare", "select", "cast", "bitcast"};
  for (const Family& family : kFamilies) tested.insert(family.ops.begin(), family.ops.end());
  for (mlir::RegisteredOperationName op : testContext().getRegisteredOperations()) {
    if (op.hasInterface<train::Pointwise>())
      EXPECT_TRUE(tested.contains(op.stripDialect().str())) << op.getStringRef().str();
  }
}

// Scaling by a half makes ties, and by other factors reaches between and beyond the elements.
TEST(Pointwise, EverySixteenBitFloatWidensAndRounds) {
  auto everyPattern = [](HostTensor& buffer, int64_t position) {
    auto bits = static_cast<uint16_t>(position);
    llvm::ArrayRef<char> bytes(reinterpret_cast<const char*>(&bits), sizeof(bits));
    buffer.copyElement(position, HostTensor::fromBytes({}, buffer.elementType(), bytes), 0);
  };
  std::vector<Case> cases;
  for (const char* type : {"f16", "bf16"}) {
    cases.push_back({.space = {1 << 16},
                     .inputs = {{.type = type, .fill = everyPattern}},
                     .outputs = {{"f32"}, {type}, {type}},
                     .body = formatv(R"(
        %wide = train.cast %a : ({0}) -> f32
        %half = train.constant 0.5 : {0}
        %more = train.constant 1.5 : {0}
        %halved = train.mul %a, %half : {0}
        %grown = train.mul %a, %more : {0}
        %back = train.sub %grown, %a : {0}
        train.yield %wide, %halved, %back : f32, {0}, {0})",
                                     type)});
  }
  expectMatchesReference(cases);
}

TEST(Pointwise, ProductIsRoundedBeforeItIsAdded) {
  View thirds = {.fill = [](HostTensor& buffer, int64_t at) { buffer.setReal(at, at / 3.0); }};
  expectMatchesReference(Case{.space = {100}, .inputs = {thirds, thirds}, .body = R"(
      %square = train.mul %a, %a : f32
      %again = train.mul %b, %b : f32
      %zero = train.sub %square, %again : f32
      train.yield %zero : f32)"});
}

}  // namespace
}  // namespace stepc::codegen
