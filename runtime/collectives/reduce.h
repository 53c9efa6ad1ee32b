// The arithmetic of an allreduce.

#ifndef STEPC_RUNTIME_COLLECTIVES_REDUCE_H_
#define STEPC_RUNTIME_COLLECTIVES_REDUCE_H_

#include <cstddef>
#include <cstdint>
#include <span>

#include "runtime/artifact/artifact_generated.h"

namespace stepc {

/// Combines `count` elements of each source, in the sources' order, into `destination`, which may
/// be one of them. A maximum or a minimum keeps NaN.
void reduce(artifact::ElementType type, artifact::Reduction reduction,
            std::span<const std::byte* const> sources, std::byte* destination, int64_t count);

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_REDUCE_H_
