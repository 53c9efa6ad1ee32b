// Stages and sharded state: their validation, and the host's collectives, whose ranks are threads.

#include <functional>
#include <latch>
#include <string>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "runtime/artifact/communication.h"
#include "runtime/artifact/format.h"
#include "runtime/artifact/rehearsal.h"
#include "runtime/collectives/host_communicator.h"
#include "tests/properties/thread_collectives.h"
#include "tests/runtime/split_checks.h"

namespace stepc::test {
namespace {

using Floats = std::vector<float>;

void onRanks(int stages, int pipelines, const std::function<void(Communicator&)>& body) {
  properties::ThreadCollectives collectives(stages > 1 ? std::vector<int64_t>{stages, pipelines}
                                                       : std::vector<int64_t>{pipelines});
  std::vector<std::jthread> threads;
  for (int rank = 0; rank < stages * pipelines; ++rank) {
    threads.emplace_back([&, rank] { body(**createHostCommunicator(collectives.forRank(rank))); });
  }
}

TEST(Pipeline, RunsEverySchedule) {
  for (auto [stages, pipelines] : {std::pair{2, 1}, {4, 1}, {2, 2}, {3, 3}}) {
    for (int microBatches : {1, 3, 7}) {
      for (bool forwardsFirst : {false, true}) {
        Relay relay{stages, pipelines, microBatches, forwardsFirst};
        onRanks(stages, pipelines, [&](Communicator& world) { checkRelay(world, relay); });
      }
    }
  }
}

TEST(Pipeline, NamesTheMessageThatNeverCame) {
  std::latch ready(2);
  onRanks(2, 1, [&](Communicator& world) {
    ready.arrive_and_wait();
    BoundStep step(relayStep({}), world, /*timeoutSeconds=*/1);
    if (world.rank() == 0) return;
    EXPECT_THAT(step.run(), failsWith("model.py:7:3: message 1 of 8 (receive of 2 x f32 from stage "
                                      "0) failed on rank 1: timed out"));
  });
}

TEST(Pipeline, BindsOnlyWhatTheRankHolds) {
  onRanks(2, 1, [](Communicator& world) {
    BoundStep step(relayStep({}), world);
    Floats other(2);
    step.stateBuffers[1 - world.rank()] = bufferOf(other);
    EXPECT_THAT(step.executor->bindState(step.stateBuffers),
                failsWith("is held by other stages, but was given 8"));
  });
}

TEST(Pipeline, RanksMustAgreeOnEveryStage) {
  onRanks(2, 1, [](Communicator& world) {
    ArtifactBuilder holders = relayStep({});
    holders->states.back()->stages = {world.rank()};
    EXPECT_THAT(Executor::create(holders.build(), {&world}), failsWith("of their state"));
    EXPECT_THAT(Executor::create(relayStep({.microBatches = 2 + world.rank()}).build(), {&world}),
                failsWith("of their collectives"));
  });
}

TEST(Sharding, SumsInTheOrderOfTheRanks) {
  for (int ranks : {1, 2, 3, 4}) {
    onRanks(1, ranks, [](Communicator& world) {
      // Only small parts, only large ones, and both.
      checkSharding(world, {1001, 12, 0, 1, 5, 4099});
      checkSharding(world, {70'001, 66'000});
      checkSharding(world, {2, 7, 70'001, 1, 32'768, 32'769});
    });
  }
}

TEST(Sharding, BindsAPiece) {
  onRanks(1, 2, [](Communicator& world) {
    BoundStep step(shardedStep(2, {5}), world);
    Floats whole(5);
    step.stateBuffers[0] = bufferOf(whole);
    EXPECT_THAT(
        step.executor->bindState(step.stateBuffers),
        failsWith("f32[5], of which this rank holds a piece of 12 bytes, but was given 20"));
  });
}

TEST(Sharding, AGatherThatOneRankRefusesFailsOnAll) {
  onRanks(1, 2, [](Communicator& world) {
    BoundStep step(shardedStep(2, {5}), world);
    Floats whole(5 + world.rank());
    EXPECT_THAT(step.executor->gatherState(0, bufferOf(whole)),
                failsWith(world.rank() == 1 ? "20 bytes, but was given 24" : "rank 1 could not"));
    EXPECT_THAT(step.executor->gatherState(world.rank(), {}), failsWith("different states"));
    EXPECT_THAT(step.executor->gatherState(2, {}), failsWith("there is no state 2"));
    EXPECT_OK(step.run());
  });
}

/// What parsing says of two stages with 16 and 32 bytes of arena. Only the second holds state 0.
absl::Status verdict(const std::function<void(ArtifactBuilder&, int stage)>& addCommands) {
  ArtifactBuilder step;
  step.axis("stage", 2);
  step.axis("data", 2);
  step.state("m", {5});
  step->states[0]->stages = {1};
  step->states[0]->sharded = true;
  step->arena_bytes = 32;
  step->stage_arena_bytes = {16, 32};
  addCommands(step, 0);
  step.program(1);
  step->schedule.emplace_back(1, 0, 0);
  addCommands(step, 1);
  return artifact::parse(step.bytes()).status();
}

TEST(StageValidation, ChecksTheTables) {
  EXPECT_OK(verdict([](auto&, int) {}));
  EXPECT_THAT(verdict([](auto& step, int) { step->mesh[0]->size = 3; }), failsWith("of size 2"));
  EXPECT_THAT(verdict([](auto& step, int) { step->arena_bytes = 31; }), failsWith("arena of 32"));
  EXPECT_THAT(verdict([](auto& step, int) { step.program(2); }), failsWith("no stage 2"));
  EXPECT_THAT(verdict([](auto& step, int) { step->states[0]->stages = {2}; }),
              failsWith("no stage 2"));
  EXPECT_THAT(verdict([](auto& step, int) { step->states[0]->stages = {1, 1}; }),
              failsWith("do not ascend"));
}

TEST(StageValidation, KeepsEachStageToItsOwnMemory) {
  auto zeroOn = [](int where, Address address, int64_t bytes) {
    return verdict([&](auto& step, int stage) {
      if (stage == where) step.zero(address, bytes);
    });
  };
  EXPECT_OK(zeroOn(1, arena(), 32));
  EXPECT_THAT(zeroOn(0, arena(), 17), failsWith("out of bounds"));
  EXPECT_OK(zeroOn(1, at(Space::State), 12));
  EXPECT_THAT(zeroOn(1, at(Space::State), 13), failsWith("out of bounds"));
  EXPECT_THAT(zeroOn(0, at(Space::State), 4), failsWith("does not exist"));
}

TEST(StageValidation, ChecksParts) {
  auto scatter = [](int64_t pieceOffset, int axis) {
    return verdict([&](auto& step, int) {
      step.reduceScatter({{arena(), arena(pieceOffset), 1}}, /*completion=*/0, axis);
      step.wait();
    });
  };
  EXPECT_OK(scatter(12, 1));
  EXPECT_THAT(scatter(13, 1), failsWith("out of bounds"));
  EXPECT_THAT(scatter(12, 0), failsWith("cannot be sharded over the stages"));
  EXPECT_THAT(verdict([](auto& step, int) { step.shard({arena(), arena(), 5}, 1); }),
              failsWith("out of bounds"));
}

TEST(StageValidation, WantsAPartnerForEachMessage) {
  auto exchange = [](int peer, int64_t received) {
    return verdict([&](auto& step, int stage) {
      if (stage == 0) step.send(arena(), 2, peer);
      if (stage == 1 && received == 0) return;
      if (stage == 1) step.receive(arena(), received, 0);
      step.wait();
    });
  };
  EXPECT_OK(exchange(1, 2));
  EXPECT_THAT(exchange(0, 2), failsWith("from one stage to another"));
  EXPECT_THAT(exchange(2, 2), failsWith("no stage 2"));
  EXPECT_THAT(exchange(1, 0), failsWith("stage 0's send of 2 x f32 to stage 1 lacks a partner"));
  EXPECT_THAT(exchange(1, 3), failsWith("meets stage 1's receive of 3 x f32 from stage 0"));
  EXPECT_THAT(verdict([](auto& step, int stage) {
                step.allreduce(arena(), 1 + stage);
                step.wait();
              }),
              failsWith("meets stage 1's allreduce"));
}

TEST(StageValidation, FindsADeadlock) {
  auto sendFirst = [](bool waitsAtOnce) {
    return verdict([&](auto& step, int stage) {
      step.send(arena(), 1, 1 - stage, /*completion=*/0);
      if (waitsAtOnce) step.wait(0);
      step.receive(arena(4), 1, 1 - stage, /*completion=*/1);
      step.wait(1);
      if (!waitsAtOnce) step.wait(0);
    });
  };
  EXPECT_OK(sendFirst(false));
  EXPECT_THAT(sendFirst(true), failsWith("the stages deadlock at stage 0's send"));
}

TEST(Rehearsal, PutsAnEarlyReceiveAfterTheSendThatItDependsOn) {
  auto step = relayStep({.microBatches = 3}).build();
  auto orders = artifact::rehearse(*step).value();
  auto communications = artifact::communicationsOf({*step, 0});
  std::string order;
  for (int index : orders[0]) {
    absl::StrAppend(&order, EnumNameAction(communications[index].kind),
                    communications[index].task.micro_batch(), " ");
  }
  EXPECT_EQ(order, "Send0 Receive0 Send1 Receive1 Send2 Receive2 Allreduce0 ");
}

}  // namespace
}  // namespace stepc::test
