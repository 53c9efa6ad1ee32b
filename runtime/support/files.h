// Reading whole files, and writing them so that no reader sees half of one.

#ifndef STEPC_RUNTIME_SUPPORT_FILES_H_
#define STEPC_RUNTIME_SUPPORT_FILES_H_

#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace stepc {

/// Owns an open file. A negative number stands for none.
class FileDescriptor {
 public:
  explicit FileDescriptor(int number = -1) : number_(number) {}
  FileDescriptor(FileDescriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~FileDescriptor();

  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

  /// False, with errno set, unless every byte was written.
  [[nodiscard]] bool writeAll(std::string_view bytes) const;

 private:
  int number_;
};

absl::StatusOr<std::string> readFile(std::string_view path);

/// Replaces the file, or the file that a symbolic link names, in one step; after an error it is as
/// it was. What cannot be replaced, such as a pipe or /dev/stdout, is written to directly.
absl::Status writeFileAtomically(std::string_view path, std::string_view bytes);
absl::Status writeFileAtomically(std::string_view path, std::span<const std::string_view> pieces);

/// Whether writeFileAtomically could succeed now, short of a full disk. Changes nothing.
absl::Status checkWritable(std::string_view path);

}  // namespace stepc

#endif  // STEPC_RUNTIME_SUPPORT_FILES_H_
