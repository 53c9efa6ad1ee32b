// What every transport must do with the steps of split_steps.h on a CPU. Each check is collective.

#ifndef STEPC_TESTS_RUNTIME_SPLIT_CHECKS_H_
#define STEPC_TESTS_RUNTIME_SPLIT_CHECKS_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/status.h"
#include "runtime/collectives/communicator.h"
#include "runtime/executor/executor.h"
#include "tests/runtime/split_steps.h"

namespace stepc::test {

/// An executor with memory for all that its rank holds, which starts as -1.
struct BoundStep {
  BoundStep(const ArtifactBuilder& step, Communicator& world, double timeoutSeconds = 30);

  absl::Status run() { return executor->run(inputBuffers, resultBuffers); }

  std::shared_ptr<Context> context;
  std::unique_ptr<Executor> executor;
  std::vector<std::vector<float>> states, inputs, results;
  std::vector<Buffer> stateBuffers, inputBuffers, resultBuffers;
};

/// These also broadcast and gather the state.
void checkRelay(Communicator& world, const Relay& relay);
void checkSharding(Communicator& world, const std::vector<int64_t>& counts);

}  // namespace stepc::test

#endif  // STEPC_TESTS_RUNTIME_SPLIT_CHECKS_H_
