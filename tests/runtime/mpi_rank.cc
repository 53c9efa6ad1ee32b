// What each rank of mpi_test does. A process can start MPI once, so it runs one of these.

#include <chrono>
#include <cstdint>
#include <iostream>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/collectives/calibration.h"
#include "runtime/collectives/mpi_communicator.h"
#include "runtime/executor/executor.h"
#include "tests/runtime/allocations.h"
#include "tests/runtime/split_checks.h"
#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

using namespace std::chrono_literals;
using Floats = std::vector<float>;

constexpr Seconds kPatience = 30s;

class Rank : public testing::Test {
 protected:
  std::unique_ptr<Communicator> mpi_ = createMpiCommunicator().value();
  const int rank_ = mpi_->rank();
  const int ranks_ = mpi_->worldSize();
};

TEST_F(Rank, SumsInTheOrderOfTheRanks) {
  // Around the limit of small segments, of one segment and of all the lanes.
  const std::vector<int64_t> counts = {1, 2048, 2049, 262'144, 262'145, 3'000'001, 7};
  ASSERT_OK(mpi_->prepare(mpi_->world(), counts.size()));
  std::vector<Floats> buffers;
  for (int64_t count : counts) buffers.push_back(noise(rank_, count));
  for (int i = 0; i < std::ssize(counts); ++i) {
    ASSERT_OK(mpi_->start(mpi_->world(), {.buffer = buffers[i].data(), .count = counts[i]}, i));
  }
  for (int i = std::ssize(counts) - 1; i >= 0; --i) {
    ASSERT_OK(mpi_->wait(i, kPatience));
    EXPECT_TRUE(buffers[i] == sumOfNoise(ranks_, counts[i])) << counts[i];
  }

  std::vector<_Float16> halves(5001, rank_ + 0.5);
  ASSERT_OK(mpi_->runOnEveryRank({.type = ElementType::F16, .buffer = halves.data(), .count = 5001},
                                 kPatience));
  EXPECT_TRUE(halves == std::vector<_Float16>(5001, ranks_ * ranks_ / 2.0));

  Floats own = noise(rank_, 3'000'001);
  Collective broadcast{
      .kind = Collective::Kind::kBroadcast, .buffer = own.data(), .count = std::ssize(own)};
  ASSERT_OK(mpi_->runOnEveryRank(broadcast, kPatience));
  EXPECT_TRUE(own == noise(0, std::ssize(own)));
}

TEST_F(Rank, ProgressesWithoutBeingWaitedFor) {
  Floats values(4'000'000, 1);
  ASSERT_OK(mpi_->prepare(mpi_->world(), 1));
  ASSERT_OK(mpi_->start(mpi_->world(), {.buffer = values.data(), .count = std::ssize(values)}, 0));
  // Nothing here calls the communicator, so this ends only if another thread does the work.
  while (*static_cast<volatile float*>(&values.back()) != ranks_) std::this_thread::sleep_for(1ms);
  EXPECT_OK(mpi_->wait(0, kPatience));
}

TEST_F(Rank, StepsAllocateNothingOnceWarm) {
  // For each message too long to send eagerly, MPI itself allocates.
  constexpr int kSize = 256, kSteps = 30;
  auto executor = Executor::create(summingStep(ranks_, kSize).build(), {mpi_.get()}).value();
  Floats w(kSize), x(kSize, 1), result(1);
  ASSERT_OK(executor->bindState({{bufferOf(w)}}));
  auto runSteps = [&] {
    int64_t before = allocationCount();
    for (int i = 0; i < kSteps; ++i)
      executor->run({{bufferOf(x)}}, {{bufferOf(result)}}).IgnoreError();
    return allocationCount() - before;
  };
  runSteps();
  // MPI's own pools may still grow now and then.
  EXPECT_LT(runSteps(), kSteps);
  EXPECT_EQ(w.back(), 2 * kSteps * ranks_);
}

TEST_F(Rank, RunsPipelines) {
  // A long message waits for its receive, and a short one need not.
  for (int64_t count : {2, 50'000}) {
    for (bool forwardsFirst : {false, true}) {
      for (int stages : {2, ranks_}) {
        checkRelay(*mpi_, {stages, ranks_ / stages, /*microBatches=*/5, forwardsFirst, count});
      }
    }
  }
}

TEST_F(Rank, WaitsForAStalledStage) {
  BoundStep step(relayStep({}), *mpi_, /*timeoutSeconds=*/0.5);
  // The launcher ends this one when the other leaves.
  if (rank_ == 0) return std::this_thread::sleep_for(kPatience);
  std::cout << step.run().message() << '\n' << std::flush;
}

TEST_F(Rank, ShardsTensorsOfAnySize) {
  // Pieces that end around a segment's end, and more parts than lanes.
  checkSharding(*mpi_, {1'300'001, 262'144, 262'145, 262'081, 0, 1, 2, 3, 4, 5, 6, 7, 8, 2049});
}

TEST_F(Rank, SplitStepsAllocateNothingOnceWarm) {
  constexpr int kSteps = 50;
  for (const ArtifactBuilder& built : {relayStep({}), shardedStep(ranks_, {7, 100, 33})}) {
    BoundStep step(built, *mpi_);
    ASSERT_OK(step.run());
    int64_t before = allocationCount();
    for (int i = 0; i < kSteps; ++i) step.run().IgnoreError();
    // MPI's own pools may still grow now and then.
    EXPECT_LT(allocationCount() - before, kSteps / 2);
    EXPECT_OK(step.run());
  }
}

TEST_F(Rank, ReducesAlongEachAxis) {
  ArtifactBuilder step;
  step.axis("stage", 2);
  step.axis("single", 1);
  step.axis("data", 2);
  step.result({3});
  step.result({2}, ElementType::I64);
  step.copy(at(Space::AxisIndex, 0), at(Space::Result, 1), 8);
  step.copy(at(Space::AxisIndex, 2), at(Space::Result, 1, 8), 8);
  for (int axis : {0, 1, 2}) step.allreduce(at(Space::Result, 0, 4 * axis), 1, axis, axis);
  for (int axis : {0, 1, 2}) step.wait(axis);

  Floats sums(3, 1 << rank_);
  std::vector<int64_t> position(2);
  auto executor = Executor::create(step.build(), {mpi_.get()}).value();
  ASSERT_OK(executor->run({}, {{bufferOf(sums), bufferOf(position)}}));
  EXPECT_THAT(position, ElementsAre(rank_ / 2, rank_ % 2));
  EXPECT_THAT(sums, ElementsAre(rank_ % 2 ? 2 + 8 : 1 + 4, 1 << rank_, rank_ / 2 ? 4 + 8 : 1 + 2));
}

TEST_F(Rank, MeasuresTheSameLinkAsTheOthers) {
  std::vector<LinkSample> samples = measureLink(*mpi_).value();
  std::vector<int64_t> own;
  for (size_t i = 0; i < samples.size(); ++i) {
    EXPECT_EQ(samples[i].bytes, 1024 << 2 * i);
    EXPECT_GT(samples[i].seconds, 0);
    own.push_back(static_cast<int64_t>(samples[i].seconds * 1e9));
  }
  EXPECT_GE(samples.size(), 2U);
  EXPECT_EQ(mpi_->maximum(own, kPatience).value(), own);
}

}  // namespace
}  // namespace stepc::test
