// No pass changes what a random program computes, whichever optimising passes are left out.

#include <string>
#include <vector>

#include "llvm/ADT/StringExtras.h"
#include "tests/properties/fixture.h"
#include "tests/properties/random_program.h"

namespace stepc::properties {
namespace {

std::vector<std::string> optimisingPasses() {
  std::vector<std::string> names;
  for (const PipelineStage& stage : llvm::cantFail(buildPipeline({}))) {
    if (stage.purpose != PipelineStage::Purpose::Optimises) continue;
    names.emplace_back(stage.pass->getArgument());
  }
  return names;
}

std::string textOf(mlir::ModuleOp module) {
  std::string text;
  llvm::raw_string_ostream(text) << module;
  return text;
}

bool has(const RandomProgram& program, llvm::StringRef op) {
  return llvm::StringRef(program.source).contains(op);
}

class Passes : public PipelineTest {
 protected:
  void SetUp() override {
    ASSERT_TRUE(complete(program_.source, program_.options, compilation_));
    data_ = dataFor(*compilation_.module);
    ASSERT_TRUE(interpret(*compilation_.module, data_, expected_));
  }

  testing::AssertionResult compileAndInterpret(const std::string& disabled,
                                               std::vector<RankOutcome>& outcomes) {
    Options options = program_.options;
    if (!disabled.empty()) options["disable"] = disabled;
    testing::AssertionResult result = complete(program_.source, options, compilation_);
    if (result) result = finish(compilation_);
    return result ? interpret(*compilation_.module, data_, outcomes) : result;
  }

  RandomProgram program_ = randomProgram(GetParam());
  Compilation compilation_;
  std::vector<RankData> data_;
  std::vector<RankOutcome> expected_;
  std::vector<RankOutcome> actual_;
};

TEST_P(Passes, EachKeepsTheResult) {
  for (PipelineStage& stage : compilation_.stages) {
    SCOPED_TRACE("after " + stage.pass->getArgument().str());
    ASSERT_TRUE(run(stage, *compilation_.module));
    ASSERT_TRUE(interpret(*compilation_.module, data_, actual_));
    ASSERT_TRUE(agree(expected_, actual_));
  }
}

TEST_P(Passes, ThoseForLargeTensorsKeepTheResultOfSmallOnes) {
  ASSERT_TRUE(lowerThresholds(compilation_));
  ASSERT_TRUE(finish(compilation_));
  ASSERT_TRUE(interpret(*compilation_.module, data_, actual_));
  ASSERT_TRUE(agree(expected_, actual_));
}

TEST_P(Passes, AnyOptimisationMayBeLeftOut) {
  std::vector<std::string> choices = optimisingPasses();
  choices.push_back(llvm::join(choices, ","));
  for (const std::string& disabled : choices) {
    SCOPED_TRACE("without " + disabled);
    ASSERT_TRUE(compileAndInterpret(disabled, actual_));
    ASSERT_TRUE(agree(expected_, actual_));
  }
}

TEST_P(Passes, MovingMemoryAndCommandsChangesNoBit) {
  ASSERT_TRUE(compileAndInterpret(
      "elide-copies,hoist-coalesce-tensor,overlap-communication,group-launches", expected_));
  ASSERT_TRUE(compileAndInterpret("", actual_));
  ASSERT_TRUE(agree(expected_, actual_, /*tolerance=*/0));
}

// A named op rounds less often than its primitives, so the reference is the unoptimised program.
TEST_P(Passes, NoOptimisationChangesAStepInLowPrecision) {
  // Precision is chosen for steps that train, and before there are kernels.
  for (uint64_t seed = GetParam(); !has(program_, "train.grad") || has(program_, "train.kernel");) {
    program_ = randomProgram(seed += uint64_t{1} << 32);
  }
  program_.options.merge(randomPrecision(GetParam()));
  ASSERT_TRUE(complete(program_.source, program_.options, compilation_));
  data_ = dataFor(*compilation_.module);
  ASSERT_TRUE(compileAndInterpret(llvm::join(optimisingPasses(), ","), expected_));
  ASSERT_TRUE(compileAndInterpret("", actual_));
  ASSERT_TRUE(agree(expected_, actual_));
}

// Ranks compile on their own, and must arrive at the same collectives.
TEST_P(Passes, GiveTheSameProgramAgainFromPrintedText) {
  Compilation again;
  ASSERT_TRUE(complete(program_.source, program_.options, again));
  ASSERT_TRUE(finish(again));
  for (PipelineStage& stage : compilation_.stages) {
    compilation_.module = parse(textOf(*compilation_.module));
    ASSERT_TRUE(check(mlir::success(static_cast<bool>(compilation_.module))));
    ASSERT_TRUE(run(stage, *compilation_.module));
  }
  EXPECT_EQ(textOf(*compilation_.module), textOf(*again.module));
}

using Autodiff = PipelineTest;

TEST_P(Autodiff, AgreesWithFiniteDifferences) {
  mlir::OwningOpRef<mlir::ModuleOp> module =
      parse(randomProgram(GetParam(), /*smooth=*/true).source);
  ASSERT_TRUE(module) << check(mlir::failure()).message();
  std::vector<RankData> data = dataFor(*module);
  std::vector<RankOutcome> expected;
  std::vector<RankOutcome> actual;
  ASSERT_TRUE(interpret(*module, data, expected));
  for (PipelineStage& stage : llvm::cantFail(buildPipeline({}))) {
    if (stage.pass->getArgument() == "autodiff") ASSERT_TRUE(run(stage, *module));
  }
  ASSERT_TRUE(interpret(*module, data, actual));
  ASSERT_TRUE(agree(expected, actual, /*tolerance=*/1e-5));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Autodiff, seeds(100), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Seeds, Passes, seeds(100), testing::PrintToStringParamName());

}  // namespace
}  // namespace stepc::properties
