// The training loop of stepc-run.

#ifndef STEPC_TOOLS_RUN_TRAIN_H_
#define STEPC_TOOLS_RUN_TRAIN_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

namespace stepc::run {

/// The command line. An empty path was not given.
struct Options {
  std::string artifact;
  std::vector<std::string> states;
  std::string data;
  std::string save;
  std::string results;
  std::string profile;
  std::optional<int64_t> steps;
  int threads = 0;
  double timeoutSeconds = 0;
  uint64_t seed = 0;
  bool quiet = false;
};

/// Prints progress and warnings. An error that another rank reports is Cancelled here.
absl::Status train(const Options& options);

}  // namespace stepc::run

#endif  // STEPC_TOOLS_RUN_TRAIN_H_
