// stepc-compare: interprets two modules on the same seeded data, and fails if they differ.

#include <cstdint>
#include <string>

#include "interpreter/comparison.h"
#include "interpreter/seeded_data.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "tests/tools/module_reader.h"

namespace stepc {
namespace {

using namespace mlir;
namespace cl = llvm::cl;

cl::opt<std::string> beforePath(cl::Positional, cl::Required, cl::desc("<before.mlir>"));
cl::opt<std::string> afterPath(cl::Positional, cl::Required, cl::desc("<after.mlir>"));
cl::opt<bool> exact("exact", cl::desc("Require equal bits"));
cl::opt<double> share("tolerance", cl::desc("The error allowed, relative to a tensor's largest "
                                            "element; by default it follows from the type"));
cl::opt<uint64_t> seed("seed", cl::desc("The seed of the data"));

Tolerance tolerance() {
  if (exact) return Tolerance::exact();
  return share.getNumOccurrences() > 0 ? Tolerance{share} : Tolerance{};
}

LogicalResult compare(const Program& before, const Program& after) {
  std::vector<RankData> data = seededData(before.signature, seed);
  auto expected = interpret(*before.module, data);
  if (failed(expected)) return failure();

  StateValues addedState = seededData(after.signature, seed).front().state;
  for (RankData& rank : data) rank.state.insert(addedState.begin(), addedState.end());
  auto actual = interpret(*after.module, data);
  if (failed(actual)) return failure();

  std::optional<std::string> difference = findDifference(*expected, *actual, tolerance());
  if (difference) return emitError(before.signature.entryOf(0)->getLoc()) << *difference;
  return success();
}

LogicalResult compareFiles() {
  ModuleReader reader;
  auto before = reader.read(beforePath);
  auto after = reader.read(afterPath);
  if (failed(before) || failed(after)) return failure();
  if (before->size() != after->size()) {
    return fail("the files have " + Twine(before->size()) + " and " + Twine(after->size()) +
                " parts");
  }
  bool allAgree = true;
  for (auto [first, second] : llvm::zip(*before, *after)) {
    allAgree &= succeeded(compare(first, second));
  }
  return success(allAgree);
}

}  // namespace
}  // namespace stepc

int main(int argc, char** argv) {
  llvm::InitLLVM llvm(argc, argv);
  llvm::cl::ParseCommandLineOptions(argc, argv, "Checks that two modules compute the same\n");
  return failed(stepc::compareFiles()) ? 1 : 0;
}
