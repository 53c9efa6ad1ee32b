// Pipelined loops whose halves share carried values at random, run ahead and as they are written.

#include <random>
#include <string>
#include <vector>

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "passes/pipeline.h"
#include "tests/properties/fixture.h"

namespace stepc::properties {
namespace {

constexpr const char* kType = "tensor<4xf32>";
/// The first half of the carried values are forward's, and the rest are backward's alone.
constexpr size_t kCarried = 6;

/// Stage 0 computes, and stage 1 sends back whatever it gets.
constexpr const char* kPipeline = R"(
train.mesh stage = 2
train.state buffer @total : tensor<24xf32>
train.step @random stage 0 (%x: tensor<20xf32>, %start: {0}) {{
  %out:6 = train.micro_batches 5 (%start, %start, %start, %start, %start, %start) : ({1}) -> ({1}) {{
  ^bb0(%c0: {0}, %c1: {0}, %c2: {0}, %c3: {0}, %c4: {0}, %c5: {0}):
    %piece = train.micro_batch %x : (tensor<20xf32>) -> {0}
{2}  }
  %all = train.concat %out#0, %out#1, %out#2, %out#3, %out#4, %out#5 axis 0 : ({1}) -> tensor<24xf32>
  train.commit @total = %all : tensor<24xf32>
  train.return
}
train.step @echo stage 1 (%x: tensor<20xf32>, %start: {0}) {{
  train.micro_batches 5 () : () -> () {{
    %y = train.receive from 0 over "stage" : {0}
    train.turn
    train.send %y to 0 over "stage" : {0}
    train.yield
  }
  train.return
})";

class BodyWriter {
 public:
  explicit BodyWriter(uint64_t seed) : engine_(seed) {}

  /// Fusion may tie what follows the turn to the message, so with it only the forward half computes
  /// its own next values.
  std::string write(bool isFused) {
    // What does not depend on the message, and so may be carried to the next forward half.
    Names early = {"%piece", "%c0", "%c1", "%c2"};
    compute(early);
    line(llvm::formatv("train.send {0} to 1 over \"stage\" : {1}", anyOf(early), kType));
    compute(early);
    Names forward = early;
    line("train.turn");
    line(llvm::formatv("%back = train.receive from 1 over \"stage\" : {0}", kType));
    Names late = {"%back", "%c3", "%c4", "%c5"};
    for (int round = 0; round < 2; ++round) {
      compute(early);
      late.insert(late.end(), early.begin(), early.end());
      compute(late);
    }
    if (isFused) early = forward;
    Names next;
    for (size_t i = 0; i < kCarried; ++i) next.push_back(anyOf(i < kCarried / 2 ? early : late));
    line(llvm::formatv("train.yield {0} : {1}", llvm::join(next, ", "), carriedTypes()));
    return llvm::formatv(kPipeline, kType, carriedTypes(), body_);
  }

 private:
  using Names = std::vector<std::string>;

  static std::string carriedTypes() { return llvm::join(Names(kCarried, kType), ", "); }
  std::string anyOf(const Names& names) { return names[engine_() % names.size()]; }
  void line(const std::string& text) { body_ += "    " + text + "\n"; }

  void compute(Names& values) {
    for (uint64_t left = engine_() % 4; left > 0; --left) {
      std::string name = "%v" + std::to_string(count_++);
      std::string op = anyOf({"add", "sub"});
      std::string lhs = anyOf(values);
      line(llvm::formatv("{0} = train.{1} {2}, {3} : {4}", name, op, lhs, anyOf(values), kType));
      values.push_back(name);
    }
  }

  std::mt19937_64 engine_;
  std::string body_;
  int count_ = 0;
};

using Halves = PipelineTest;

TEST_P(Halves, RunningAheadKeepsTheResult) {
  uint64_t seed = GetParam();
  bool isFused = (seed & 4) != 0;
  std::string source = BodyWriter(seed).write(isFused);
  SCOPED_TRACE(source);
  PipelineOptions options;
  if (seed & 1) options.schedule = "f-then-b";
  if (seed & 2) options.disabled.insert("elide-copies");
  if (!isFused) options.disabled.insert("fuse-kernels");
  Compilation compilation{parse(source), llvm::cantFail(buildPipeline(options))};
  ASSERT_TRUE(compilation.module);
  // The source is cut into stages already.
  auto first = llvm::find_if(compilation.stages, [](const PipelineStage& stage) {
    return stage.pass->getArgument() == "decompose";
  });
  compilation.stages.erase(compilation.stages.begin(), first);

  std::vector<RankData> data = dataFor(*compilation.module);
  std::vector<RankOutcome> expected;
  std::vector<RankOutcome> actual;
  ASSERT_TRUE(interpret(*compilation.module, data, expected));
  ASSERT_TRUE(finish(compilation));
  ASSERT_TRUE(interpret(*compilation.module, data, actual));
  EXPECT_TRUE(agree(expected, actual, /*tolerance=*/1e-6));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Halves, seeds(200), testing::PrintToStringParamName());

}  // namespace
}  // namespace stepc::properties
