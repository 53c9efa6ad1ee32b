#include "runtime/artifact/attention.h"

#include <algorithm>
#include <memory>
#include <utility>

#include "runtime/artifact/matmul.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/status.h"

namespace stepc::artifact {
namespace {

absl::Status checkOperand(const AttentionOperand& operand) {
  const auto& [matrix, shape, type, isWritten] = operand;
  if (std::ranges::min(shape) < 1 || !checkedBytes(sizeof(float), shape)) {
    return invalidArgument("attention's sizes must be positive, and not overflow");
  }
  if (matrix->strides.size() != shape.size()) {
    return invalidArgument("a matrix lacks strides, or has too many");
  }
  if (std::ranges::min(matrix->strides) < 0 || (shape.back() > 1 && matrix->strides.back() != 1)) {
    return invalidArgument("attention needs consecutive columns, and no negative stride");
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<AttentionOperand> operandsOf(const AttentionT& attention) {
  std::vector<AttentionOperand> operands;
  auto add = [&](const std::unique_ptr<MatrixT>& matrix, bool ofQueries, int64_t columns,
                 bool isWritten) {
    if (!matrix) return;
    std::vector<int64_t> shape = attention.batch;
    shape.insert(shape.end(), {ofQueries ? attention.group : 1,
                               ofQueries ? attention.queries : attention.keys, columns});
    operands.push_back({matrix.get(), std::move(shape),
                        matrix == attention.mask ? attention.mask_type : attention.type,
                        isWritten});
  };
  add(attention.query, true, attention.depth, false);
  add(attention.key, false, attention.depth, false);
  add(attention.value, false, attention.width, false);
  add(attention.mask, true, attention.keys, false);
  add(attention.output, true, attention.width, !attention.output_gradient);
  add(attention.output_gradient, true, attention.width, false);
  add(attention.query_gradient, true, attention.depth, true);
  add(attention.key_gradient, false, attention.depth, true);
  add(attention.value_gradient, false, attention.width, true);
  return operands;
}

absl::Status checkAttention(const AttentionT& attention) {
  if (!isF32OrHalf(attention.type) ||
      (!isF32OrHalf(attention.mask_type) && attention.mask_type != ElementType::Bool)) {
    return invalidArgument("attention takes f32, f16 or bf16, and a mask of those or of booleans");
  }
  bool isBackward = attention.output_gradient != nullptr;
  for (const auto* gradient :
       {&attention.query_gradient, &attention.key_gradient, &attention.value_gradient}) {
    if ((*gradient != nullptr) != isBackward) {
      return invalidArgument("attention has all four gradients, or none");
    }
  }
  if (!(attention.dropout >= 0 && attention.dropout <= 1) ||
      (attention.dropout > 0 && !attention.random_key)) {
    return invalidArgument("dropout needs a probability and a key");
  }
  for (const AttentionOperand& operand : operandsOf(attention)) {
    STEPC_RETURN_IF_ERROR(checkOperand(operand));
  }
  return absl::OkStatus();
}

}  // namespace stepc::artifact
