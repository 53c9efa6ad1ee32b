#include "runtime/support/memory.h"

#include <sys/mman.h>

#include <cerrno>
#include <memory>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

namespace stepc {

absl::StatusOr<Memory> Memory::allocate(size_t bytes) {
  constexpr size_t kHugePage = size_t{2} << 20;
  Memory memory;
  if (bytes == 0) return memory;
  bool huge = bytes >= kHugePage / 2;
  // Huge pages back only whole, aligned stretches.
  size_t rounded = huge ? (bytes + kHugePage - 1) / kHugePage * kHugePage : bytes;
  size_t space = huge ? rounded + kHugePage : rounded;
  void* start = mmap(nullptr, space, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) {
    return absl::ResourceExhaustedError(absl::StrCat("cannot allocate ", bytes, " bytes"));
  }
  memory.mapping_ = start;
  memory.mappedBytes_ = space;
  if (huge) madvise(std::align(kHugePage, rounded, start, space), rounded, MADV_HUGEPAGE);
  memory.data_ = static_cast<std::byte*>(start);
  memory.size_ = bytes;
  return memory;
}

absl::StatusOr<Memory> Memory::mapFile(int file, size_t bytes) {
  Memory memory;
  if (bytes == 0) return memory;
  void* start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  if (start == MAP_FAILED) return absl::ErrnoToStatus(errno, "cannot map the file");
  memory.mapping_ = start;
  memory.data_ = static_cast<std::byte*>(start);
  memory.mappedBytes_ = memory.size_ = bytes;
  return memory;
}

Memory& Memory::operator=(Memory&& other) noexcept {
  std::swap(mapping_, other.mapping_);
  std::swap(mappedBytes_, other.mappedBytes_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
  return *this;
}

Memory::~Memory() {
  if (mappedBytes_ > 0) munmap(mapping_, mappedBytes_);
}

}  // namespace stepc
