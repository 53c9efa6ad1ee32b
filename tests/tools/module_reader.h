// Reads the modules that the test tools run, and prints diagnostics about them.

#ifndef STEPC_TESTS_TOOLS_MODULE_READER_H_
#define STEPC_TESTS_TOOLS_MODULE_READER_H_

#include <vector>

#include "interpreter/signature.h"
#include "llvm/Support/SourceMgr.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/IR/OwningOpRef.h"

namespace stepc {

/// A module that the interpreter can run.
struct Program {
  mlir::OwningOpRef<mlir::ModuleOp> module;
  Signature signature;
};

class ModuleReader {
 public:
  ModuleReader();

  /// One program for each part between `// -----` lines. The path `-` is the standard input.
  llvm::FailureOr<std::vector<Program>> read(llvm::StringRef path);

 private:
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
  llvm::SourceMgr sources_;
  mlir::SourceMgrDiagnosticHandler handler_{sources_, &context_};
};

/// Prints an error that has no location.
llvm::LogicalResult fail(const llvm::Twine& message);

}  // namespace stepc

#endif  // STEPC_TESTS_TOOLS_MODULE_READER_H_
