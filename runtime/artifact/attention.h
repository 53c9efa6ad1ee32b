// The matrices of an Attention, and which combinations of its fields are allowed.

#ifndef STEPC_RUNTIME_ARTIFACT_ATTENTION_H_
#define STEPC_RUNTIME_ARTIFACT_ATTENTION_H_

#include <cstdint>
#include <vector>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc::artifact {

struct AttentionOperand {
  const MatrixT* matrix;
  /// The batch, the group, the rows and the columns.
  std::vector<int64_t> shape;
  ElementType type;
  bool isWritten;
};

/// Those that are present.
std::vector<AttentionOperand> operandsOf(const AttentionT& attention);

/// Checks the rules that artifact.fbs gives for the types, sizes and strides. Addresses are not
/// looked at.
absl::Status checkAttention(const AttentionT& attention);

}  // namespace stepc::artifact

#endif  // STEPC_RUNTIME_ARTIFACT_ATTENTION_H_
