// The fixture of the property tests: a seed, and the means to run passes and the interpreter.

#ifndef STEPC_TESTS_PROPERTIES_FIXTURE_H_
#define STEPC_TESTS_PROPERTIES_FIXTURE_H_

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "interpreter/interpreter.h"
#include "passes/pipeline.h"
#include "tests/properties/options.h"

namespace stepc::properties {

/// The first `count` seeds, unless STEPC_SEEDS names others, as in `1000:5000`.
testing::internal::ParamGenerator<uint64_t> seeds(uint64_t count);

/// A step in the course of being compiled.
struct Compilation {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  /// The stages that have not run yet.
  std::vector<PipelineStage> stages;
};

class PipelineTest : public testing::TestWithParam<uint64_t> {
 protected:
  PipelineTest();

  /// A failure prints the last source and its options, as a file for `stepc-opt`.
  void TearDown() override;

  /// Runs the stages that add to the step's meaning. The rest must keep it.
  testing::AssertionResult complete(const std::string& source, const Options& options,
                                    Compilation& compilation);
  testing::AssertionResult run(PipelineStage& stage, mlir::ModuleOp module);
  testing::AssertionResult finish(Compilation& compilation);
  /// The random programs are smaller than what some passes take by default.
  testing::AssertionResult lowerThresholds(Compilation& compilation);

  testing::AssertionResult interpret(mlir::ModuleOp module, llvm::ArrayRef<RankData> data,
                                     std::vector<RankOutcome>& outcomes);
  std::vector<RankData> dataFor(mlir::ModuleOp module) const;
  mlir::OwningOpRef<mlir::ModuleOp> parse(const std::string& source);

  /// Fails with the errors reported since the last call.
  testing::AssertionResult check(llvm::LogicalResult result);
  const std::string& warnings() const { return warnings_; }

 private:
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
  std::string errors_;
  std::string warnings_;
  std::string reproducer_;
};

/// Fails with the first difference. The random programs keep rounding errors well below its limit.
testing::AssertionResult agree(llvm::ArrayRef<RankOutcome> expected,
                               llvm::ArrayRef<RankOutcome> actual, double tolerance = 1e-3);

}  // namespace stepc::properties

#endif  // STEPC_TESTS_PROPERTIES_FIXTURE_H_
