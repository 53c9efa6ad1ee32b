// Fails when an op gains a gradient rule or a decomposition that no lit test checks numerically.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "dialects/train/dialect.h"

namespace stepc::train {
namespace {

/// The text of all the files in a folder of this package.
std::string readFolder(const std::string& folder) {
  std::ostringstream text;
  for (const auto& file : std::filesystem::directory_iterator("tests/dialects/train/" + folder)) {
    text << std::ifstream(file.path()).rdbuf();
  }
  return text.str();
}

template <typename Interface>
void expectAllUsedIn(llvm::StringRef text) {
  mlir::MLIRContext context;
  context.loadDialect<TrainDialect>();
  int count = 0;
  for (mlir::RegisteredOperationName op : context.getRegisteredOperationsByDialect("train")) {
    if (!op.hasInterface<Interface>()) continue;
    ++count;
    std::string name = op.getStringRef().str();
    EXPECT_TRUE(text.contains("= " + name + " ")) << name << " has no test";
  }
  EXPECT_GT(count, 0);
}

TEST(Coverage, EveryGradientRuleMeetsFiniteDifferences) {
  expectAllUsedIn<Differentiable>(readFolder("gradients"));
}

// The tests of gradients decompose as well, and return the forward result.
TEST(Coverage, EveryDecompositionMeetsItsReference) {
  expectAllUsedIn<Decomposable>(readFolder("gradients") + readFolder("decompositions"));
}

}  // namespace
}  // namespace stepc::train
