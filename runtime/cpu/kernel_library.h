// An artifact's generated code, loaded into the process.

#ifndef STEPC_RUNTIME_CPU_KERNEL_LIBRARY_H_
#define STEPC_RUNTIME_CPU_KERNEL_LIBRARY_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "runtime/support/files.h"

namespace stepc::cpu {

using KernelFunction = void(void* const* operands, int64_t begin, int64_t end);

class KernelLibrary {
 public:
  /// `code` is an ELF shared object, or empty. Nothing is written to disk.
  static absl::StatusOr<KernelLibrary> load(std::span<const uint8_t> code);

  absl::StatusOr<KernelFunction*> find(const std::string& symbol) const;

 private:
  struct Unload {
    void operator()(void* handle) const;
  };

  /// Kept open so that profilers and debuggers can read the symbols.
  FileDescriptor file_;
  std::unique_ptr<void, Unload> handle_;
};

}  // namespace stepc::cpu

#endif  // STEPC_RUNTIME_CPU_KERNEL_LIBRARY_H_
