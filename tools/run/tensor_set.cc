#include "tools/run/tensor_set.h"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "absl/container/flat_hash_set.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/status.h"

namespace stepc::run {

absl::StatusOr<TensorSet> TensorSet::allocate(std::vector<const artifact::TensorT*> tensors,
                                              std::span<const int64_t> bytes) {
  constexpr size_t kCacheLine = 64;
  std::vector<size_t> offsets;
  size_t total = 0;
  for (size_t i = 0; i < tensors.size(); ++i) {
    offsets.push_back(total);
    total += (bytes[i] + kCacheLine - 1) / kCacheLine * kCacheLine;
    if (total > PTRDIFF_MAX / 2) return invalidArgument("'", tensors[i]->name, "' is too large");
  }
  TensorSet set;
  STEPC_ASSIGN_OR_RETURN(set.memory_, Memory::allocate(total));
  for (size_t i = 0; i < tensors.size(); ++i) {
    set.buffers_.push_back({set.memory_.data() + offsets[i], static_cast<size_t>(bytes[i])});
  }
  set.tensors_ = std::move(tensors);
  return set;
}

absl::StatusOr<TensorSet> TensorSet::allocate(
    std::span<const std::unique_ptr<artifact::TensorT>> tensors) {
  std::vector<const artifact::TensorT*> pointers;
  std::vector<int64_t> bytes;
  for (const auto& tensor : tensors) {
    pointers.push_back(tensor.get());
    bytes.push_back(artifact::byteSize(*tensor));
  }
  return allocate(std::move(pointers), bytes);
}

void TensorSet::assign(size_t index, std::string_view bytes) {
  auto* destination = static_cast<char*>(buffers_[index].data);
  if (tensor(index).type == artifact::ElementType::Bool) {
    // Kernels rely on true being 1.
    std::ranges::transform(bytes, destination, [](char byte) { return byte != 0; });
  } else {
    std::ranges::copy(bytes, destination);
  }
}

void TensorSet::warnOfStrangers(const StoredTensors& stored, std::string_view path,
                                std::vector<std::string>& warnings) const {
  absl::flat_hash_set<std::string_view> known;
  for (const artifact::TensorT* tensor : tensors_) known.insert(tensor->name);
  std::vector<std::string_view> strangers;
  for (const auto& [name, tensor] : stored) {
    if (!known.contains(name)) strangers.push_back(name);
  }
  if (strangers.empty()) return;
  warnings.push_back(
      absl::StrCat("the step has no use for ", quoteNames(strangers), " in '", path, "'"));
}

StoredTensors TensorSet::stored() const {
  StoredTensors stored;
  for (size_t i = 0; i < size(); ++i) {
    if (std::cmp_not_equal(buffers_[i].bytes, artifact::byteSize(tensor(i)))) continue;
    stored[tensor(i).name] = {std::string(dtypeOf(tensor(i))),
                              tensor(i).shape,
                              {static_cast<const char*>(buffers_[i].data), buffers_[i].bytes}};
  }
  return stored;
}

std::string quoteNames(std::span<const std::string_view> names) {
  constexpr size_t kMostShown = 12;
  size_t shown = std::min(names.size(), kMostShown);
  std::string text = absl::StrCat("'", absl::StrJoin(names.first(shown), "', '"), "'");
  if (shown < names.size()) absl::StrAppend(&text, " and ", names.size() - shown, " more");
  return text;
}

}  // namespace stepc::run
