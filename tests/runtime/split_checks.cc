#include "tests/runtime/split_checks.h"

#include <algorithm>

#include "runtime/artifact/stage.h"
#include "runtime/artifact/tensors.h"
#include "runtime/executor/devices.h"

namespace stepc::test {
namespace {

using Floats = std::vector<float>;

/// Empty on a rank that does not want it.
Floats gather(BoundStep& step, size_t index, int64_t count, bool wanted = true) {
  Floats whole(wanted ? count : 0);
  EXPECT_OK(step.executor->gatherState(index, bufferOf(whole)));
  return whole;
}

}  // namespace

BoundStep::BoundStep(const ArtifactBuilder& step, Communicator& world, double timeoutSeconds)
    : context(createContext("cpu").value()) {
  auto built = step.build();
  executor = Executor::create(built, {&world, /*threads=*/1, timeoutSeconds, context}).value();
  artifact::Stage stage(*built, artifact::stageOf(*built, world.rank()));
  for (const auto& state : built->states) {
    stateBuffers.push_back(bufferOf(states.emplace_back(stage.bytesOf(*state) / 4, -1)));
  }
  for (const auto& input : built->inputs) {
    inputBuffers.push_back(bufferOf(inputs.emplace_back(artifact::elementCount(*input), -1)));
  }
  for (const auto& result : built->results) {
    resultBuffers.push_back(bufferOf(results.emplace_back(artifact::elementCount(*result), -1)));
  }
  EXPECT_OK(executor->bindState(stateBuffers));
}

void checkRelay(Communicator& world, const Relay& relay) {
  ArtifactBuilder built = relayStep(relay);
  BoundStep step(built, world);
  int stage = world.rank() / relay.pipelines, pipeline = world.rank() % relay.pipelines;
  EXPECT_EQ(step.context->holdings().arena_bytes, built->stage_arena_bytes[stage]);

  for (Floats& state : step.states) std::ranges::fill(state, world.rank());
  ASSERT_OK(step.executor->broadcastState());
  EXPECT_TRUE(step.states[stage] == Floats(relay.count, stage * relay.pipelines));
  bool holdsTied = stage == 0 || stage == relay.stages - 1;
  EXPECT_TRUE(step.states.back() == Floats(holdsTied ? relay.count : 0, 0));

  int64_t size = relay.microBatches * relay.count;
  for (int seed : {100 + pipeline, pipeline}) {
    std::ranges::copy(noise(seed, size), step.inputs[0].begin());
    ASSERT_OK(step.run());
    EXPECT_TRUE(step.results[0] == step.inputs[0]);
  }
  Floats first = noise(0, size);
  for (int index = 0; index < relay.stages; ++index) {
    EXPECT_TRUE(gather(step, index, relay.count) == Floats(first.end() - relay.count, first.end()));
  }
}

void checkSharding(Communicator& world, const std::vector<int64_t>& counts) {
  int ranks = world.worldSize(), rank = world.rank();
  BoundStep step(shardedStep(ranks, counts), world);
  for (Floats& input : step.inputs)
    std::ranges::copy(noise(rank, std::ssize(input)), input.begin());
  for (int repeat = 0; repeat < 2; ++repeat) ASSERT_OK(step.run());
  for (size_t i = 0; i < counts.size(); ++i) {
    SCOPED_TRACE(counts[i]);
    Floats sum = sumOfNoise(ranks, counts[i]);
    EXPECT_TRUE(step.results[i] == sum);
    EXPECT_TRUE(step.states[2 * i] == pieceOf(sum, ranks, rank));
    EXPECT_TRUE(step.states[2 * i + 1] == pieceOf(step.inputs[i], ranks, rank));
    EXPECT_TRUE(gather(step, 2 * i, counts[i]) == sum);
    bool isLast = rank == ranks - 1;
    EXPECT_TRUE(gather(step, 2 * i, counts[i], isLast) == (isLast ? sum : Floats()));
  }
}

}  // namespace stepc::test
