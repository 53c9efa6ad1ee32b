// Fuzzes the reading of programs. stepc's IR, StableHLO and Paddle's JSON share one entry, so their
// targets differ only in their seeds and dictionaries.

#include <string>

#include "compiler/importers/import.h"
#include "llvm/Support/raw_ostream.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/IR/Verifier.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/token_mutator.h"

namespace stepc::fuzz {

void read(std::string_view text) {
  mlir::MLIRContext context(mlir::MLIRContext::Threading::DISABLED);
  context.printOpOnDiagnostic(false);
  std::string errors;
  context.getDiagEngine().registerHandler([&](mlir::Diagnostic& diagnostic) {
    if (diagnostic.getSeverity() == mlir::DiagnosticSeverity::Error) errors += diagnostic.str();
  });
  mlir::OwningOpRef<mlir::ModuleOp> module = importProgram(text, "input", context);
  if (!module) return require(!errors.empty(), "a refusal has a reason");
  require(errors.empty(), "an error is a refusal", errors);
  bool isValid = succeeded(mlir::verify(*module));
  require(isValid, "what was read is valid", errors);

  std::string printed;
  llvm::raw_string_ostream stream(printed);
  module->print(stream, mlir::OpPrintingFlags().enableDebugInfo().assumeVerified());
  bool isReadable = static_cast<bool>(importProgram(printed, "printed", context));
  require(isReadable, "what was read can be printed and read", errors);
}

std::string mutate(std::string_view input, std::string_view donor, unsigned seed) {
  return mutateTokens(input, donor, seed);
}

}  // namespace stepc::fuzz
