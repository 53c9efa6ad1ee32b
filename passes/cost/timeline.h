// A step as the stretches of computation between its collectives, from which to predict its time.

#ifndef STEPC_PASSES_COST_TIMELINE_H_
#define STEPC_PASSES_COST_TIMELINE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "dialects/exec/ops.h"
#include "passes/cost/link_profile.h"

namespace stepc {

struct Timeline {
  struct Collective {
    /// Of an allreduce that would take as long.
    int64_t bytes;
    std::string axis;
    int64_t groupSize;
    /// All the work that comes before its start, and before its wait.
    Work beforeStart;
    Work beforeWait;
    /// How many collectives have started when it is awaited.
    int64_t startedBeforeWait;
  };

  /// In the order that they start.
  std::vector<Collective> collectives;
  Work total;

  static Timeline of(exec::ProgramOp program);
};

struct Prediction {
  double computeSeconds = 0;
  double communicationSeconds = 0;
  /// The part of the communication that computation waits for.
  double exposedSeconds = 0;
};

/// Supposes that the link carries one collective at a time, and takes nothing from computation.
Prediction predict(const Timeline& timeline, const LinkProfile& profile);

}  // namespace stepc

#endif  // STEPC_PASSES_COST_TIMELINE_H_
