#include "tools/run/safetensors.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <functional>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "nlohmann/json.hpp"
#include "runtime/artifact/tensors.h"
#include "runtime/json/nesting.h"
#include "runtime/support/files.h"
#include "runtime/support/status.h"

namespace stepc::run {
namespace {

using Json = nlohmann::json;

/// The file starts with the size of its JSON header, little-endian.
using HeaderSize = uint64_t;
/// The format's own limit.
constexpr HeaderSize kMaxHeaderBytes = 100'000'000;

/// Of the names and meanings of the tensors in a saved state. Files from elsewhere state none.
constexpr int kFormatVersion = 1;
constexpr char kVersionKey[] = "stepc_format";
constexpr char kMetadataKey[] = "__metadata__";

struct Dtype {
  std::string_view name;
  int64_t bytes;
};

/// Those of artifact::ElementType come first, in its order.
constexpr Dtype kDtypes[] = {
    {"F32", 4},     {"F64", 8}, {"F16", 2}, {"BF16", 2}, {"BOOL", 1},
    {"I8", 1},      {"I16", 2}, {"I32", 4}, {"I64", 8},  {"F8_E4M3", 1},
    {"F8_E5M2", 1}, {"U8", 1},  {"U16", 2}, {"U32", 4},  {"U64", 8},
};

/// 0 for an unknown type.
int64_t bytesOf(std::string_view dtype) {
  const Dtype* found = std::ranges::find(kDtypes, dtype, &Dtype::name);
  return found == std::end(kDtypes) ? 0 : found->bytes;
}

std::optional<std::vector<int64_t>> readSizes(const Json& entry, const char* key) {
  auto list = entry.find(key);
  if (list == entry.end() || !list->is_array()) return std::nullopt;
  std::vector<int64_t> sizes;
  for (const Json& size : *list) {
    if (!size.is_number_unsigned() || size.get<uint64_t>() > INT64_MAX) return std::nullopt;
    sizes.push_back(size.get<int64_t>());
  }
  return sizes;
}

absl::StatusOr<StoredTensor> readTensor(const Json& entry, std::string_view data) {
  auto dtype = entry.find("dtype");
  std::optional<std::vector<int64_t>> shape = readSizes(entry, "shape");
  std::optional<std::vector<int64_t>> offsets = readSizes(entry, "data_offsets");
  if (dtype == entry.end() || !dtype->is_string() || !shape || !offsets || offsets->size() != 2) {
    return invalidArgument("its dtype, shape or data_offsets is missing or malformed");
  }
  int64_t begin = offsets->front(), end = offsets->back();
  if (begin > end || end > std::ssize(data)) {
    return invalidArgument("its bytes [", begin, ", ", end, ") lie outside the ", data.size(),
                           " bytes of data; the file may be truncated");
  }
  StoredTensor tensor{dtype->get<std::string>(), *std::move(shape),
                      data.substr(begin, end - begin)};
  // A tensor of an unknown type is never read, so it need not spoil the file.
  int64_t elementBytes = bytesOf(tensor.dtype);
  if (elementBytes > 0 && artifact::checkedBytes(elementBytes, tensor.shape) != end - begin) {
    return invalidArgument(tensor.typeAndShape(), " does not take ", end - begin, " bytes");
  }
  return tensor;
}

absl::Status checkVersion(const Json& metadata) {
  auto stated = metadata.find(kVersionKey);
  if (stated == metadata.end()) return absl::OkStatus();
  std::string text = stated->is_string() ? stated->get<std::string>() : stated->dump();
  int version = 0;
  if (absl::SimpleAtoi(text, &version) && version <= kFormatVersion) return absl::OkStatus();
  return failedPrecondition("it has format version ", text, ", and this stepc reads up to version ",
                            kFormatVersion);
}

/// Leaves the tensors' data in `bytes`.
absl::StatusOr<Json> consumeHeader(std::string_view& bytes) {
  HeaderSize size = 0;
  if (bytes.size() < sizeof size) return invalidArgument("too short for a safetensors file");
  std::memcpy(&size, bytes.data(), sizeof size);
  bytes.remove_prefix(sizeof size);
  if (size > bytes.size()) return invalidArgument("not a safetensors file, or a truncated one");
  if (size > kMaxHeaderBytes) return invalidArgument("its header is larger than 100 MB");
  std::string_view text = bytes.substr(0, size);
  bytes.remove_prefix(size);
  STEPC_RETURN_IF_ERROR(withContext(checkJsonNesting(text), "its header"));
  Json header = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!header.is_object()) return invalidArgument("not a safetensors file: it has no JSON header");
  if (auto metadata = header.find(kMetadataKey); metadata != header.end()) {
    STEPC_RETURN_IF_ERROR(checkVersion(*metadata));
    header.erase(metadata);
  }
  return header;
}

}  // namespace

