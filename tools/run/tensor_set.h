// Memory for the states, the inputs or the results of a step.

#ifndef STEPC_TOOLS_RUN_TENSOR_SET_H_
#define STEPC_TOOLS_RUN_TENSOR_SET_H_

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/device/device_step.h"
#include "runtime/support/memory.h"
#include "tools/run/safetensors.h"

namespace stepc::run {

class TensorSet {
 public:
  /// The tensors outlive the set. They start as zeros. Each has `bytes` of memory, which may be
  /// less than its whole.
  static absl::StatusOr<TensorSet> allocate(std::vector<const artifact::TensorT*> tensors,
                                            std::span<const int64_t> bytes);
  static absl::StatusOr<TensorSet> allocate(
      std::span<const std::unique_ptr<artifact::TensorT>> tensors);

  size_t size() const { return tensors_.size(); }
  const artifact::TensorT& tensor(size_t index) const { return *tensors_[index]; }
  std::span<const Buffer> buffers() const { return buffers_; }

  /// `bytes` goes to the start of the tensor's memory.
  void assign(size_t index, std::string_view bytes);

  /// Adds a warning if the file holds tensors that the set lacks.
  void warnOfStrangers(const StoredTensors& stored, std::string_view path,
                       std::vector<std::string>& warnings) const;

  /// Those that it has whole. They point into the set.
  StoredTensors stored() const;

  void abandon() { memory_.abandon(); }

 private:
  std::vector<const artifact::TensorT*> tensors_;
  std::vector<Buffer> buffers_;
  Memory memory_;
};

/// "'a', 'b', 'c'", cut short if there are many.
std::string quoteNames(std::span<const std::string_view> names);

}  // namespace stepc::run

#endif  // STEPC_TOOLS_RUN_TENSOR_SET_H_
