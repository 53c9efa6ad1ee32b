// stepc-interpret: interprets a module, and prints each rank's results, state and fault.

#include <cstdint>
#include <string>
#include <utility>

#include "interpreter/comparison.h"
#include "interpreter/seeded_data.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "tests/tools/module_reader.h"

namespace stepc {
namespace {

using namespace mlir;
namespace cl = llvm::cl;

cl::opt<std::string> path(cl::Positional, cl::init("-"), cl::desc("<module.mlir>"));
cl::list<std::string> inputs(
    "input", cl::value_desc("name=v,v,...[;v,v,...]"),
    cl::desc("An input's elements, for all ranks or for each; a single value fills the tensor"));
cl::list<std::string> states("state", cl::value_desc("name=v,v,...[;v,v,...]"),
                             cl::desc("A state's first value, likewise"));
cl::opt<unsigned> steps("steps", cl::init(1), cl::desc("How often to run on the same inputs"));
cl::opt<uint64_t> seed("seed", cl::desc("The seed of the data that is not given"));

LogicalResult parseElements(StringRef name, StringRef text, HostTensor& tensor) {
  auto words = llvm::to_vector(llvm::split(text, ','));
  if (words.size() != 1 && std::ssize(words) != tensor.size()) {
    return fail(name + " has " + Twine(tensor.size()) + " elements, not " + Twine(words.size()));
  }
  for (int64_t i : llvm::seq(tensor.size())) {
    StringRef word = words[i % words.size()].trim();
    double real = 0;
    int64_t integer = 0;
    if (tensor.isFloat() && !word.empty() && llvm::to_float(word, real)) {
      tensor.setReal(i, real);
    } else if (llvm::to_integer(word, integer, 10)) {
      tensor.setInteger(i, integer);
    } else {
      return fail("'" + word + "' cannot be an element of " + name);
    }
  }
  return success();
}

/// Applies `name=...` options to the tensors that `find` gives.
LogicalResult assign(ArrayRef<std::string> options, std::vector<RankData>& data,
                     function_ref<HostTensor*(RankData&, StringRef)> find) {
  for (StringRef option : options) {
    auto [name, text] = option.split('=');
    auto lists = llvm::to_vector(llvm::split(text, ';'));
    if (lists.size() != 1 && lists.size() != data.size()) {
      return fail(name + " is given for " + Twine(lists.size()) + " ranks, not " +
                  Twine(data.size()));
    }
    for (auto [rank, given] : llvm::enumerate(data)) {
      HostTensor* tensor = find(given, name);
      if (!tensor) return fail("the step has no " + name);
      if (failed(parseElements(name, lists[rank % lists.size()], *tensor))) return failure();
    }
  }
  return success();
}

FailureOr<std::vector<RankData>> dataFor(const Signature& signature) {
  auto findInput = [&](RankData& rank, StringRef name) -> HostTensor* {
    for (auto [input, tensor] : llvm::zip(signature.inputs, rank.inputs)) {
      if (input.name == name) return &tensor;
    }
    return nullptr;
  };
  auto findState = [](RankData& rank, StringRef name) {
    auto found = rank.state.find(name);
    return found == rank.state.end() ? nullptr : &found->second;
  };
  std::vector<RankData> data = seededData(signature, seed);
  if (failed(assign(inputs, data, findInput)) || failed(assign(states, data, findState))) {
    return failure();
  }
  return data;
}

void print(size_t rank, const RankOutcome& outcome) {
  auto printTensor = [&](const Twine& name, const HostTensor& tensor) {
    llvm::outs() << "rank " << rank << " " << name << " = [";
    llvm::interleaveComma(llvm::seq(tensor.size()), llvm::outs(),
                          [&](int64_t i) { llvm::outs() << formatElement(tensor, i); });
    llvm::outs() << "]\n";
  };
  for (auto [index, result] : llvm::enumerate(outcome.results)) {
    printTensor("result " + Twine(index), result);
  }
  for (const auto& [name, state] : outcome.state) printTensor("state " + name, state);
  if (outcome.fault) llvm::outs() << "rank " << rank << " fault: " << *outcome.fault << "\n";
}

LogicalResult run(const Program& program) {
  auto data = dataFor(program.signature);
  if (failed(data)) return failure();
  for (unsigned step = 1; step <= steps; ++step) {
    auto outcomes = interpret(*program.module, *data);
    if (failed(outcomes)) return failure();
    llvm::outs() << "step " << step << " of @"
                 << SymbolTable::getSymbolName(program.signature.entryOf(0)).getValue() << "\n";
    for (auto [rank, outcome] : llvm::enumerate(*outcomes)) {
      print(rank, outcome);
      (*data)[rank].state = std::move(outcome.state);
    }
  }
  return success();
}

LogicalResult runFile() {
  ModuleReader reader;
  auto programs = reader.read(path);
  if (failed(programs)) return failure();
  bool allRan = true;
  for (const Program& program : *programs) allRan &= succeeded(run(program));
  return success(allRan);
}

}  // namespace
}  // namespace stepc

int main(int argc, char** argv) {
  llvm::InitLLVM llvm(argc, argv);
  llvm::cl::ParseCommandLineOptions(argc, argv, "Runs a step in the reference interpreter\n");
  return failed(stepc::runFile()) ? 1 : 0;
}