std::string_view dtypeOf(const artifact::TensorT& tensor) {
  const Dtype& dtype = kDtypes[static_cast<size_t>(tensor.type)];
  for (const Dtype& other : kDtypes) {
    if (tensor.is_unsigned && other.name.starts_with('U') && other.bytes == dtype.bytes)
      return other.name;
  }
  return dtype.name;
}

std::string StoredTensor::typeAndShape() const {
  return absl::StrCat(dtype == "BOOL" ? "i1" : absl::AsciiStrToLower(dtype), "[",
                      absl::StrJoin(shape, ", "), "]");
}

absl::StatusOr<StoredTensors> parseSafetensors(std::string_view bytes) {
  STEPC_ASSIGN_OR_RETURN(Json header, consumeHeader(bytes));
  StoredTensors tensors;
  for (const auto& [name, entry] : header.items()) {
    absl::StatusOr<StoredTensor> tensor = readTensor(entry, bytes);
    if (!tensor.ok()) return withContext(tensor.status(), "tensor '", name, "'");
    tensors.emplace(name, *std::move(tensor));
  }
  return tensors;
}

absl::Status writeSafetensors(std::string_view path, const StoredTensors& tensors) {
  // The format allows no gaps, so the widest elements go first to keep every tensor aligned.
  std::vector<const StoredTensors::value_type*> order;
  for (const auto& entry : tensors) order.push_back(&entry);
  std::ranges::stable_sort(order, std::greater(),
                           [](const auto* entry) { return bytesOf(entry->second.dtype); });

  // Hugging Face's loader wants to be told the layout.
  Json header = {{kMetadataKey, {{"format", "pt"}, {kVersionKey, absl::StrCat(kFormatVersion)}}}};
  std::vector<std::string_view> pieces;
  size_t offset = 0;
  for (const auto* entry : order) {
    const auto& [name, tensor] = *entry;
    header[name] = {{"dtype", tensor.dtype},
                    {"shape", tensor.shape},
                    {"data_offsets", {offset, offset + tensor.bytes.size()}}};
    pieces.push_back(tensor.bytes);
    offset += tensor.bytes.size();
  }
  std::string text = header.dump(-1, ' ', /*ensure_ascii=*/false, Json::error_handler_t::replace);
  text.append(-text.size() % sizeof(int64_t), ' ');
  HeaderSize headerSize = text.size();
  pieces.insert(
      pieces.begin(),
      {std::string_view(reinterpret_cast<const char*>(&headerSize), sizeof headerSize), text});
  return writeFileAtomically(path, pieces);
}

absl::StatusOr<SafetensorsFile> SafetensorsFile::open(const std::string& path) {
  std::string context = absl::StrCat("cannot read '", path, "'");
  // Without O_NONBLOCK, opening a pipe would wait for a writer.
  FileDescriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  struct stat info{};
  if (!file || fstat(file.get(), &info) != 0) return absl::ErrnoToStatus(errno, context);
  if (!S_ISREG(info.st_mode)) return invalidArgument(context, ": it is not a regular file");
  absl::StatusOr<Memory> mapping = Memory::mapFile(file.get(), info.st_size);
  if (!mapping.ok()) return withContext(mapping.status(), context);
  absl::StatusOr<StoredTensors> tensors =
      parseSafetensors({reinterpret_cast<const char*>(mapping->data()), mapping->size()});
  if (!tensors.ok()) return withContext(tensors.status(), context);
  return SafetensorsFile{*std::move(mapping), *std::move(tensors)};
}

void SafetensorsFile::evict() const { madvise(mapping.data(), mapping.size(), MADV_DONTNEED); }

}  // namespace stepc::run
