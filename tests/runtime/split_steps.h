// Hand-built steps with stages and with sharded state. They have no kernels, so suit any device.

#ifndef STEPC_TESTS_RUNTIME_SPLIT_STEPS_H_
#define STEPC_TESTS_RUNTIME_SPLIT_STEPS_H_

#include <cstdint>
#include <vector>

#include "tests/runtime/testing.h"

namespace stepc::test {

struct Relay {
  int stages = 2;
  int pipelines = 1;
  int microBatches = 4;
  /// Otherwise 1F1B.
  bool forwardsFirst = false;
  /// Of a micro-batch.
  int64_t count = 2;
};

/// Each micro-batch of input 'x' travels to the last stage and back, and result 0 is what arrived,
/// on every rank. Stage s alone holds state "s", which keeps the last micro-batch that it saw. The
/// first and the last stage hold 'tied', and leave it alone.
ArtifactBuilder relayStep(const Relay& relay);

/// For the i-th count: sharded state 2i takes the sum of input i over the ranks, result i gathers
/// that, and sharded state 2i + 1 takes a piece of the input. The first count has a reduce-scatter
/// to itself, and the others share one.
ArtifactBuilder shardedStep(int ranks, const std::vector<int64_t>& counts);

/// Seeded values, whose sum depends on its order.
std::vector<float> noise(int seed, int64_t count);
/// noise(0) + noise(1) + ..., in that order.
std::vector<float> sumOfNoise(int ranks, int64_t count);
/// With its padding.
std::vector<float> pieceOf(std::vector<float> whole, int ranks, int rank);

}  // namespace stepc::test

#endif  // STEPC_TESTS_RUNTIME_SPLIT_STEPS_H_
