#include "runtime/cpu/matmul.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/artifact/elements.h"
#include "runtime/cpu/gemm/tiled_product.h"
#include "runtime/cpu/machine.h"
#include "runtime/cpu/next_update.h"
#include "runtime/cpu/onednn/primitive.h"
#include "runtime/support/memory.h"
#include "tests/runtime/allocations.h"
#include "tests/runtime/products.h"
#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

using artifact::Activation;
using cpu::gemm::Engine;
using enum artifact::ElementType;

constexpr Problem::Types kPlainTypes[] = {
    {F32, F32, F32}, {F16, F16, F16}, {F16, F16, F32}, {BF16, BF16, BF16}, {BF16, BF16, F32}};

std::vector<const Engine*> engines() {
  std::vector<const Engine*> runnable = {&cpu::gemm::kSse2, &kWideEngine};
  if (cpu::hasFeature("avx2")) runnable.push_back(&cpu::gemm::kAvx2);
  if (cpu::hasFeature("avx512dq")) runnable.push_back(&cpu::gemm::kAvx512);
  if (cpu::hasFeature("avx512bf16")) runnable.push_back(&cpu::gemm::kAvx512Bf16);
  return runnable;
}

cpu::ThreadPool& poolOf(int threads) {
  static cpu::ThreadPool one(1), three(3);
  return threads == 1 ? one : three;
}

Matrix resultOf(Example& example, const Engine& engine, int threads = 1) {
  return example.run(*cpu::gemm::prepare(example.matmul, engine, poolOf(threads)));
}

/// Also checks that the padding between the result's rows is left alone.
void expectMatchesPlainLoop(const Problem& p, int threads) {
  SCOPED_TRACE(absl::StrCat(p.m, "x", p.n, "x", p.k, " of ", EnumNameElementType(p.types.lhs),
                            " to ", EnumNameElementType(p.types.out)));
  Example example(p);
  Matrix expected = example.plainResult();
  for (const Engine* engine : engines()) {
    EXPECT_TRUE(resultOf(example, *engine, threads).bytes == expected.bytes) << engine->name;
  }
  if (auto product = cpu::onednn::prepare(example.matmul, poolOf(threads)).value()) {
    EXPECT_TRUE(example.run(*product).bytes == expected.bytes) << "oneDNN";
  }
}

/// Each form is tried in f32 and in one other type, which meets each option both ways.
void expectEveryFormMatches(Problem problem) {
  for (int form = 0; form < 16; ++form) {
    SCOPED_TRACE(form);
    problem.lhsTransposed = form & 1;
    problem.rhsTransposed = form & 2;
    problem.bias = form & 4;
    problem.accumulate = form & 8;
    problem.padding = form % 3;
    // A Latin square.
    int other = (form & 3) ^ std::array{0, 2, 3, 1}[form >> 2];
    for (int types : {0, 1 + other}) {
      problem.types = kPlainTypes[types];
      expectMatchesPlainLoop(problem, form % 5 == 0 ? 1 : 3);
    }
  }
}

TEST(Matmul, VectorsAndScalars) {
  for (int64_t m : {1, 5}) {
    for (int64_t n : {1, 19}) {
      for (int64_t k : {1, 7}) expectEveryFormMatches({m, n, k});
    }
  }
}

TEST(Matmul, MatrixTimesVector) {
  expectEveryFormMatches({1, 530, 37});
  expectEveryFormMatches({1061, 1, 37});
  expectEveryFormMatches({1, 18, 4700, {2}});
}

TEST(Matmul, EveryHeightOfStripAndWidthOfPanel) {
  for (int64_t m = 7; m <= 12; ++m) {
    for (int64_t n = 68; n <= 128; n += 12) expectMatchesPlainLoop({m, n, 5}, 1);
  }
}

TEST(Matmul, DividedAmongThreads) { expectEveryFormMatches({65, 144, 67}); }
TEST(Matmul, TallerThanATile) { expectEveryFormMatches({1061, 23, 9}); }
TEST(Matmul, WiderThanATile) { expectEveryFormMatches({7, 1043, 18}); }
TEST(Matmul, DeeperThanABlock) {
  expectEveryFormMatches({15, 32, 800});
  expectEveryFormMatches({51, 19, 385});
}
TEST(Matmul, FillsTheScratch) {
  expectMatchesPlainLoop({.m = 1056, .n = 383, .k = 768, .lhsTransposed = true}, 1);
  expectMatchesPlainLoop({.m = 130, .n = 511, .k = 288, .rhsTransposed = true}, 1);
}
TEST(Matmul, TooLargeForTheCaches) {
  for (const Problem::Types& types : {kPlainTypes[0], kPlainTypes[3]}) {
    for (bool transposed : {false, true}) {
      expectMatchesPlainLoop({55, 209, 521, {}, types, transposed, transposed}, 3);
    }
  }
}
TEST(Matmul, ManyBatches) { expectEveryFormMatches({14, 17, 16, {5, 7}}); }
TEST(Matmul, FewBatches) { expectEveryFormMatches({70, 48, 64, {1, 2}}); }
TEST(Matmul, NoBatches) { expectEveryFormMatches({3, 4, 5, {0}}); }
TEST(Matmul, BroadcastBatches) {
  expectEveryFormMatches({.m = 9, .n = 8, .k = 7, .batch = {2, 3}, .broadcast = true});
}

