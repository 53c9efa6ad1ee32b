#include "tests/properties/fixture.h"

#include <cstdlib>
#include <iostream>
#include <utility>

#include "interpreter/comparison.h"
#include "interpreter/seeded_data.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "passes/registration.h"

namespace stepc::properties {

using namespace mlir;
using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;

testing::internal::ParamGenerator<uint64_t> seeds(uint64_t count) {
  const char* range = std::getenv("STEPC_SEEDS");
  if (!range) return testing::Range<uint64_t>(0, count);
  auto [first, end] = StringRef(range).split(':');
  return testing::Range<uint64_t>(std::stoull(first.str()), std::stoull(end.str()));
}

PipelineTest::PipelineTest() {
  DialectRegistry registry;
  registerDialects(registry);
  context_.appendDialectRegistry(registry);
  context_.printOpOnDiagnostic(false);
  context_.getDiagEngine().registerHandler([this](Diagnostic& diagnostic) {
    std::string line = llvm::formatv("{0}: {1}\n", diagnostic.getLocation(), diagnostic.str());
    if (diagnostic.getSeverity() == DiagnosticSeverity::Error) errors_ += line;
    if (diagnostic.getSeverity() == DiagnosticSeverity::Warning) warnings_ += line;
  });
}

void PipelineTest::TearDown() {
  if (HasFailure()) std::cout << reproducer_;
}

AssertionResult PipelineTest::check(LogicalResult result) {
  std::string errors = std::exchange(errors_, "");
  return succeeded(result) ? AssertionSuccess() : AssertionFailure() << errors;
}

OwningOpRef<ModuleOp> PipelineTest::parse(const std::string& source) {
  reproducer_ = source;
  return parseSourceString<ModuleOp>(source, &context_, "step.mlir");
}

AssertionResult PipelineTest::complete(const std::string& source, const Options& options,
                                       Compilation& compilation) {
  PipelineOptions pipelineOptions;
  SmallVector<std::string> settings;
  for (const auto& [name, value] : options) {
    llvm::cantFail(setOption(pipelineOptions, name, value));
    settings.push_back(name + "=" + value);
  }
  compilation = {parse(source), llvm::cantFail(buildPipeline(pipelineOptions))};
  reproducer_ += "// stepc-opt --stepc-pipeline='" + llvm::join(settings, " ") + "'\n";
  if (!compilation.module) return check(failure());

  std::vector<PipelineStage>& stages = compilation.stages;
  auto end = llvm::find_if(llvm::reverse(stages), [](const PipelineStage& stage) {
               return stage.purpose == PipelineStage::Purpose::Completes;
             }).base();
  for (PipelineStage& stage : llvm::make_range(stages.begin(), end)) {
    if (AssertionResult ran = run(stage, *compilation.module); !ran) return ran;
  }
  stages.erase(stages.begin(), end);
  return AssertionSuccess();
}

AssertionResult PipelineTest::run(PipelineStage& stage, ModuleOp module) {
  std::string name = stage.pass->getArgument().str();
  PassManager manager(&context_);
  manager.addPass(std::move(stage.pass));
  return check(manager.run(module)) << "in " << name;
}

testing::AssertionResult PipelineTest::lowerThresholds(Compilation& compilation) {
  auto fail = [](const llvm::Twine&) { return mlir::failure(); };
  for (PipelineStage& stage : compilation.stages) {
    std::string pipeline;
    llvm::raw_string_ostream stream(pipeline);
    stage.pass->printAsTextualPipeline(stream);
    for (llvm::StringRef option : {"least-bytes", "least-elements"}) {
      if (!llvm::StringRef(pipeline).contains(option)) continue;
      if (auto set = check(stage.pass->initializeOptions(option.str() + "=8", fail)); !set)
        return set;
    }
  }
  return testing::AssertionSuccess();
}

AssertionResult PipelineTest::finish(Compilation& compilation) {
  for (PipelineStage& stage : std::exchange(compilation.stages, {})) {
    if (AssertionResult ran = run(stage, *compilation.module); !ran) return ran;
  }
  return AssertionSuccess();
}

AssertionResult PipelineTest::interpret(ModuleOp module, ArrayRef<RankData> data,
                                        std::vector<RankOutcome>& outcomes) {
  auto result = stepc::interpret(module, data);
  if (succeeded(result)) outcomes = std::move(*result);
  return check(result);
}

std::vector<RankData> PipelineTest::dataFor(ModuleOp module) const {
  return seededData(*signatureOf(module), GetParam());
}

AssertionResult agree(ArrayRef<RankOutcome> expected, ArrayRef<RankOutcome> actual,
                      double tolerance) {
  std::optional<std::string> difference = findDifference(expected, actual, {tolerance});
  return difference ? AssertionFailure() << *difference : AssertionSuccess();
}

}  // namespace stepc::properties
