// Made-up data on which a step computes something sensible.

#ifndef STEPC_INTERPRETER_SEEDED_DATA_H_
#define STEPC_INTERPRETER_SEEDED_DATA_H_

#include <cstdint>
#include <vector>

#include "interpreter/interpreter.h"
#include "interpreter/signature.h"

namespace stepc {

/// Each rank gets inputs of its own and the same state. A tensor's values follow from the seed and
/// its name, whatever else the module holds.
///
/// A state with an initial value gets that. Inputs and parameters are normal, with matrices scaled
/// as weights are. Other state is positive, as a variance must be, and a setting is below 1.
/// Integers are small, or cover the extent that they index.
std::vector<RankData> seededData(const Signature& signature, uint64_t seed);

}  // namespace stepc

#endif  // STEPC_INTERPRETER_SEEDED_DATA_H_
