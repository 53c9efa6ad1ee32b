// The compiled artifact of a random program computes what the interpreter does.

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "tests/properties/artifact_runner.h"
#include "tests/properties/fixture.h"
#include "tests/properties/random_program.h"

namespace stepc::properties {
namespace {

class Artifact : public PipelineTest {
 protected:
  void expectAgreement(const RandomProgram& program, const Options& compiledWith) {
    Compilation reference;
    ASSERT_TRUE(complete(program.source, program.options, reference));
    std::vector<RankData> data = dataFor(*reference.module);
    std::vector<RankOutcome> expected;
    ASSERT_TRUE(interpret(*reference.module, data, expected));

    std::string artifact = compileArtifact(program.source, compiledWith);
    ASSERT_FALSE(artifact.empty());
    int threads = 1 + static_cast<int>(GetParam() % 3);
    std::vector<RankOutcome> actual = runArtifact(artifact, data, expected.front(), threads);
    for (auto [got, wanted] : llvm::zip(actual, expected)) {
      if (!wanted.fault) continue;
      // The runtime adds the source position.
      EXPECT_THAT(got.fault, testing::Optional(testing::HasSubstr(*wanted.fault)));
      got.fault = wanted.fault;
    }
    ASSERT_TRUE(agree(expected, actual));
  }
};

TEST_P(Artifact, AgreesWithTheInterpreter) {
  RandomProgram program = randomProgram(GetParam());
  if (GetParam() % 8 == 7) program.options["disable"] = "fuse-kernels";
  expectAgreement(program, program.options);
}

using SpreadArtifact = Artifact;

TEST_P(SpreadArtifact, AgreesWithThePlainProgram) {
  RandomProgram program = randomLayeredProgram(GetParam());
  expectAgreement(program, spread(program.options, GetParam()));
}

INSTANTIATE_TEST_SUITE_P(Seeds, SpreadArtifact, seeds(12), testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Seeds, Artifact, seeds(32), testing::PrintToStringParamName());

}  // namespace
}  // namespace stepc::properties
