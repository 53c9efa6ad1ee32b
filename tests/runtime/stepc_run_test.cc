#include <cmath>
#include <cstring>
#include <filesystem>
#include <numeric>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/support/files.h"
#include "tests/runtime/allocations.h"
#include "tests/runtime/split_steps.h"
#include "tests/runtime/stepc_run_fixture.h"
#include "tools/run/train.h"

namespace stepc::test {
namespace {

TEST_F(StepcRun, MakesOnePassOverTheData) {
  std::string output = succeeds("$train --save out --results last");
  EXPECT_THAT(output, HasSubstr("step 1/3  loss 101.000"));
  EXPECT_THAT(output, HasSubstr("ran 3 steps"));
  EXPECT_THAT(read("out"), ElementsAre(121, 242));
  EXPECT_THAT(read("last", "0"), ElementsAre(121));
}

TEST_F(StepcRun, CyclesAndResumesInPlace) {
  EXPECT_EQ(
      succeeds("$train --steps 4 --save state --quiet && $train --steps 1 --save state --quiet"),
      "");
  EXPECT_THAT(read("state"), ElementsAre(123, 246));
}

TEST_F(StepcRun, DealsRowsToTheRanksInTurn) {
  compile(summingStep(3, 2));
  Floats values = {1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048};
  for (const auto& shape : {std::vector<int64_t>{12}, {2, 6}}) {
    write("data", {{"x", stored(shape, values)}});
    succeeds("mpiexec -n 3 $train --steps 1 --save one && mpiexec -n 3 $train --save all");
    EXPECT_THAT(read("one"), ElementsAre(121, 242));
    EXPECT_THAT(read("all"), ElementsAre(1465, 2930));
  }
}

TEST_F(StepcRun, TakesAScalarForEachStepOrForAll) {
  ArtifactBuilder step = summingStep(1, 2);
  step.launch("add", 1, {at(Space::State), step.input("extra", {})});
  compile(step);
  Floats zeros(4);
  write("data", {{"x", stored({4}, zeros)}, {"extra", stored({2}, {1, 2})}});
  succeeds("$train --save each");
  write("data", {{"x", stored({4}, zeros)}, {"extra", stored({}, {5})}});
  succeeds("$train --save all");
  EXPECT_EQ(read("each")[0], 103);
  EXPECT_EQ(read("all")[0], 110);
  write("data", {{"x", stored({4}, zeros)}, {"extra", stored({4}, zeros)}});
  expectError("$train", "2 steps of 'x' but 4 of 'extra'");
}

TEST_F(StepcRun, InitializesWhatNoFileHas) {
  ArtifactBuilder step;
  artifact::NormalInitializerT normal;
  normal.deviation = 3;
  artifact::ValuesInitializerT ones;
  ones.bytes = {0, 0, 0x80, 0x3f};
  for (const char* name : {"a", "b"})
    step.state(name, {10'000}), step->states.back()->initializer.Set(normal);
  for (const char* name : {"ones", "w"})
    step.state(name, {2}), step->states.back()->initializer.Set(ones);
  compile(step);
  write("later", {{"w", stored({2}, {7, 8})}, {"stranger", stored({}, {0})}});
  EXPECT_THAT(succeeds("$run step --state state --state later --save out"),
              HasSubstr("warning: the step has no use for 'stranger' in 'later'"));
  succeeds("$run step --save same && $run step --seed 1 --save other");
  EXPECT_THAT(read("out"), ElementsAre(7, 8));
  EXPECT_THAT(read("out", "ones"), ElementsAre(1, 1));
  Floats a = read("out", "a");
  EXPECT_NEAR(std::sqrt(std::inner_product(a.begin(), a.end(), a.begin(), 0.0) / 10'000), 3, 0.1);
  EXPECT_TRUE(a == read("same", "a") && a != read("other", "a") && a != read("out", "b"));
}

TEST_F(StepcRun, NamesWhatIsWrongWithItsArguments) {
  EXPECT_THAT(succeeds("$run --help"), HasSubstr("--results"));
  expectError("$run", "step is required");
  expectError("$train --bogus", "--bogus");
  expectError("$train --steps -1", "cannot be negative");
  expectError("$run data", "not a stepc artifact");
  expectError("$run step --data data", "no first value for state 'w'");
  expectError("$run step --state state", "no data for input 'x'");
  expectError("$train --save none/out", "cannot write 'none/out'");
  expectError("$train --save ./data", "will not overwrite");
  expectError("$train --results state", "will not overwrite");
  expectError("STEPC_TIMEOUT=soon $train", "STEPC_TIMEOUT is 'soon'");
}

TEST_F(StepcRun, NamesTheTensorThatDoesNotFit) {
  write("wrong", {{"w", stored({1}, {0})}, {"x", stored({1, 3}, {0, 0, 0})}});
  expectError("$train --state wrong", "state 'w' is f32[2], but 'wrong' has f32[1]");
  expectError("$run step --data wrong", "must be [steps * 2] or [steps, 2]");
  write("data", {{"x", {"I32", {2}, "12345678"}}});
  expectError("$train", "input 'x' is f32[2], but the data has i32[2]");
  write("data", {{"x", stored({3}, {0, 0, 0})}});
  EXPECT_THAT(succeeds("$train"), HasSubstr("the last 1 rows of 'x'"));
}

TEST_F(StepcRun, StartsFromTheSameStateHoweverItIsSharded) {
  for (int ranks : {1, 3}) {
    ArtifactBuilder step = shardedStep(ranks, {7, 2});
    Floats ramp = {1, 2, 3, 4, 5, 6, 7};
    std::string_view bytes = stored({7}, ramp).bytes;
    step->states[0]->initializer.Set(artifact::NormalInitializerT{.deviation = 1});
    step->states[1]->initializer.Set(
        artifact::ValuesInitializerT{.bytes = {bytes.begin(), bytes.end()}});
    step->states[2]->initializer.Set(artifact::ValuesInitializerT{.bytes = {0, 0, 0x80, 0x3f}});
    compile(step);
    write("state", {{"3", stored({2}, {8, 9})}});
    std::string out = absl::StrCat("out", ranks);
    succeeds(absl::StrCat("mpiexec -n ", ranks, " $train --steps 0 --save ", out));
    EXPECT_EQ(read(out, "0"), read("out1", "0"));
    EXPECT_EQ(read(out, "1"), ramp);
    EXPECT_THAT(read(out, "2"), ElementsAre(1, 1));
    EXPECT_THAT(read(out, "3"), ElementsAre(8, 9));
  }
}

TEST_F(StepcRun, NamesTheMissingStateOfEveryStageOnce) {
  compile(relayStep({}));
  expectError("mpiexec -n 2 $run step --steps 0", "no first value for state '0', '1', 'tied'");
}

TEST_F(StepcRun, SaysHowManyRanksToStart) {
  expectError("mpiexec -n 2 $train", "start it with `mpiexec -n 1");
  compile(summingStep(2, 2));
  expectError("$train", "start it with `mpiexec -n 2");
  expectError("mpiexec -n 2 $train --save none/out", "cannot write");
  expectError("mpiexec -n 1 $train : -n 1 $train --state none", "rank 1: cannot read 'none'");
}

TEST_F(StepcRun, AFaultSavesOnlyUnderAnotherName) {
  compile(summingStep(2, 2));
  write("data", {{"x", stored({8}, {1, 2, 4, 8, 16, 32, -7, 0})}});
  expectError("mpiexec -n 2 $train --save out --results last",
              "step 2: model.py:7:3: -7 is negative");
  EXPECT_FALSE(exists("out") || exists("last"));
  EXPECT_THAT(read("out.before-fault"), ElementsAre(105, 210));
}

TEST_F(StepcRun, AnInterruptOnOneRankStopsAllAndSaves) {
  compile(summingStep(2, 2));
  write("data", {{"x", stored({4}, {1, 0, 0, 0})}});
  std::string output = succeeds(signalWhileTraining("INT", "--save out"));
  EXPECT_THAT(output, HasSubstr(absl::StrCat("interrupted after ",
                                             static_cast<int>(read("out")[0]) - 100, " step")));
}

TEST_F(StepcRun, AHangUpOrASignalThatComesTwiceStillSaves) {
  compile(summingStep(2, 2));
  write("data", {{"x", stored({4}, {1, 0, 0, 0})}});
  for (const char* signals : {"HUP", "TERM $(cat pid1); kill -TERM"}) {
    succeeds("rm -f out log; " + signalWhileTraining(signals, "--save out"));
    EXPECT_GT(read("out")[0], 100) << signals;
  }
}

TEST_F(StepcRun, AnOutputMayGoToAPipe) {
  succeeds("$train --save - | cat >piped; $train --save out; cmp piped out");
}

TEST_F(StepcRun, KeepsTheStateWhenTheResultsCannotBeWritten) {
  expectError("$train --save out --results /dev/full", "No space left");
  EXPECT_FALSE(exists("out"));
  EXPECT_THAT(read("out.before-fault"), ElementsAre(121, 242));
}

TEST_F(StepcRun, TenThousandStepsAllocateAndOpenNoMoreThanTen) {
  run::Options options;
  options.artifact = directory_ + "/step";
  options.states = {directory_ + "/state"};
  options.data = directory_ + "/data";
  options.quiet = true;
  auto allocationsIn = [&](int64_t steps) {
    options.steps = steps;
    int64_t before = allocationCount();
    EXPECT_OK(run::train(options));
    return allocationCount() - before;
  };
  auto openFiles = [] { return std::distance(fs::directory_iterator("/proc/self/fd"), {}); };
  allocationsIn(1);
  int64_t few = allocationsIn(10), files = openFiles();
  EXPECT_LE(allocationsIn(10'000), few);
  EXPECT_LE(openFiles(), files + 1);
}

TEST_F(StepcRun, AStalledRankIsAnErrorThatNamesAnAllreduce) {
  compile(summingStep(2, 2));
  std::string output =
      succeeds("! (" + signalWhileTraining("STOP", "--timeout 2 --save out") + ")");
  EXPECT_THAT(output, testing::ContainsRegex("allreduce .* within the timeout of 2 s"));
  EXPECT_FALSE(exists("out"));
}

TEST_F(StepcRun, ARankThatTakesAStepFewerIsAnErrorThatNamesTheCollective) {
  compile(summingStep(2, 2));
  std::string output = succeeds(
      "! mpiexec -n 1 $train --timeout 2 --steps 1000 : -n 1 $train --timeout 2 --steps 999");
  EXPECT_THAT(output, testing::ContainsRegex(
                          "step 1000: model.py:7:3: collective 2 of 2 .* timeout of 2 s"));
}

}  // namespace
}  // namespace stepc::test
