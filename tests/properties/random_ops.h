// Random pure ops, chosen to be awkward for fusion, copy elision and planning.

#ifndef STEPC_TESTS_PROPERTIES_RANDOM_OPS_H_
#define STEPC_TESTS_PROPERTIES_RANDOM_OPS_H_

#include <vector>

#include "tests/properties/step_writer.h"

namespace stepc::properties {

/// Each step draws on its own part of the ops, so that those few meet each other often.
class RandomOps {
 public:
  explicit RandomOps(StepWriter& step);

  /// Writes an op or a short idiom on earlier values, and offers its result.
  void writeOne();

 private:
  StepWriter& step_;
  std::vector<Tensor (*)(StepWriter&)> writers_;
};

}  // namespace stepc::properties

#endif  // STEPC_TESTS_PROPERTIES_RANDOM_OPS_H_
