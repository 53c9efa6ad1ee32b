#include "runtime/cpu/kernel_library.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>

#include <cerrno>
#include <string_view>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "runtime/support/libraries.h"
#include "runtime/support/status.h"

namespace stepc::cpu {
namespace {

std::string pathOf(const FileDescriptor& file) {
  return absl::StrCat("/proc/self/fd/", file.get());
}

bool isLoaded(const std::string& path) {
  void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle) dlclose(handle);
  return handle != nullptr;
}

}  // namespace

void KernelLibrary::Unload::operator()(void* handle) const { dlclose(handle); }

absl::StatusOr<KernelLibrary> KernelLibrary::load(std::span<const uint8_t> code) {
  KernelLibrary library;
  if (code.empty()) return library;
  FileDescriptor& file = library.file_ = FileDescriptor(memfd_create("stepc-kernels", MFD_CLOEXEC));
  bool written = file && file.writeAll({reinterpret_cast<const char*>(code.data()), code.size()});
  // The loader knows libraries by path, and would hand back one that once had this descriptor.
  while (written && file && isLoaded(pathOf(file))) {
    file = FileDescriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, file.get() + 1));
  }
  if (!written || !file) return absl::ErrnoToStatus(errno, "cannot load the step's kernels");
  library.handle_.reset(dlopen(pathOf(file).c_str(), RTLD_NOW | RTLD_LOCAL));
  if (!library.handle_) return invalidArgument("cannot load the step's kernels: ", loaderError());
  return library;
}

absl::StatusOr<KernelFunction*> KernelLibrary::find(const std::string& symbol) const {
  KernelFunction* function = nullptr;
  if (handle_ && findSymbol(handle_.get(), symbol.c_str(), function)) return function;
  return invalidArgument("the artifact's code has no kernel '", symbol, "'");
}

}  // namespace stepc::cpu
