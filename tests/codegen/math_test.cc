// The inline f32 functions against libm's f64 ones, across all of f32.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <vector>

#include "llvm/Support/FormatVariadic.h"
#include "tests/codegen/harness.h"

namespace stepc::codegen {
namespace {

struct Function {
  const char* name;
  double (*reference)(double);
  double ulps;
};

constexpr Function kFunctions[] = {{"exp", std::exp, 2},   {"expm1", std::expm1, 2.5},
                                   {"log", std::log, 1.5}, {"log1p", std::log1p, 2},
                                   {"tanh", std::tanh, 3}, {"erf", std::erf, 1.5}};

/// Every 2039th f32, and the neighbours of each place where a function changes its method.
std::vector<float> sweep() {
  constexpr float kInfinity = std::numeric_limits<float>::infinity();
  std::vector<float> inputs;
  for (uint64_t bits = 0; bits >> 32 == 0; bits += 2039) {
    inputs.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
  }
  for (float edge : {0.0f, 0x1p-126f, 0x1p-25f, 0.3465736f, 0.7071068f, 1.0f, 4.0f, 10.0f, 18.0f,
                     87.33654f, 88.72284f, 89.0f, kInfinity}) {
    for (int step = -64; step <= 64; ++step) {
      float near = std::bit_cast<float>(std::bit_cast<int32_t>(edge) + step);
      inputs.insert(inputs.end(), {near, -near});
    }
  }
  return inputs;
}

double ulpsBetween(float actual, double exact) {
  constexpr double kWrong = std::numeric_limits<double>::infinity();
  auto rounded = static_cast<float>(exact);
  if (std::isnan(exact) || std::isnan(actual))
    return std::isnan(exact) == std::isnan(actual) ? 0 : kWrong;
  if (std::signbit(actual) != std::signbit(exact)) return kWrong;
  if (std::isinf(rounded) || exact == 0) return actual == rounded ? 0 : kWrong;
  return std::abs(actual - exact) / std::ldexp(1.0, std::max(std::ilogb(exact), -126) - 23);
}

Case applying(const Function& function, Shape space, View input = {}) {
  return {.space = std::move(space),
          .inputs = {std::move(input)},
          .body = llvm::formatv("%y = train.{0} %a : f32\ntrain.yield %y : f32", function.name)};
}

TEST(Math, IsWithinAFewUlps) {
  std::vector<float> inputs = sweep();
  std::vector<float> outputs(inputs.size());
  for (const CpuTarget& target : runnableTargets()) {
    for (const Function& function : kFunctions) {
      Program(applying(function, {std::ssize(inputs)}), target)
          .run(0, {inputs.data(), outputs.data()});
      std::pair<double, float> worst;
      for (auto [input, output] : llvm::zip_equal(inputs, outputs)) {
        double exact = function.reference(input);
        if (&function == kFunctions && exact < std::numeric_limits<float>::min()) exact = 0;
        worst = std::max(worst, {ulpsBetween(output, exact), input});
      }
      EXPECT_LE(worst.first, function.ulps)
          << function.name << "(" << worst.second << ") on " << target.processor;
    }
  }
}

TEST(Math, ScalarsAndVectorsGiveTheSameBits) {
  std::vector<float> inputs;
  for (int step = -500; step <= 500; ++step) inputs.push_back(step * 0.0173f);
  for (const Function& function : kFunctions) {
    Program program({applying(function, {std::ssize(inputs)}), applying(function, {})},
                    CpuTarget::host());
    std::vector<float> outputs(inputs.size());
    program.run(0, {inputs.data(), outputs.data()});
    for (auto [input, output] : llvm::zip_equal(inputs, outputs)) {
      float alone = 0;
      program.run(1, {&input, &alone});
      ASSERT_EQ(std::bit_cast<uint32_t>(alone), std::bit_cast<uint32_t>(output))
          << function.name << "(" << input << ")";
    }
  }
}

}  // namespace
}  // namespace stepc::codegen
