#include "tests/runtime/products.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>
#include <tuple>

#include "runtime/artifact/elements.h"
#include "runtime/artifact/matmul.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/memory.h"
#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

void put(ElementType type, std::byte* elements, int64_t index, float value) {
  artifact::visitElementType(
      type, [&]<typename T>() { reinterpret_cast<T*>(elements)[index] = static_cast<T>(value); });
}

int64_t batchesOf(const Problem& problem) { return *artifact::checkedBytes(1, problem.batch); }

std::unique_ptr<Address> presentIf(bool condition) {
  return condition ? std::make_unique<Address>() : nullptr;
}

}  // namespace

Matrix::Matrix(const Problem& problem, ElementType type, int64_t rows, int64_t columns,
               bool transposed, bool broadcast)
    : type_(type), batch_(problem.batch) {
  int64_t leading = (transposed ? rows : columns) + problem.padding;
  strides_ = {transposed ? 1 : leading, transposed ? leading : 1};
  int64_t size = leading * (transposed ? columns : rows);
  for (size_t i = batch_.size(); i-- > 0;) {
    strides_.insert(strides_.begin(), broadcast ? 0 : size + problem.padding);
    size = (size + problem.padding) * batch_[i];
  }
  if (size > 0) size = offsetOf(batchesOf(problem) - 1, rows - 1, columns - 1) + 1;
  bytes.resize(size * artifact::elementBytes(type));
  std::minstd_rand random(size + transposed);
  for (int64_t i = 0; i < size; ++i) put(type, bytes.data(), i, static_cast<int>(random() % 7) - 3);
}

int64_t Matrix::offsetOf(int64_t batch, int64_t row, int64_t column) const {
  int64_t offset = row * strides_.end()[-2] + column * strides_.back();
  for (size_t i = batch_.size(); i-- > 0; batch /= batch_[i]) {
    offset += batch % batch_[i] * strides_[i];
  }
  return offset;
}

float Matrix::get(int64_t batch, int64_t row, int64_t column) const {
  return artifact::visitElementType(type_, [&]<typename T>() {
    return static_cast<float>(
        reinterpret_cast<const T*>(bytes.data())[offsetOf(batch, row, column)]);
  });
}

void Matrix::set(int64_t batch, int64_t row, int64_t column, float value) {
  put(type_, bytes.data(), offsetOf(batch, row, column), value);
}

std::unique_ptr<artifact::MatrixT> Matrix::table() const {
  auto matrix = std::make_unique<artifact::MatrixT>();
  matrix->strides = strides_;
  return matrix;
}

Example::Example(const Problem& p)
    : problem(p),
      lhs(p, p.types.lhs, p.m, p.k, p.lhsTransposed),
      rhs(p, p.types.rhs, p.k, p.n, p.rhsTransposed, p.broadcast),
      bias(p, p.types.out, 1, p.n, /*transposed=*/false, /*broadcast=*/true),
      out(p, p.types.out, p.m, p.n),
      preActivation(out) {
  std::tie(matmul.batch, matmul.m, matmul.n, matmul.k) = std::tie(p.batch, p.m, p.n, p.k);
  std::tie(matmul.type, matmul.rhs_type) = std::tie(p.types.lhs, p.types.rhs);
  matmul.out_type = p.types.out;
  matmul.lhs = lhs.table();
  matmul.rhs = rhs.table();
  matmul.out = out.table();
  matmul.accumulate = p.accumulate;
  matmul.activation = p.activation;
  matmul.bias = presentIf(p.bias);
  matmul.lhs_scale = presentIf(artifact::isFp8(p.types.lhs));
  matmul.rhs_scale = presentIf(artifact::isFp8(p.types.lhs));
  matmul.pre_activation = presentIf(p.activation == artifact::Activation::Gelu);
  EXPECT_OK(artifact::checkMatmul(matmul));
  for (int64_t i = 0; !p.accumulate && i < batchesOf(p) * p.m * p.n; ++i) {
    out.set(i / (p.m * p.n), i / p.n % p.m, i % p.n, NAN);
  }
}

Matrix Example::plainResult() const {
  const Problem& p = problem;
  Matrix result = out;
  std::vector<float> rows(p.m * p.k), column(p.k);
  for (int64_t b = 0; b < batchesOf(p); ++b) {
    for (int64_t i = 0; i < p.m * p.k; ++i) rows[i] = lhs.get(b, i / p.k, i % p.k);
    for (int64_t j = 0; j < p.n; ++j) {
      for (int64_t k = 0; k < p.k; ++k) column[k] = rhs.get(b, k, j);
      for (int64_t i = 0; i < p.m; ++i) {
        double sum = std::transform_reduce(column.begin(), column.end(), &rows[i * p.k], 0.0);
        if (matmul.lhs_scale) sum *= lhsScale * rhsScale;
        if (p.bias) sum += bias.get(0, 0, j);
        if (p.accumulate) sum += out.get(b, i, j);
        result.set(b, i, j, static_cast<float>(sum));
      }
    }
  }
  return result;
}

Matrix Example::run(cpu::Product& product) {
  Matrix result = out;
  cpu::Product::Operands operands{lhs.bytes.data(), rhs.bytes.data(), result.bytes.data()};
  if (matmul.bias) operands.bias = bias.bytes.data();
  if (matmul.lhs_scale) operands.lhsScale = reinterpret_cast<const std::byte*>(&lhsScale);
  if (matmul.rhs_scale) operands.rhsScale = reinterpret_cast<const std::byte*>(&rhsScale);
  if (matmul.pre_activation) operands.preActivation = preActivation.bytes.data();
  // Any memory will do, and fetching it takes the strips through their other loop.
  operands.neededNext = {out.bytes, rhs.bytes};
  // NaN in every type, which spoils any result that depends on what the scratch held before.
  Memory scratch = Memory::allocate(product.scratchBytes()).value();
  std::fill_n(scratch.data(), scratch.size(), std::byte{0xff});
  EXPECT_OK(product.run(operands, scratch.data()));
  return result;
}

}  // namespace stepc::test
