// Measures how long an allreduce takes on the link between the ranks.

#ifndef STEPC_RUNTIME_COLLECTIVES_CALIBRATION_H_
#define STEPC_RUNTIME_COLLECTIVES_CALIBRATION_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/collectives/communicator.h"

namespace stepc {

struct LinkSample {
  int64_t bytes;
  double seconds;
};

/// Median times of an f32 sum from 1 KiB to 64 MiB by factors of 4, stopping early on a slow link.
/// Collective; every rank gets the same figures.
absl::StatusOr<std::vector<LinkSample>> measureLink(Communicator& communicator);

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_CALIBRATION_H_
