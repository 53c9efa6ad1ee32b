#include "tests/runtime/split_steps.h"

#include <algorithm>
#include <functional>
#include <random>

#include "absl/strings/str_cat.h"

namespace stepc::test {
namespace {

/// Returns the forward program, which the backward one follows.
int addHalves(ArtifactBuilder& step, const Relay& relay, int stage, int slots) {
  int64_t count = relay.count, bytes = 4 * count;
  Address activation(Space::Arena, 0, 0, 0, 2 * bytes),
      gradient(Space::Arena, 0, bytes, 0, 2 * bytes);
  int sent = 1, returned = 1 + slots;
  bool isFirst = stage == 0, isLast = stage == relay.stages - 1;

  step.program(stage);
  if (isFirst) {
    step.copy({Space::Input, 0, 0, bytes, 0}, activation, bytes);
  } else {
    step.receive(activation, count, stage - 1, sent);
    step.wait(sent, /*perSlot=*/true);
  }
  if (!isLast) {
    step.receive(gradient, count, stage + 1, returned);
    step.send(activation, count, stage + 1, sent);
  }

  step.program(stage);
  if (isLast) {
    step.copy(activation, gradient, bytes);
  } else {
    step.wait(sent, /*perSlot=*/true);
    step.wait(returned, /*perSlot=*/true);
  }
  step.copy(activation, at(Space::State, stage), bytes);
  Address result(Space::Result, 0, 0, bytes, 0);
  if (isFirst) {
    step.copy(gradient, result, bytes);
  } else {
    step.zero(result, bytes);
    step.send(gradient, count, stage - 1, returned);
    step.wait(returned, /*perSlot=*/true);
  }
  step->completions = std::max(step->completions, 1 + 2 * slots);
  step->stage_arena_bytes.push_back(2 * bytes * slots);
  return static_cast<int>(step->programs.size()) - 2;
}

}  // namespace

ArtifactBuilder relayStep(const Relay& relay) {
  ArtifactBuilder step;
  step.axis("stage", relay.stages);
  step.axis("data", relay.pipelines);
  int batches = relay.microBatches;
  step.input("x", {batches * relay.count});
  Address result = step.result({batches * relay.count});
  for (int stage = 0; stage < relay.stages; ++stage) {
    step.state(absl::StrCat(stage), {relay.count});
    step->states.back()->stages = {stage};
    int ahead = relay.forwardsFirst ? batches : std::min(relay.stages - stage, batches);
    int forward = addHalves(step, relay, stage, ahead);
    for (int i = -ahead; i < batches; ++i) {
      if (i >= 0) step->schedule.emplace_back(forward + 1, i, i % ahead);
      if (i + ahead < batches) step->schedule.emplace_back(forward, i + ahead, (i + ahead) % ahead);
    }
    step.program(stage);
    step.allreduce(result, batches * relay.count);
    step.wait();
    step->schedule.emplace_back(forward + 2, 0, 0);
  }
  step.state("tied", {relay.count});
  step->states.back()->stages = {0, relay.stages - 1};
  step->arena_bytes = std::ranges::max(step->stage_arena_bytes);
  return step;
}

ArtifactBuilder shardedStep(int ranks, const std::vector<int64_t>& counts) {
  ArtifactBuilder step;
  step.axis("data", ranks);
  auto addSharded = [&](int64_t count) {
    Address piece = step.state(absl::StrCat(step->states.size()), {count}, /*written=*/true,
                               artifact::StateKind::Optimizer);
    step->states.back()->sharded = true;
    return piece;
  };
  std::vector<artifact::Part> scattered, gathered;
  for (int64_t count : counts) {
    Address x = step.input(absl::StrCat("x", scattered.size()), {count}), sum = addSharded(count);
    scattered.emplace_back(x, sum, count);
    gathered.emplace_back(step.result({count}), sum, count);
    step.shard({x, addSharded(count), count});
  }
  step.reduceScatter({scattered.front()}, /*completion=*/0);
  step.reduceScatter({scattered.begin() + 1, scattered.end()}, /*completion=*/1);
  step.wait(1);
  step.wait(0);
  step.allGather(gathered);
  step.wait();
  return step;
}

std::vector<float> noise(int seed, int64_t count) {
  std::mt19937 random(seed);
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution<float>(-1, 1)(random);
  return values;
}

std::vector<float> sumOfNoise(int ranks, int64_t count) {
  std::vector<float> sum(count);
  for (int rank = 0; rank < ranks; ++rank) {
    std::ranges::transform(sum, noise(rank, count), sum.begin(), std::plus());
  }
  return sum;
}

std::vector<float> pieceOf(std::vector<float> whole, int ranks, int rank) {
  int64_t size = (std::ssize(whole) + ranks - 1) / ranks;
  whole.resize(size * ranks);
  return {whole.begin() + rank * size, whole.begin() + (rank + 1) * size};
}

}  // namespace stepc::test
