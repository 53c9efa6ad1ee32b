#include "runtime/cpu/matmul.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <memory>
#include <random>
#include <tuple>
#include <type_traits>
#include <vector>

#include "runtime/artifact/elements.h"
#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

struct Problem {
  int64_t m, n, k;
  std::vector<int64_t> batch = {};
  bool lhsTransposed = false, rhsTransposed = false, bias = false, accumulate = false;
  int64_t padding = 0;
  /// Whether every batch has the same right side.
  bool broadcast = false;
};

/// Small whole numbers, so that every order of summation gives the same result.
struct Matrix {
  Matrix(const Problem& problem, int64_t rows, int64_t columns, bool transposed, bool broadcast) {
    int64_t leading = (transposed ? rows : columns) + problem.padding;
    strides = {transposed ? 1 : leading, transposed ? leading : 1};
    int64_t size = leading * (transposed ? columns : rows);
    for (size_t i = problem.batch.size(); i-- > 0;) {
      strides.insert(strides.begin(), broadcast ? 0 : size + problem.padding);
      size = (size + problem.padding) * problem.batch[i];
    }
    std::minstd_rand random(size);
    values.resize(size);
    for (float& value : values) value = static_cast<float>(static_cast<int>(random() % 7) - 3);
  }

  float& at(const Problem& problem, int64_t batch, int64_t row, int64_t column) {
    int64_t offset = row * strides.end()[-2] + column * strides.back();
    for (size_t i = problem.batch.size(); i-- > 0; batch /= problem.batch[i]) {
      offset += batch % problem.batch[i] * strides[i];
    }
    return values[offset];
  }

  std::unique_ptr<artifact::MatrixT> table() const {
    auto matrix = std::make_unique<artifact::MatrixT>();
    matrix->strides = strides;
    return matrix;
  }
  std::byte* data() { return reinterpret_cast<std::byte*>(values.data()); }

  std::vector<int64_t> strides;
  std::vector<float> values;
};

/// Also checks that the padding between the result's rows is left alone.
void expectMatchesPlainLoop(const Problem& p) {
  Matrix lhs(p, p.m, p.k, p.lhsTransposed, false), rhs(p, p.k, p.n, p.rhsTransposed, p.broadcast);
  Matrix bias(p, 1, p.n, false, false), before(p, p.m, p.n, false, false), expected = before;
  int64_t batches = 1;
  for (int64_t extent : p.batch) batches *= extent;
  for (int64_t index = 0; index < batches * p.m * p.n; ++index) {
    int64_t b = index / (p.m * p.n), i = index / p.n % p.m, j = index % p.n;
    double sum =
        (p.accumulate ? double(before.at(p, b, i, j)) : 0) + (p.bias ? double(bias.values[j]) : 0);
    const float *row = &lhs.at(p, b, i, 0), *column = &rhs.at(p, b, 0, j);
    for (int64_t k = 0; k < p.k; ++k) {
      sum += double(row[k * lhs.strides.back()]) * double(column[k * rhs.strides.end()[-2]]);
    }
    expected.at(p, b, i, j) = static_cast<float>(sum);
    if (!p.accumulate) before.at(p, b, i, j) = std::nanf("");
  }

  artifact::MatmulT matmul;
  std::tie(matmul.batch, matmul.accumulate) = std::tie(p.batch, p.accumulate);
  std::tie(matmul.m, matmul.n, matmul.k) = std::tie(p.m, p.n, p.k);
  matmul.lhs = lhs.table();
  matmul.rhs = rhs.table();
  matmul.out = before.table();
  for (int threads : {1, 2, 3}) {
    cpu::ThreadPool pool(threads);
    Matrix out = before;
    cpu::MatmulPlan plan(matmul, pool, cpu::OneDnn::load().value());
    ASSERT_OK(plan.run({lhs.data(), rhs.data(), p.bias ? bias.data() : nullptr, out.data()}));
    ASSERT_TRUE(out.values == expected.values)
        << p.m << "x" << p.n << "x" << p.k << " on " << threads << " threads";
  }
}

void expectEveryFormMatches(Problem problem) {
  for (int form = 0; form < 16; ++form) {
    SCOPED_TRACE(form);
    problem.lhsTransposed = form & 1;
    problem.rhsTransposed = form & 2;
    problem.bias = form & 4;
    problem.accumulate = form & 8;
    problem.padding = form % 3;
    expectMatchesPlainLoop(problem);
  }
}

TEST(Matmul, VectorsAndScalars) {
  for (int64_t m : {1, 5}) {
    for (int64_t n : {1, 19}) {
      for (int64_t k : {1, 7}) expectEveryFormMatches({m, n, k});
    }
  }
}

TEST(Matmul, DividedByColumns) { expectEveryFormMatches({65, 131, 67}); }
TEST(Matmul, DividedByRows) { expectEveryFormMatches({301, 23, 67}); }
TEST(Matmul, DividedByOneDnn) { expectEveryFormMatches({258, 257, 259}); }
TEST(Matmul, LongSumDividedByOneDnn) { expectEveryFormMatches({33, 35, 15'000}); }
TEST(Matmul, ManyBatches) { expectEveryFormMatches({32, 17, 16, {5, 7}}); }
TEST(Matmul, FewBatches) { expectEveryFormMatches({70, 50, 64, {1, 3}}); }
TEST(Matmul, NoBatches) { expectEveryFormMatches({3, 4, 5, {0}}); }
TEST(Matmul, BroadcastBatches) {
  expectEveryFormMatches({.m = 9, .n = 8, .k = 7, .batch = {2, 3}, .broadcast = true});
}

TEST(OneDnn, RefusesAnotherLibrary) {
  setenv("STEPC_DNNL_LIBRARY", "tests/runtime/libkernels1.so", /*replace=*/1);
  EXPECT_THAT(cpu::OneDnn::load(), failsWith("libkernels1.so' is not that build"));
  unsetenv("STEPC_DNNL_LIBRARY");
}

}  // namespace
}  // namespace stepc::test
