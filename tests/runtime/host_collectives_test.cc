// Ranks are threads here, and the host's collectives are simulated: each happens only at its wait.

#include <barrier>
#include <cmath>
#include <cstring>
#include <map>
#include <memory>
#include <thread>
#include <vector>

#include "runtime/artifact/elements.h"
#include "runtime/artifact/tensors.h"
#include "runtime/collectives/host_communicator.h"
#include "runtime/collectives/reduce.h"
#include "runtime/executor/executor.h"
#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

using Floats = std::vector<float>;

struct Rank;

struct World {
  explicit World(int size) : barrier(size), ranks(size) {}
  std::barrier<> barrier;
  std::vector<Rank*> ranks;
};

struct Rank {
  Rank(World& world, int index) : world(world), index(index) {
    world.ranks[index] = this;
    auto start = [](void* self, const stepc_collective* collective) -> const char* {
      static_cast<Rank*>(self)->started[collective->ticket] = *collective;
      return nullptr;
    };
    auto wait = [](void* self, int32_t ticket, double) {
      return static_cast<Rank*>(self)->wait(ticket);
    };
    communicator = createHostCommunicator({sizeof(stepc_host_collectives), this, index,
                                           static_cast<int>(world.ranks.size()), start, wait})
                       .value();
  }

  /// Every group is the whole world.
  const char* wait(int ticket) {
    if (failure) return failure;
    world.barrier.arrive_and_wait();
    std::vector<const std::byte*> sources;
    for (Rank* rank : world.ranks)
      sources.push_back(static_cast<std::byte*>(rank->started.at(ticket).buffer));
    const stepc_collective& own = started.at(ticket);
    if (own.kind == STEPC_BROADCAST) sources.resize(1);
    std::vector<std::byte> result(own.count * artifact::elementBytes(ElementType(own.type)));
    reduce(ElementType(own.type), Reduction(own.reduction), sources, result.data(), own.count);
    world.barrier.arrive_and_wait();
    std::memcpy(own.buffer, result.data(), result.size());
    return nullptr;
  }

  auto create(const ArtifactBuilder& step) const {
    return Executor::create(step.build(), {communicator.get(), /*threads=*/1});
  }

  World& world;
  int index;
  std::map<int, stepc_collective> started;
  const char* failure = nullptr;
  std::unique_ptr<Communicator> communicator;
};

void onRanks(int size, void (*body)(Rank&)) {
  World world(size);
  std::vector<std::jthread> threads;
  for (int index = 0; index < size; ++index) {
    threads.emplace_back([&, index] {
      Rank rank(world, index);
      body(rank);
    });
  }
}

TEST(HostCollectives, SumOverTheRanksAndShareAFault) {
  onRanks(3, [](Rank& rank) {
    auto executor = rank.create(summingStep(3, 2)).value();
    Floats w = {0, 0}, x = {rank.index + 1.0F, 10}, result(1);
    ASSERT_OK(executor->bindState({{bufferOf(w)}}));
    EXPECT_OK(executor->run({{bufferOf(x)}}, {{bufferOf(result)}}));
    if (rank.index == 1) x[0] = -4;
    EXPECT_THAT(executor->run({{bufferOf(x)}}, {{bufferOf(result)}}), failsWith("-4 is negative"));
    EXPECT_THAT(w, ElementsAre(6, 30));
  });
}

TEST(HostCollectives, BroadcastParametersAndBuffersOnly) {
  onRanks(2, [](Rank& rank) {
    ArtifactBuilder step;
    step.axis("data", 2);
    Floats values(4, rank.index + 1.0F);
    std::vector<Buffer> buffers;
    for (artifact::StateKind kind : artifact::EnumValuesStateKind()) {
      step.state(EnumNameStateKind(kind), {}, /*written=*/true, kind);
      buffers.push_back({&values[buffers.size()], 4});
    }
    auto executor = rank.create(step).value();
    ASSERT_OK(executor->bindState(buffers));
    EXPECT_OK(executor->broadcastState());
    EXPECT_THAT(values, ElementsAre(1, 1, rank.index + 1, rank.index + 1));
  });
}