TEST(Matmul, Fp8IsScaled) {
  for (auto [lhs, rhs] : {std::pair(F8E4M3, F8E4M3), {F8E4M3, F8E5M2}, {F8E5M2, F8E4M3}}) {
    for (ElementType out : {F32, F16, BF16}) {
      for (bool extras : {false, true}) {
        expectMatchesPlainLoop({.m = 13,
                                .n = 48,
                                .k = extras ? 400 : 16,
                                .types = {lhs, rhs, out},
                                .rhsTransposed = true,
                                .bias = extras && out != F32,
                                .accumulate = extras,
                                .padding = extras ? 16 : 0},
                               3);
      }
    }
  }
}

/// Row i of lhs starts with the element whose bits are i, and is otherwise zero.
template <typename Bits>
void expectWidensEveryValue(ElementType type, ElementType rhsType) {
  constexpr int kValues = 1 << 8 * sizeof(Bits);
  Example example(
      {.m = kValues, .n = 16, .k = 16, .types = {type, rhsType, F32}, .rhsTransposed = true});
  example.lhsScale = example.rhsScale = 1;
  std::ranges::fill(example.lhs.bytes, std::byte{0});
  for (int i = 0; i < kValues; ++i) reinterpret_cast<Bits*>(example.lhs.bytes.data())[16 * i] = i;
  example.rhs.set(0, 0, 0, 1);
  for (const Engine* engine : engines()) {
    Matrix out = resultOf(example, *engine);
    for (int i = 0; i < kValues; ++i) {
      float value = example.lhs.get(0, i, 0), widened = out.get(0, i, 0);
      // The processor's own bf16 products take subnormals for zero.
      bool flushes = type == BF16 && engine == &cpu::gemm::kAvx512Bf16;
      if (flushes && std::fpclassify(value) == FP_SUBNORMAL) value = 0;
      ASSERT_TRUE(std::isnan(value) ? std::isnan(widened) : widened == value)
          << engine->name << " makes " << widened << " of " << value;
    }
  }
}

TEST(Matmul, WidensEveryValueExactly) {
  expectWidensEveryValue<uint8_t>(F8E4M3, F8E4M3);
  expectWidensEveryValue<uint8_t>(F8E5M2, F8E4M3);
  expectWidensEveryValue<uint16_t>(F16, F16);
  expectWidensEveryValue<uint16_t>(BF16, BF16);
}

TEST(Matmul, NarrowResultsKeepInfinityAndNan) {
  for (ElementType type : {F16, BF16}) {
    Example example({.m = 3, .n = 1, .k = 1, .types = {type, type, type}});
    example.rhs.set(0, 0, 0, 4);
    example.lhs.set(0, 0, 0, NAN);
    example.lhs.set(0, 1, 0, -INFINITY);
    example.lhs.set(0, 2, 0, type == F16 ? 0x1p14 : 0x1p126);
    for (const Engine* engine : engines()) {
      Matrix out = resultOf(example, *engine);
      EXPECT_TRUE(std::isnan(out.get(0, 0, 0)));
      EXPECT_EQ(out.get(0, 1, 0), -INFINITY);
      EXPECT_EQ(out.get(0, 2, 0), INFINITY);
    }
  }
}

TEST(Matmul, AnOddDepthReadsNothingBeyondIt) {
  for (bool transposed : {false, true}) {
    Example example({.m = 7,
                     .n = 5,
                     .k = 3,
                     .types = kPlainTypes[4],
                     .lhsTransposed = transposed,
                     .rhsTransposed = !transposed,
                     .padding = 1});
    for (int i = 0; i < 4; ++i) {
      // These are in the padding.
      example.lhs.set(0, transposed ? 7 : i, transposed ? i / 2 : 3, NAN);
      example.rhs.set(0, transposed ? i / 2 : 3, transposed ? 5 : i, NAN);
    }
    for (const Engine* engine : engines()) {
      EXPECT_TRUE(resultOf(example, *engine).bytes == example.plainResult().bytes) << engine->name;
    }
  }
}

TEST(Matmul, ActivatesTheSumAndKeepsGelusArgument) {
  // torch.nn.functional.gelu(x, approximate="tanh")
  constexpr std::pair<float, float> kGelu[] = {
      {-3, -0.0036374}, {-1, -0.1588080}, {0, 0}, {0.5, 0.3457140}, {2, 1.9545977}};
  for (const Problem::Types& types : kPlainTypes) {
    for (Activation activation : {Activation::Relu, Activation::Gelu}) {
      Example example({.m = 2,
                       .n = 21,
                       .k = 1,
                       .types = types,
                       .bias = true,
                       .activation = activation,
                       .padding = 1});
      example.lhs.set(0, 1, 0, 2);
      for (int j = 0; j < 21; ++j) {
        example.bias.set(0, 0, j, kGelu[j % 5].first - 2 * example.rhs.get(0, 0, j));
      }
      for (const Engine* engine : engines()) {
        example.preActivation = example.out;
        Matrix out = resultOf(example, *engine);
        for (int j = 0; j < 21; ++j) {
          auto [x, gelu] = kGelu[j % 5];
          float expected = activation == Activation::Gelu ? gelu : std::max(x, 0.0F);
          float rounding = types.out == F32 ? 0 : std::abs(expected) * 0x1p-8;
          EXPECT_NEAR(out.get(0, 1, j), expected, 1e-6 + rounding);
        }
        if (activation != Activation::Gelu) continue;
        EXPECT_TRUE(example.preActivation.bytes == example.plainResult().bytes);
      }
    }
  }
}

