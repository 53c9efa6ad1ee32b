// Seeded random training steps.

#ifndef STEPC_TESTS_PROPERTIES_RANDOM_PROGRAM_H_
#define STEPC_TESTS_PROPERTIES_RANDOM_PROGRAM_H_

#include <cstdint>
#include <string>

#include "tests/properties/options.h"

namespace stepc::properties {

/// A valid module, and the options to compile it with.
struct RandomProgram {
  std::string source;
  Options options;
};

/// With `smooth`, the step is small, is all in f64 and trains, so that finite differences apply.
RandomProgram randomProgram(uint64_t seed, bool smooth = false);

/// A step that trains a chain of layers, with random ops, skips and tied weights among them. It has
/// no collectives of its own, and its options are those of one stage.
RandomProgram randomLayeredProgram(uint64_t seed);

/// Adds stages that suit the layered program of that seed, a schedule, and perhaps sharding.
Options spread(Options options, uint64_t seed);

/// Options that choose mixed precision, FP8 or both.
Options randomPrecision(uint64_t seed);

}  // namespace stepc::properties

#endif  // STEPC_TESTS_PROPERTIES_RANDOM_PROGRAM_H_
