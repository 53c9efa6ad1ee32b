#include "runtime/cache/entry_file.h"

#include <xxhash.h>

#include <fstream>
#include <optional>
#include <utility>

#include "absl/strings/str_cat.h"
#include "runtime/artifact/format.h"
#include "runtime/support/files.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

/// The checksum covers the file's name, so that an entry cannot pass for another.
std::string lineFor(const std::filesystem::path& path, std::string_view note) {
  std::string covered = absl::StrCat(path.filename().native(), note);
  return absl::StrCat(absl::Hex(XXH3_64bits(covered.data(), covered.size()), absl::kZeroPad16), " ",
                      note);
}

std::optional<std::string> noteIn(const std::filesystem::path& path, std::string_view line) {
  std::string_view note = line.substr(line.find(' ') + 1);
  if (lineFor(path, note) != line) return std::nullopt;
  return std::string(note);
}

}  // namespace

uint64_t entryFileBytes(std::string_view note, std::string_view artifact) {
  return lineFor({}, note).size() + 1 + artifact.size();
}

absl::Status writeEntryFile(const std::filesystem::path& path, std::string_view note,
                            std::string_view artifact) {
  std::string line = lineFor(path, note);
  const std::string_view pieces[] = {line, "\n", artifact};
  return writeFileAtomically(path.native(), pieces);
}

absl::StatusOr<EntryFile> readEntryFile(const std::filesystem::path& path) {
  STEPC_ASSIGN_OR_RETURN(std::string bytes, readFile(path.native()));
  size_t end = bytes.find('\n');
  std::optional<std::string> note = noteIn(path, std::string_view(bytes).substr(0, end));
  if (!note || end == std::string::npos) {
    return invalidArgument("'", path.native(), "' is truncated or corrupt");
  }
  bytes.erase(0, end + 1);
  STEPC_RETURN_IF_ERROR(withContext(artifact::parse(bytes).status(), "'", path.native(), "'"));
  return EntryFile{*std::move(note), std::move(bytes)};
}

std::string readEntryNote(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string line;
  std::getline(file, line);
  return noteIn(path, line).value_or("");
}

}  // namespace stepc
