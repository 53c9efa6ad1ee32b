// Reads and writes the safetensors format.

#ifndef STEPC_TOOLS_RUN_SAFETENSORS_H_
#define STEPC_TOOLS_RUN_SAFETENSORS_H_

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/support/memory.h"

namespace stepc::run {

/// The format's name for a type, such as "F32" or "BOOL".
std::string_view dtypeOf(const artifact::TensorT& tensor);

struct StoredTensor {
  /// It may be one that no step uses, such as "U8".
  std::string dtype;
  std::vector<int64_t> shape;
  /// Row-major, and of any alignment.
  std::string_view bytes;

  /// As artifact::typeAndShape writes it.
  std::string typeAndShape() const;
};

using StoredTensors = std::map<std::string, StoredTensor>;

/// The result points into `bytes`.
absl::StatusOr<StoredTensors> parseSafetensors(std::string_view bytes);

absl::Status writeSafetensors(std::string_view path, const StoredTensors& tensors);

/// A file that is mapped rather than read, so that it may be larger than memory.
struct SafetensorsFile {
  static absl::StatusOr<SafetensorsFile> open(const std::string& path);

  /// Gives back the memory of what has been read so far. It can still be read again.
  void evict() const;

  Memory mapping;
  StoredTensors tensors;
};

}  // namespace stepc::run

#endif  // STEPC_TOOLS_RUN_SAFETENSORS_H_
