#include "compiler/codegen/cpu/link.h"

#include <sys/mman.h>

#include <list>
#include <mutex>
#include <vector>

#include "lld/Common/Driver.h"
#include "llvm/Support/Errno.h"
#include "llvm/Support/raw_ostream.h"
#include "mlir/IR/Diagnostics.h"

LLD_HAS_DRIVER(elf)

namespace stepc::codegen::cpu {
namespace {

/// lld reads only files, so each input becomes one that has no name in any folder.
llvm::FailureOr<std::string> runLld(llvm::ArrayRef<std::string> inputs,
                                    llvm::ArrayRef<const char*> options, mlir::Location location) {
  std::vector<const char*> arguments = {"ld.lld",      "-m", "elf_x86_64", "--shared",
                                        "--threads=1", "-o", "-"};
  llvm::append_range(arguments, options);
  std::list<llvm::raw_fd_ostream> files;
  std::list<std::string> paths;
  for (const std::string& input : inputs) {
    int descriptor = memfd_create("stepc-object", MFD_CLOEXEC);
    if (descriptor < 0) {
      return mlir::emitError(location) << "cannot link the kernels: " << llvm::sys::StrError();
    }
    llvm::raw_fd_ostream& file =
        files.emplace_back(descriptor, /*shouldClose=*/true, /*unbuffered=*/true);
    file << input;
    if (std::error_code error = file.error()) {
      file.clear_error();
      return mlir::emitError(location) << "cannot link the kernels: " << error.message();
    }
    arguments.push_back(paths.emplace_back("/proc/self/fd/" + std::to_string(descriptor)).c_str());
  }

  std::string output;
  std::string messages;
  llvm::raw_string_ostream outputStream(output);
  llvm::raw_string_ostream messageStream(messages);
  // lld keeps its state in globals.
  static std::mutex mutex;
  std::lock_guard lock(mutex);
  if (lld::lldMain(arguments, outputStream, messageStream, {{lld::Gnu, &lld::elf::link}}).retCode) {
    return mlir::emitError(location) << "cannot link the kernels: " << messages;
  }
  return output;
}

}  // namespace

llvm::FailureOr<std::string> linkSharedObject(llvm::ArrayRef<std::string> objects,
                                              llvm::ArrayRef<std::string> libmFunctions,
                                              mlir::Location location) {
  // A stand-in with libm's name and symbols is enough to link against, and needs no sysroot.
  std::string script;
  for (const std::string& function : libmFunctions) script += function + " = 0;\n";
  auto libm = runLld(script, {"--soname=libm.so.6"}, location);
  if (llvm::failed(libm)) return llvm::failure();

  std::vector<std::string> inputs = objects;
  inputs.push_back(*libm);
  return runLld(inputs, {"--no-undefined", "--as-needed", "--strip-all", "-znow"}, location);
}

}  // namespace stepc::codegen::cpu
