// The file of one cache entry: a line with a checksum and a note, and then the artifact.

#ifndef STEPC_RUNTIME_CACHE_ENTRY_FILE_H_
#define STEPC_RUNTIME_CACHE_ENTRY_FILE_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace stepc {

struct EntryFile {
  /// One line.
  std::string note;
  std::string artifact;
};

uint64_t entryFileBytes(std::string_view note, std::string_view artifact);

absl::Status writeEntryFile(const std::filesystem::path& path, std::string_view note,
                            std::string_view artifact);

/// Fails if any byte is not as it was written.
absl::StatusOr<EntryFile> readEntryFile(const std::filesystem::path& path);

/// Reads no further than the note, and gives nothing if that is damaged.
std::string readEntryNote(const std::filesystem::path& path);

}  // namespace stepc

#endif  // STEPC_RUNTIME_CACHE_ENTRY_FILE_H_
