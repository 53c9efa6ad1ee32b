#include "runtime/cpu/attention/command.h"

#include <algorithm>
#include <cstring>
#include <functional>
#include <memory>
#include <numeric>

#include "runtime/artifact/tensors.h"

namespace stepc::cpu::attention {
namespace {

/// Roughly, and only to choose how many threads to wake.
constexpr double kMultiplicationsPerNanosecond = 10;

}  // namespace

AttentionCommand::AttentionCommand(const artifact::AttentionT& action, int lanes, ThreadPool& pool)
    : action_(action),
      pool_(pool),
      sizes_{action.queries, action.keys, action.depth, action.width, action.group} {
  const Engine& engine = lanes == 16 ? kAvx512 : lanes == 8 ? kAvx2 : kSse2;
  bool isBackward = action.output_gradient != nullptr;
  attend_ = isBackward ? engine.backward : engine.forward;
  scratchFloats_ = Scratch(sizes_, isBackward).size;
  items_ = std::reduce(action.batch.begin(), action.batch.end(), int64_t{1}, std::multiplies());
  double scores = static_cast<double>(items_ * action.group) * action.queries * action.keys;
  double nanoseconds = scores * (action.depth + action.width) / kMultiplicationsPerNanosecond;
  parts_ = pool.partsFor(items_, static_cast<int64_t>(std::min(nanoseconds, 1e15)));
}

absl::Status AttentionCommand::run(Frame& frame) {
  pool_.runWithThread(parts_, [&](int part, int thread) {
    float* scratch = reinterpret_cast<float*>(frame.scratch) + thread * scratchFloats_;
    for (int64_t item = items_ * part / parts_; item < items_ * (part + 1) / parts_; ++item) {
      attend_(headsOf(item, frame), scratch);
    }
  });
  return absl::OkStatus();
}

Heads AttentionCommand::headsOf(int64_t item, const Frame& frame) const {
  auto matrices = [&](const std::unique_ptr<artifact::MatrixT>& matrix) -> Matrices {
    if (!matrix) return {};
    artifact::ElementType type = matrix == action_.mask ? action_.mask_type : action_.type;
    int64_t bytes = artifact::elementBytes(type);
    size_t axes = action_.batch.size();
    std::byte* data = frame.resolve(matrix->address);
    int64_t rest = item;
    for (size_t axis = axes; axis-- > 0; rest /= action_.batch[axis]) {
      data += rest % action_.batch[axis] * matrix->strides[axis] * bytes;
    }
    return {data, type, matrix->strides[axes] * bytes, matrix->strides[axes + 1] * bytes};
  };
  uint64_t randomKey = 0;
  if (action_.random_key)
    std::memcpy(&randomKey, frame.resolve(action_.random_key), sizeof randomKey);
  return {.sizes = sizes_,
          .scale = static_cast<float>(action_.scale),
          .causal = action_.causal,
          .query = matrices(action_.query),
          .key = matrices(action_.key),
          .value = matrices(action_.value),
          .mask = matrices(action_.mask),
          .output = matrices(action_.output),
          .dQuery = matrices(action_.query_gradient),
          .dKey = matrices(action_.key_gradient),
          .dValue = matrices(action_.value_gradient),
          .dOutput = matrices(action_.output_gradient),
          .dropProbability = static_cast<float>(action_.dropout),
          .keptScale = action_.dropout < 1 ? static_cast<float>(1 / (1 - action_.dropout)) : 0,
          .randomKey = randomKey,
          .firstScore = item * sizes_.group * sizes_.queries * sizes_.keys};
}

}  // namespace stepc::cpu::attention
