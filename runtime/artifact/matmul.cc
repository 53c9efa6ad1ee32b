#include "runtime/artifact/matmul.h"

#include <algorithm>
#include <cstddef>

#include "runtime/artifact/elements.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/status.h"

namespace stepc::artifact {
namespace {

constexpr int64_t kFp8Granule = 16;

int64_t rowStride(const MatrixT& matrix) { return matrix.strides.end()[-2]; }
int64_t columnStride(const MatrixT& matrix) { return matrix.strides.back(); }

/// Whether there are `lines` runs of `length` adjacent elements, which do not overlap.
bool liesInLines(int64_t lines, int64_t lineStride, int64_t length, int64_t elementStride) {
  return (length == 1 || elementStride == 1) && (lines == 1 || lineStride >= length);
}

bool areSupported(ElementType lhs, ElementType rhs, ElementType out) {
  if (isFp8(lhs) && isFp8(rhs)) {
    return isF32OrHalf(out) && (lhs != ElementType::F8E5M2 || rhs != ElementType::F8E5M2);
  }
  return isF32OrHalf(lhs) && rhs == lhs && (out == lhs || out == ElementType::F32);
}

absl::Status checkTypes(const MatmulT& matmul) {
  ElementType lhs = matmul.type, rhs = rhsType(matmul), out = outType(matmul);
  if (ElementType last = std::max({lhs, rhs, out}); last > ElementType::MAX) {
    return invalidArgument("unknown element type ", static_cast<int>(last));
  }
  if (areSupported(lhs, rhs, out)) return absl::OkStatus();
  return invalidArgument("no matrix product of ", typeName(lhs), " and ", typeName(rhs), " gives ",
                         typeName(out));
}

absl::Status checkStrides(const MatmulT& matmul, const MatrixT& matrix, int64_t rows,
                          int64_t columns) {
  if (matrix.strides.size() != matmul.batch.size() + 2) {
    return invalidArgument("a matrix lacks strides, or has too many");
  }
  bool isResult = &matrix == matmul.out.get();
  std::optional<Storage> storage = storageOf(matrix, rows, columns);
  if (!storage || (isResult && !storage->rowMajor)) {
    return invalidArgument("a ", rows, "x", columns, " matrix cannot have the strides ",
                           rowStride(matrix), " and ", columnStride(matrix));
  }
  if (std::ranges::count(matmul.batch, 0) > 0) return absl::OkStatus();
  for (size_t i = 0; i < matmul.batch.size(); ++i) {
    if (matmul.batch[i] > 1 && matrix.strides[i] < (isResult ? 1 : 0)) {
      return invalidArgument(isResult ? "a result" : "an input", " cannot have the batch stride ",
                             matrix.strides[i]);
    }
  }
  return absl::OkStatus();
}

absl::Status checkActivation(const MatmulT& matmul) {
  if (matmul.activation > Activation::MAX) {
    return invalidArgument("unknown activation ", static_cast<int>(matmul.activation));
  }
  if (matmul.pre_activation && matmul.activation != Activation::Gelu) {
    return invalidArgument("only Gelu keeps its argument");
  }
  if (matmul.activation != Activation::None && (!matmul.batch.empty() || matmul.accumulate)) {
    return invalidArgument("a product with an activation can neither have a batch nor accumulate");
  }
  return absl::OkStatus();
}

absl::Status checkFp8(const MatmulT& matmul) {
  auto refuse = [](const auto&... rule) { return invalidArgument("an FP8 product ", rule...); };
  if (!matmul.lhs_scale || !matmul.rhs_scale) return refuse("needs both scales");
  if (!matmul.batch.empty()) return refuse("cannot have a batch");
  if (matmul.activation != Activation::None) return refuse("cannot have an activation");
  if (matmul.bias && outType(matmul) == ElementType::F32) {
    return refuse("with an f32 result cannot have a bias");
  }
  if (matmul.k % kFp8Granule != 0 || matmul.n % kFp8Granule != 0) {
    return refuse("needs multiples of ", kFp8Granule, " for k and n, not ", matmul.k, " and ",
                  matmul.n);
  }
  Storage lhs = *storageOf(*matmul.lhs, matmul.m, matmul.k);
  Storage rhs = *storageOf(*matmul.rhs, matmul.k, matmul.n);
  if (!lhs.rowMajor || rhs.rowMajor) return refuse("needs its inputs' unit strides along k");
  for (Storage storage : {lhs, rhs, *storageOf(*matmul.out, matmul.m, matmul.n)}) {
    if (storage.leadingDimension % kFp8Granule == 0) continue;
    return refuse("cannot have the leading dimension ", storage.leadingDimension);
  }
  return absl::OkStatus();
}

}  // namespace

std::optional<Storage> storageOf(const MatrixT& matrix, int64_t rows, int64_t columns) {
  if (liesInLines(rows, rowStride(matrix), columns, columnStride(matrix))) {
    return Storage{true, rows == 1 ? columns : rowStride(matrix)};
  }
  if (liesInLines(columns, columnStride(matrix), rows, rowStride(matrix))) {
    return Storage{false, columns == 1 ? rows : columnStride(matrix)};
  }
  return std::nullopt;
}

absl::Status checkMatmul(const MatmulT& matmul) {
  STEPC_RETURN_IF_ERROR(checkTypes(matmul));
  if (!checkedBytes(1, matmul.batch) || std::min({matmul.m, matmul.n, matmul.k}) < 1) {
    return invalidArgument("a matrix product has an impossible size");
  }
  STEPC_RETURN_IF_ERROR(checkStrides(matmul, *matmul.lhs, matmul.m, matmul.k));
  STEPC_RETURN_IF_ERROR(checkStrides(matmul, *matmul.rhs, matmul.k, matmul.n));
  STEPC_RETURN_IF_ERROR(checkStrides(matmul, *matmul.out, matmul.m, matmul.n));
  STEPC_RETURN_IF_ERROR(checkActivation(matmul));
  if (isFp8(matmul.type)) return checkFp8(matmul);
  if (matmul.lhs_scale || matmul.rhs_scale) return invalidArgument("only FP8 products have scales");
  return absl::OkStatus();
}

}  // namespace stepc::artifact
