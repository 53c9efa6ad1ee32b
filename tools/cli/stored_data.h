// The files that `stepc-run` would train on, as data to check a step with.

#ifndef STEPC_TOOLS_CLI_STORED_DATA_H_
#define STEPC_TOOLS_CLI_STORED_DATA_H_

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "compiler/checking/check_data.h"
#include "tools/run/safetensors.h"
#include "tools/run/tensor_set.h"

namespace stepc::cli {

/// Owns the memory that its `CheckData` points into.
class StoredData {
 public:
  /// The artifact says what the step takes. Of a state, the last file that has it wins. Of the
  /// data, whose path may be empty, each rank gets its share of the first step.
  absl::Status load(std::string_view artifactBytes, llvm::ArrayRef<std::string> statePaths,
                    const std::string& dataPath);

  const CheckData& data() const { return data_; }
  const std::vector<std::string>& warnings() const { return warnings_; }

 private:
  absl::Status loadStates(const std::string& path);
  absl::Status loadFirstBatch(const std::string& path);

  std::unique_ptr<artifact::ArtifactT> artifact_;
  std::vector<run::SafetensorsFile> stateFiles_;
  std::vector<run::TensorSet> shares_;
  CheckData data_;
  std::vector<std::string> warnings_;
};

}  // namespace stepc::cli

#endif  // STEPC_TOOLS_CLI_STORED_DATA_H_
