// Compiles and runs a step for real, through the two C interfaces.

#ifndef STEPC_TESTS_PROPERTIES_ARTIFACT_RUNNER_H_
#define STEPC_TESTS_PROPERTIES_ARTIFACT_RUNNER_H_

#include <string>
#include <vector>

#include "interpreter/interpreter.h"
#include "tests/properties/options.h"

namespace stepc::properties {

/// The artifact's bytes. If there are none, the test has failed.
std::string compileArtifact(const std::string& source, const Options& options);

/// One step, with a thread for each rank. Any error of the step is the outcome's fault. `model`
/// gives the types of the results. As in the interpreter, a pipeline counts as one rank, and states
/// are whole.
std::vector<RankOutcome> runArtifact(const std::string& bytes, llvm::ArrayRef<RankData> data,
                                     const RankOutcome& model, int threads);

}  // namespace stepc::properties

#endif  // STEPC_TESTS_PROPERTIES_ARTIFACT_RUNNER_H_
