// Deals the rows of a data file to the steps and the ranks.

#ifndef STEPC_TOOLS_RUN_BATCHES_H_
#define STEPC_TOOLS_RUN_BATCHES_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "tools/run/safetensors.h"
#include "tools/run/tensor_set.h"

namespace stepc::run {

/// For an input of shape [rows, ...], the file has [steps * ranks * rows, ...] or
/// [steps, ranks * rows, ...]. For a scalar it has one value a step, or one for all of them.
class Batches {
 public:
  /// With an empty `path` there is no file, which suits only a step without inputs.
  static absl::StatusOr<Batches> open(const std::string& path, const TensorSet& inputs, int ranks,
                                      std::vector<std::string>& warnings);

  /// The steps in one pass over the data.
  int64_t steps() const { return steps_; }

  /// Steps beyond one pass start over.
  void copyTo(TensorSet& inputs, int64_t step, int rank);

 private:
  struct Source {
    std::string_view bytes;
    /// 0 if the values serve any number of steps.
    int64_t steps;
    size_t stepStride;
    size_t rankStride;
  };

  static absl::StatusOr<Source> sourceFor(const artifact::TensorT& input,
                                          const StoredTensor& stored, int ranks,
                                          std::vector<std::string>& warnings);

  SafetensorsFile file_;
  std::vector<Source> sources_;
  int64_t steps_ = 1;
  size_t bytesSinceEviction_ = 0;
};

}  // namespace stepc::run

#endif  // STEPC_TOOLS_RUN_BATCHES_H_
