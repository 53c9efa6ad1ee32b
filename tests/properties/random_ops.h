// Random pure ops, chosen to be awkward for fusion, copy elision and planning.

#ifndef STEPC_TESTS_PROPERTIES_RANDOM_OPS_H_
#define STEPC_TESTS_PROPERTIES_RANDOM_OPS_H_

#include "tests/properties/step_writer.h"

namespace stepc::properties {

/// Writes an op or a short idiom on earlier values, and offers its result.
void writeRandomOp(StepWriter& step);

}  // namespace stepc::properties

#endif  // STEPC_TESTS_PROPERTIES_RANDOM_OPS_H_