TEST(Matmul, HasTheSameBitsOnAnyNumberOfThreads) {
  for (int form = 0; form < 8; ++form) {
    Example example({.m = 40,
                     .n = form & 1 ? 163 : 160,
                     .k = 500,
                     .types = kPlainTypes[form & 2 ? 4 : 0],
                     .lhsTransposed = form >= 4,
                     .bias = true});
    std::minstd_rand random(1);
    for (int i = 0; i < 40 * 500; ++i) example.lhs.set(0, i / 500, i % 500, 1e9F / random());
    for (const Engine* engine : engines()) {
      EXPECT_TRUE(resultOf(example, *engine, 1).bytes == resultOf(example, *engine, 3).bytes);
    }
  }
}

TEST(Matmul, AllocatesNothing) {
  Example example({.m = 100, .n = 100, .k = 400, .lhsTransposed = true});
  auto product = cpu::prepareProduct(example.matmul, poolOf(3)).value();
  Memory scratch = Memory::allocate(product->scratchBytes()).value();
  int64_t before = allocationCount();
  absl::Status status =
      product->run({example.lhs.bytes.data(), example.rhs.bytes.data(), example.out.bytes.data()},
                   scratch.data());
  EXPECT_EQ(allocationCount(), before);
  EXPECT_OK(status);
}

TEST(Matmul, FindsTheMomentsThatAreUpdatedAfterIt) {
  ArtifactBuilder builder;
  auto moment = [&](const char* name, int64_t size) {
    return builder.state(name, {size}, /*written=*/true, artifact::StateKind::Optimizer);
  };
  Address weight = builder.state("weight", {1 << 16}), small = moment("small", (1 << 16) - 1);
  Address m = moment("m", 1 << 16), v = moment("v", 1 << 16), third = moment("third", 1 << 16);
  builder.launch("update", 1, {arena(), small});
  builder.zero(arena(), 4);
  builder.launch("update", 1, {small, small});
  builder.launch("update", 1, {weight, m, m, v, third});
  cpu::Commands commands = builder->programs[0]->commands;
  auto statesFrom = [&](size_t first) {
    return cpu::statesUpdatedNext(*builder.operator->(), commands.subspan(first));
  };
  EXPECT_THAT(statesFrom(0), ElementsAre());
  EXPECT_THAT(statesFrom(2), ElementsAre(m.index(), v.index()));
  EXPECT_THAT(statesFrom(4), ElementsAre());
}

/// What preparing a product says while a variable has a value.
absl::Status preparationWith(const char* variable, const char* value) {
  setenv(variable, value, /*replace=*/1);
  absl::Status status = cpu::prepareProduct(Example({2, 2, 2}).matmul, poolOf(1)).status();
  unsetenv(variable);
  return status;
}

TEST(Matmul, TheEnvironmentChoosesTheCode) {
  EXPECT_OK(preparationWith("STEPC_MATMUL", "sse2"));
  EXPECT_OK(preparationWith("STEPC_MATMUL", "onednn"));
  EXPECT_THAT(preparationWith("STEPC_MATMUL", "neon"), failsWith("is 'neon', not avx512"));
  EXPECT_EQ(preparationWith("STEPC_MATMUL", "avx512").ok(), cpu::hasFeature("avx512dq"));
}

TEST(OneDnn, TakesTheProductsOfALayer) {
  for (Problem problem :
       {Problem{.m = 64, .n = 64, .k = 64, .rhsTransposed = true, .bias = true},
        Problem{.m = 64, .n = 64, .k = 64, .lhsTransposed = true, .accumulate = true},
        Problem{.m = 64, .n = 64, .k = 64, .batch = {2, 3}}}) {
    if (cpu::hasFeature("avx512bf16")) problem.types = {BF16, BF16, BF16};
    EXPECT_NE(cpu::onednn::prepare(Example(problem).matmul, poolOf(3)).value(), nullptr);
    expectMatchesPlainLoop(problem, 3);
  }
}

TEST(OneDnn, RefusesAnotherLibrary) {
  setenv("STEPC_DNNL_LIBRARY", "tests/runtime/libkernels1.so", /*replace=*/1);
  EXPECT_THAT(preparationWith("STEPC_MATMUL", "onednn"),
              failsWith("libkernels1.so' is not that build"));
  unsetenv("STEPC_DNNL_LIBRARY");
}

}  // namespace
}  // namespace stepc::test
