#include "tests/tools/module_reader.h"

#include <string>
#include <utility>

#include "dialects/exec/ops.h"
#include "interpreter/interpreter.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/MemoryBuffer.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Support/ToolUtilities.h"

namespace stepc {

using namespace mlir;

ModuleReader::ModuleReader() {
  context_.loadDialect<train::TrainDialect, exec::ExecDialect>();
  context_.printOpOnDiagnostic(false);
}

FailureOr<std::vector<Program>> ModuleReader::read(StringRef path) {
  std::string problem;
  std::unique_ptr<llvm::MemoryBuffer> file = openInputFile(path, &problem);
  if (!file) return fail(problem);
  StringRef name = file->getBufferIdentifier();
  StringRef text = file->getBuffer();
  sources_.AddNewSourceBuffer(std::move(file), SMLoc());

  std::vector<Program> programs;
  for (StringRef part : llvm::split(text, kDefaultSplitMarker)) {
    // Empty lines stand for the earlier parts, so that locations are the file's.
    std::string padding(text.take_front(part.data() - text.data()).count('\n'), '\n');
    auto module = parseSourceString<ModuleOp>(padding + part.str(), &context_, name);
    if (!module) return failure();
    if (std::optional<Obstacle> obstacle = findObstacle(*module)) return obstacle->report();
    FailureOr<Signature> signature = signatureOf(*module);
    if (failed(signature)) return failure();
    programs.push_back({std::move(module), std::move(*signature)});
  }
  return programs;
}

LogicalResult fail(const Twine& message) {
  llvm::errs() << "error: " << message << "\n";
  return failure();
}

}  // namespace stepc
