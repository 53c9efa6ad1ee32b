// What the fields of a Matmul mean, and which combinations of them are allowed.

#ifndef STEPC_RUNTIME_ARTIFACT_MATMUL_H_
#define STEPC_RUNTIME_ARTIFACT_MATMUL_H_

#include <cstdint>
#include <optional>

#include "absl/status/status.h"
#include "runtime/artifact/artifact_generated.h"

namespace stepc::artifact {

inline bool isF32OrHalf(ElementType type) {
  return type == ElementType::F32 || type == ElementType::F16 || type == ElementType::BF16;
}

inline ElementType rhsType(const MatmulT& matmul) { return matmul.rhs_type.value_or(matmul.type); }
inline ElementType outType(const MatmulT& matmul) { return matmul.out_type.value_or(matmul.type); }

/// How a matrix lies in memory, as BLAS would describe it.
struct Storage {
  /// Whether the unit stride is the column's. It is if both would do.
  bool rowMajor;
  /// Valid even where the table's stride is ignored.
  int64_t leadingDimension;
};

/// Nothing if the last two strides fit neither order, which validation refuses.
std::optional<Storage> storageOf(const MatrixT& matrix, int64_t rows, int64_t columns);

/// Checks the rules that artifact.fbs gives for the types, sizes and strides. Addresses are not
/// looked at.
absl::Status checkMatmul(const MatmulT& matmul);

}  // namespace stepc::artifact

#endif  // STEPC_RUNTIME_ARTIFACT_MATMUL_H_