TEST(HostCollectives, RanksThatDisagreeAreAllTold) {
  onRanks(2, [](Rank& rank) {
    ArtifactBuilder collectives = summingStep(2, 2), states = summingStep(2, 2);
    collectives.allreduce(arena(), 1 + rank.index);
    collectives.wait();
    states.state("extra", {rank.index});
    EXPECT_THAT(rank.create(collectives), failsWith("on the order or sizes of their collectives;"));
    EXPECT_THAT(rank.create(states), failsWith("on the names, types or shapes of their state;"));
    EXPECT_THAT(rank.create(summingStep(2 + rank.index, 2)), failsWith("on their mesh;"));
    EXPECT_THAT(rank.create(summingStep(4, 2)), failsWith("for 4 ranks, but the job has 2"));
  });
}

TEST(HostCollectives, ARankThatCannotStartStopsTheOthers) {
  onRanks(2, [](Rank& rank) {
    ArtifactBuilder step = summingStep(2, 2);
    if (rank.index == 1) step->target->features = {"warp-drive"};
    EXPECT_THAT(rank.create(step), failsWith(rank.index == 1 ? "warp-drive" : "rank 1 could not"));
  });
}

TEST(HostCollectives, AFailureNamesTheCollectiveAndIsFinal) {
  onRanks(2, [](Rank& rank) {
    auto executor = rank.create(summingStep(2, 2)).value();
    Floats w(2), x(2), result(1);
    ASSERT_OK(executor->bindState({{bufferOf(w)}}));
    rank.failure = "the peer left";
    EXPECT_THAT(executor->run({{bufferOf(x)}}, {{bufferOf(result)}}),
                failsWith("model.py:7:3: collective 2 of 2 (allreduce sum of 2 x f32 over axis "
                          "'data') failed on rank " +
                          std::to_string(rank.index) + ": the peer left"));
    rank.failure = nullptr;
    EXPECT_THAT(executor->run({{bufferOf(x)}}, {{bufferOf(result)}}), failsWith("no further step"));
    EXPECT_THAT(rank.create(summingStep(2, 2)), failsWith("restart the job"));
    // The host may yet finish the collective, so its buffer must outlive the executor.
    executor.reset();
    std::memset(rank.started.at(1).buffer, 0, 8);
  });
}

template <typename T>
T reduced(ElementType type, Reduction reduction, std::vector<T> values) {
  std::vector<const std::byte*> sources;
  for (const T& value : values) sources.push_back(reinterpret_cast<const std::byte*>(&value));
  reduce(type, reduction, sources, reinterpret_cast<std::byte*>(&values.back()), 1);
  return values.back();
}

TEST(Reduce, KeepsNanAndSigns) {
  for (Reduction reduction : {Reduction::Max, Reduction::Min}) {
    EXPECT_TRUE(std::isnan(reduced<float>(ElementType::F32, reduction, {1, NAN, 2})));
  }
  EXPECT_EQ(reduced<int32_t>(ElementType::I32, Reduction::Min, {1, -5, 2}), -5);
  EXPECT_EQ(reduced<int8_t>(ElementType::I8, Reduction::Product, {3, -5, 2}), -30);
  EXPECT_EQ(reduced<uint8_t>(ElementType::Bool, Reduction::Sum, {1, 0, 1}), 1);
}

TEST(Reduce, RoundsNarrowFloatsOnce) {
  using artifact::BFloat16;
  EXPECT_EQ(float(reduced<_Float16>(ElementType::F16, Reduction::Sum, {2048, 1, 1})), 2050);
  EXPECT_EQ(float(reduced<BFloat16>(ElementType::BF16, Reduction::Sum,
                                    {BFloat16(256), BFloat16(1), BFloat16(1)})),
            258);
}

}  // namespace
}  // namespace stepc::test
