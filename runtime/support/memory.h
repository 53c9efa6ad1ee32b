// Memory mapped from the system, for buffers that live as long as a training run.

#ifndef STEPC_RUNTIME_SUPPORT_MEMORY_H_
#define STEPC_RUNTIME_SUPPORT_MEMORY_H_

#include <cstddef>
#include <utility>

#include "absl/status/statusor.h"

namespace stepc {

/// Zeroed and aligned to a page. A page costs nothing until it is touched.
class Memory {
 public:
  /// Maps nothing for 0 bytes, and asks for huge pages for many.
  static absl::StatusOr<Memory> allocate(size_t bytes);
  /// The first `bytes` of an open file, which may only be read.
  static absl::StatusOr<Memory> mapFile(int file, size_t bytes);

  Memory() = default;
  Memory(Memory&& other) noexcept { *this = std::move(other); }
  Memory& operator=(Memory&& other) noexcept;
  ~Memory();

  std::byte* data() const { return data_; }
  size_t size() const { return size_; }

  /// Never gives the memory back, for when a failed collective may still write to it.
  void abandon() { mappedBytes_ = 0; }

 private:
  void* mapping_ = nullptr;
  size_t mappedBytes_ = 0;
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_SUPPORT_MEMORY_H_
