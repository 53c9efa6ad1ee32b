// How long allreduces take on a link, and computation on the ranks that it joins.

#ifndef STEPC_PASSES_COST_LINK_PROFILE_H_
#define STEPC_PASSES_COST_LINK_PROFILE_H_

#include <cstdint>
#include <string>
#include <vector>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"
#include "passes/cost/work.h"

namespace stepc {

struct LinkProfile {
  struct Sample {
    int64_t bytes;
    double seconds;
  };

  std::string name;
  /// How many ranks the samples were measured with.
  int64_t ranks = 2;
  /// At least two, by rising size.
  std::vector<Sample> samples;
  /// What one rank computes at. The defaults are those of one AVX2 core.
  double flopsPerSecond = 80e9;
  double bytesPerSecond = 20e9;

  /// Takes the name of a shipped profile, JSON text, or the path of a file of it.
  static llvm::Expected<LinkProfile> load(llvm::StringRef source);
  std::string toJson() const;

  /// Interpolates between the samples, and scales to the number of ranks as a ring would.
  double allreduceSeconds(int64_t bytes, int64_t groupSize) const;
  double computeSeconds(const Work& work) const {
    return work.flops / flopsPerSecond + work.bytes / bytesPerSecond;
  }
};

/// The first is the default.
std::vector<LinkProfile> shippedLinkProfiles();

}  // namespace stepc

#endif  // STEPC_PASSES_COST_LINK_PROFILE_H_
