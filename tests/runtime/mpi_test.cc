#include <string>

#include "absl/strings/str_cat.h"
#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

Outcome launch(int ranks, const std::string& test, const std::string& environment = "") {
  return shell(absl::StrCat("unset TEST_PREMATURE_EXIT_FILE; ", environment, " mpiexec -n ", ranks,
                            " tests/runtime/mpi_rank --gtest_output= --gtest_filter=Rank.", test));
}

void expectPasses(int ranks, const std::string& test) {
  Outcome outcome = launch(ranks, test);
  EXPECT_EQ(outcome.exitCode, 0) << outcome.output;
  EXPECT_THAT(outcome.output, HasSubstr("[  PASSED  ] 1 test"));
}

TEST(Mpi, SumsOnTwoRanks) { expectPasses(2, "SumsInTheOrderOfTheRanks"); }
TEST(Mpi, SumsOnThreeRanks) { expectPasses(3, "SumsInTheOrderOfTheRanks"); }
TEST(Mpi, ProgressesInTheBackground) { expectPasses(2, "ProgressesWithoutBeingWaitedFor"); }
TEST(Mpi, StepsAllocateNothing) { expectPasses(2, "StepsAllocateNothingOnceWarm"); }
TEST(Mpi, RunsPipelinesOnFourRanks) { expectPasses(4, "RunsPipelines"); }
TEST(Mpi, ShardsOnTwoRanks) { expectPasses(2, "ShardsTensorsOfAnySize"); }
TEST(Mpi, ShardsOnThreeRanks) { expectPasses(3, "ShardsTensorsOfAnySize"); }
TEST(Mpi, SplitStepsAllocateNothing) { expectPasses(2, "SplitStepsAllocateNothingOnceWarm"); }
TEST(Mpi, HasAGroupForEachAxis) { expectPasses(4, "ReducesAlongEachAxis"); }
TEST(Mpi, MeasuresTheLink) { expectPasses(2, "MeasuresTheSameLinkAsTheOthers"); }

TEST(Mpi, NamesTheMessageThatAStalledStageNeverSent) {
  EXPECT_THAT(launch(2, "WaitsForAStalledStage").output,
              HasSubstr("message 1 of 8 (receive of 2 x f32 from stage 0) failed on rank 1: it did "
                        "not finish within the timeout of 0.5 s"));
}

TEST(Mpi, SaysWhichMpiItNeeds) {
  for (const char* environment : {"STEPC_MPI_LIBRARY=tests/runtime/libkernels1.so",
                                  "STEPC_MPI_LIBRARY=/no/such/file", "OMPI_COMM_WORLD_SIZE=2"}) {
    EXPECT_THAT(launch(1, "ReducesAlongEachAxis", environment).output, HasSubstr("MPICH's ABI"));
  }
}

}  // namespace
}  // namespace stepc::test
