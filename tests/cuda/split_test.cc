// Stages and sharded state, with each rank a thread that has a GPU of its own.

#include <barrier>
#include <latch>

#include "tests/cuda/steps.h"
#include "tests/runtime/split_steps.h"

namespace stepc::test {
namespace {

using Floats = std::vector<float>;

std::string forGpu(ArtifactBuilder step) {
  step->target->name = cudaStep()->target->name;
  return step.bytes();
}

/// With graphs and without.
class Split : public testing::TestWithParam<bool> {
 protected:
  void onMesh(const std::vector<int64_t>& mesh, const std::string& step,
              const std::function<void(int, Rank&)>& body, double timeoutSeconds = 30) {
    Simulator simulator;
    Simulator::set("seed", ++seed_);
    onRanks(mesh, [&](int number, Rank::Options options) {
      options.graphs = GetParam();
      options.timeoutSeconds = timeoutSeconds;
      Rank rank;
      ASSERT_NO_ERROR(rank.create(step, options));
      body(number, rank);
    });
  }

 private:
  int seed_ = 0;
};

// Each stage starts to receive a gradient before it sends the activation, which would deadlock if
// NCCL were called in that order.
TEST_P(Split, APipelineRunsEverySchedule) {
  for (Relay relay : {Relay{2, 1, 3}, {2, 1, 3, /*forwardsFirst=*/true}, {4, 1, 5}, {2, 2, 2}}) {
    onMesh({relay.stages, relay.pipelines}, forGpu(relayStep(relay)), [&](int number, Rank& rank) {
      int stage = number / relay.pipelines;
      stepc_holdings held = holdingsOf(rank.context());
      EXPECT_EQ(held.arena_bytes, rank.artifact().stage_arena_bytes[stage]);
      EXPECT_EQ(held.communicators, 1);
      int64_t size = relay.microBatches * relay.count;
      for (int seed : {20, 10, 0}) {
        Floats x = noise(seed + number % relay.pipelines, size);
        ASSERT_NO_ERROR(rank.step({bytesOf(x)}));
        EXPECT_EQ(valuesOf(rank.read(rank.results[0])), x);
      }
      Floats first = noise(0, size);
      EXPECT_EQ(valuesOf(rank.gather(1)), Floats(first.end() - relay.count, first.end()));
    });
  }
}

TEST_P(Split, TheHoldersOfAStateTakeTheFirstOnesValue) {
  onMesh({3, 1}, forGpu(relayStep({.stages = 3})), [](int number, Rank& rank) {
    if (number != 1) rank.write(rank.states.back(), bytesOf(noise(number, 2)));
    ASSERT_NO_ERROR(messageOf(stepc_executor_broadcast_state(rank.executor())));
    EXPECT_EQ(valuesOf(rank.read(rank.states.back())), number == 1 ? Floats() : noise(0, 2));
  });
}

TEST_P(Split, ShardsTensorsOfAnySize) {
  const std::vector<int64_t> counts = {7, 12, 0, 1, 5};
  for (int ranks : {1, 2, 3}) {
    onMesh({ranks}, forGpu(shardedStep(ranks, counts)), [&](int number, Rank& rank) {
      std::vector<Bytes> inputs;
      for (int64_t count : counts) inputs.push_back(bytesOf(noise(number, count)));
      ASSERT_NO_ERROR(rank.step({}));
      for (const stepc_buffer& state : rank.states) rank.write(state, Bytes(state.bytes, 1));
      ASSERT_NO_ERROR(rank.step(inputs));
      for (size_t i = 0; i < counts.size(); ++i) {
        Floats sum = sumOfNoise(ranks, counts[i]);
        EXPECT_EQ(valuesOf(rank.read(rank.results[i])), sum);
        EXPECT_EQ(valuesOf(rank.read(rank.states[2 * i])), pieceOf(sum, ranks, number));
        EXPECT_EQ(valuesOf(rank.read(rank.states[2 * i + 1])),
                  pieceOf(valuesOf(inputs[i]), ranks, number));
        EXPECT_EQ(valuesOf(rank.gather(2 * i)), sum);
      }
    });
  }
}

TEST_P(Split, StepsAfterTheFirstAllocateAndBuildNothing) {
  auto check = [&](const std::vector<int64_t>& mesh, const std::string& step) {
    std::barrier together(2);
    onMesh(mesh, step, [&](int, Rank& rank) {
      auto stepAndCount = [&] {
        EXPECT_NO_ERROR(rank.step({}));
        together.arrive_and_wait();
        std::vector<int64_t> counts;
        for (const char* name : {"allocations", "pinned_allocations", "captures",
                                 "graph_instantiations", "streams", "events", "communicators"}) {
          counts.push_back(Simulator::count(name));
        }
        together.arrive_and_wait();
        return counts;
      };
      std::vector<int64_t> afterFirst = stepAndCount();
      EXPECT_EQ(stepAndCount(), afterFirst);
    });
  };
  check({2, 1}, forGpu(relayStep({})));
  check({2}, forGpu(shardedStep(2, {7, 12})));
}

TEST_P(Split, AStageThatNeverStartsOrStopsEarlyIsMissedWithinTheTimeout) {
  // In the first step it is the host that waits, for NCCL's connection.
  int steps = GetParam() ? 1 : 0;
  std::latch reported(1);
  auto body = [&](int number, Rank& rank) {
    for (int i = 0; i < steps; ++i) EXPECT_NO_ERROR(rank.step({}));
    if (number == 0) return reported.wait();
    EXPECT_THAT(rank.step({}),
                testing::ContainsRegex("message 1 of 8 .receive of 2 x f32 from stage 0. failed on "
                                       "rank 1: .* within the timeout of 1 s"));
    reported.count_down();
  };
  onMesh({2, 1}, forGpu(relayStep({})), body, /*timeoutSeconds=*/1);
}

INSTANTIATE_TEST_SUITE_P(Graphs, Split, testing::Bool(), testing::PrintToStringParamName());

}  // namespace
}  // namespace stepc::test
