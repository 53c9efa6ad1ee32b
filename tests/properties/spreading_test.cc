// Stages, their schedules and a sharded optimizer change nothing that a random program computes.

#include <algorithm>
#include <string>
#include <vector>

#include "dialects/train/step_ops.h"
#include "interpreter/comparison.h"
#include "tests/properties/fixture.h"
#include "tests/properties/random_program.h"

namespace stepc::properties {
namespace {

constexpr double kTolerance = 1e-3;

class Spreading : public PipelineTest {
 protected:
  /// The plain program is the reference, before its passes or after them all.
  void setReference(const RandomProgram& program, bool isCompiled = false) {
    ASSERT_TRUE(complete(program.source, program.options, compilation_));
    data_ = dataFor(*compilation_.module);
    if (isCompiled) ASSERT_TRUE(finish(compilation_));
    ASSERT_TRUE(interpret(*compilation_.module, data_, expected_));
  }

  void expectAgreement(double tolerance = kTolerance) {
    std::vector<RankOutcome> actual;
    ASSERT_TRUE(interpret(*compilation_.module, data_, actual));
    ASSERT_TRUE(agree(expected_, actual, tolerance));
  }

  void expectAgreementAfterEachPass(const std::string& source, const Options& options) {
    ASSERT_TRUE(complete(source, options, compilation_));
    for (PipelineStage& stage : compilation_.stages) {
      SCOPED_TRACE("after " + stage.pass->getArgument().str());
      ASSERT_TRUE(run(stage, *compilation_.module));
      ASSERT_NO_FATAL_FAILURE(expectAgreement());
    }
  }

  Compilation compilation_;
  std::vector<RankData> data_;
  std::vector<RankOutcome> expected_;
};

TEST_P(Spreading, ShardingKeepsTheResult) {
  // A program that has something to shard.
  for (uint64_t seed = GetParam(), sharded = 0; sharded == 0; seed += uint64_t{1} << 32) {
    ASSERT_LT(seed >> 32, 100) << "no state is ever sharded";
    RandomProgram program = randomProgram(seed);
    if (program.options["ranks"] == "1" || !llvm::StringRef(program.source).contains("train.grad"))
      continue;
    ASSERT_NO_FATAL_FAILURE(setReference(program));
    program.options["shard-optimizer"] = "true";
    if (GetParam() % 4 == 0) program.options["disable"] = "fuse-allreduce";
    ASSERT_NO_FATAL_FAILURE(expectAgreementAfterEachPass(program.source, program.options));
    for (auto state : compilation_.module->getOps<train::StateOp>()) sharded += state.getSharded();
  }
}

TEST_P(Spreading, StagesKeepTheResult) {
  RandomProgram program = randomLayeredProgram(GetParam());
  ASSERT_NO_FATAL_FAILURE(setReference(program));
  expectAgreementAfterEachPass(program.source, spread(program.options, GetParam()));
}

TEST_P(Spreading, PassesForLargeTensorsKeepTheResultOfStages) {
  RandomProgram program = randomLayeredProgram(GetParam());
  ASSERT_NO_FATAL_FAILURE(setReference(program));
  ASSERT_TRUE(complete(program.source, spread(program.options, GetParam()), compilation_));
  ASSERT_TRUE(lowerThresholds(compilation_));
  ASSERT_TRUE(finish(compilation_));
  expectAgreement();
}

TEST_P(Spreading, StagesKeepTheResultInLowPrecision) {
  RandomProgram program = randomLayeredProgram(GetParam());
  program.options.merge(randomPrecision(GetParam()));
  ASSERT_NO_FATAL_FAILURE(setReference(program, /*isCompiled=*/true));
  ASSERT_TRUE(complete(program.source, spread(program.options, GetParam()), compilation_));
  ASSERT_TRUE(finish(compilation_));
  // A cut changes the order in which gradients are rounded and added.
  expectAgreement(
      std::max(kTolerance, Tolerance::ofNarrowestType(*compilation_.module).share.value_or(0)));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Spreading, seeds(36), testing::PrintToStringParamName());

}  // namespace
}  // namespace stepc::properties
