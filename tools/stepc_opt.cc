// stepc-opt: mlir-opt with stepc's dialects, passes and importers.

#include <memory>
#include <string>
#include <utility>

#include "compiler/codegen/passes.h"
#include "compiler/importers/import.h"
#include "compiler/importers/import_pass.h"
#include "dialects/text/screening.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/SourceMgr.h"
#include "mlir/Bytecode/BytecodeReader.h"
#include "mlir/IR/DialectRegistry.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "mlir/Transforms/Passes.h"
#include "passes/registration.h"
#include "runtime/support/files.h"

namespace stepc {
namespace {

using namespace mlir;
using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

LogicalResult fail(const Twine& message) {
  llvm::errs() << message << "\n";
  return failure();
}

/// The program as MLIR's parser takes it, or null after an error.
Buffer toMlir(StringRef text, StringRef name) {
  text = dropByteOrderMark(text);
  if (isMlir(text) && isBytecode({text, name}))
    return llvm::MemoryBuffer::getMemBufferCopy(text, name);

  MLIRContext context(MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  llvm::SourceMgr sources;
  SourceMgrDiagnosticHandler handler(sources, &context);
  if (isMlir(text)) {
    if (failed(screenText(text, name, &context))) return nullptr;
    return llvm::MemoryBuffer::getMemBufferCopy(forMlirParser(text), name);
  }
  OwningOpRef<ModuleOp> module = importProgram(text, name, context);
  if (!module) return nullptr;
  std::string printed;
  llvm::raw_string_ostream stream(printed);
  module->print(stream, OpPrintingFlags().enableDebugInfo());
  return llvm::MemoryBuffer::getMemBufferCopy(printed, name);
}

LogicalResult run(StringRef inputPath, StringRef outputPath, DialectRegistry& registry,
                  MlirOptMainConfig config) {
  if (inputPath == "-" && llvm::sys::Process::StandardInIsUserInput())
    llvm::errs() << "(reading the program from the terminal; Ctrl-D ends it)\n";
  absl::StatusOr<std::string> text = readFile(inputPath == "-" ? "/dev/stdin" : inputPath);
  if (!text.ok()) return fail(text.status().message());
  Buffer input = toMlir(*text, inputPath == "-" ? "<stdin>" : inputPath);
  if (!input) return failure();
  importBeforePasses(input->getBuffer(), registry, config);
  if (outputPath == "-") return MlirOptMain(llvm::outs(), std::move(input), registry, config);

  // A failure leaves the output file as it was. It may be the input.
  std::string output;
  llvm::raw_string_ostream stream(output);
  if (failed(MlirOptMain(stream, std::move(input), registry, config))) return failure();
  absl::Status written = writeFileAtomically(outputPath, output);
  return written.ok() ? success() : fail(written.message());
}

}  // namespace
}  // namespace stepc

int main(int argc, char** argv) {
  mlir::DialectRegistry registry;
  stepc::registerDialects(registry);
  mlir::registerTransformsPasses();
  stepc::registerPasses();
  stepc::codegen::registerCodegenPasses();
  auto [input, output] =
      mlir::registerAndParseCLIOptions(argc, argv, "stepc's pass driver\n", registry);
  auto config = mlir::MlirOptMainConfig::createFromCLOptions();
  if (config.shouldShowDialects() || config.shouldListPasses())
    return mlir::asMainReturnCode(mlir::MlirOptMain(argc, argv, input, output, registry));
  llvm::InitLLVM crashHandlers(argc, argv);
  return mlir::asMainReturnCode(stepc::run(input, output, registry, config));
}
