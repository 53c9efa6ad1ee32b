// Ranks and micro-batches give the loss and the gradient of the whole batch, or else a warning. The
// reference is the undivided step, with its gradient taken by finite differences.

#include <random>
#include <string>
#include <vector>

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "tests/properties/fixture.h"

namespace stepc::properties {
namespace {

/// `{0}` is the size of the batch, and `{1}` four times that.
constexpr const char* kPrologue = R"(
!scalar = tensor<f64>
!rows = tensor<{0}xf64>
!columns = tensor<4xf64>
!table = tensor<{0}x4xf64>
!turned = tensor<4x{0}xf64>
!flat = tensor<{1}xf64>
!weights = tensor<3x4xf64>
train.state parameter @w : !weights
train.step @step(%x: tensor<{0}x3xf64>, %labels: tensor<{0}xi64>, %counted: tensor<{0}x4xi1>) {{
  %w = train.read @w : !weights
  %y = train.matmul %x, %w : (tensor<{0}x3xf64>, !weights) -> !table
  %square = train.mul %y, %y : !table
  %mask = train.cast %counted : (tensor<{0}x4xi1>) -> !table
  %masked = train.mul %square, %mask : !table
  %one = train.constant dense<1.0> : !scalar
  %loss0 = train.constant dense<0.5> : !scalar
)";

constexpr const char* kEpilogue = R"(
  %dw = train.grad %loss{0} wrt %w : !scalar, !weights
  %next = train.sub %w, %dw : !weights
  train.commit @w = %next : !weights
  train.return %loss{0} : !scalar
}
)";

// Each term defines %term#, and `#` stands for its number. `{0}` is the size of the batch.
const std::vector<std::string> kSeparableTerms = {
    "%term# = train.reduce_sum %square [0, 1] : (!table) -> !scalar",
    "%term# = train.reduce_mean %square [0, 1] : (!table) -> !scalar",
    R"(%a# = train.mul %w, %w : !weights
       %term# = train.reduce_sum %a# [0, 1] : (!weights) -> !scalar)",
    R"(%a# = train.cross_entropy %y, %labels ignore_index 2 : (!table, tensor<{0}xi64>) -> !rows
       %b# = train.reduce_sum %a# [0] : (!rows) -> !scalar
       %c# = train.constant dense<2> : tensor<{0}xi64>
       %d# = train.compare ne %labels, %c# : (tensor<{0}xi64>, tensor<{0}xi64>) -> tensor<{0}xi1>
       %e# = train.cast %d# : (tensor<{0}xi1>) -> tensor<{0}xi64>
       %f# = train.reduce_sum %e# [0] : (tensor<{0}xi64>) -> tensor<i64>
       %g# = train.cast %f# : (tensor<i64>) -> !scalar
       %h# = train.max %g#, %one : !scalar
       %term# = train.div %b#, %h# : !scalar)",
    R"(%a# = train.reduce_mean %masked [0, 1] : (!table) -> !scalar
       %b# = train.reduce_mean %mask [0, 1] : (!table) -> !scalar
       %c# = train.add %b#, %one : !scalar
       %term# = train.div %a#, %c# : !scalar)",
    // Each row has a denominator of its own.
    R"(%a# = train.reduce_sum %masked [1] : (!table) -> !rows
       %b# = train.reduce_sum %mask [1] : (!table) -> !rows
       %c# = train.add %b#, %one : (!rows, !scalar) -> !rows
       %d# = train.div %a#, %c# : !rows
       %term# = train.reduce_mean %d# [0] : (!rows) -> !scalar)",
    // Each column has.
    R"(%a# = train.transpose %masked [1, 0] : (!table) -> !turned
       %b# = train.reduce_sum %a# [1] : (!turned) -> !columns
       %c# = train.reduce_sum %mask [0] : (!table) -> !columns
       %d# = train.add %c#, %one : (!columns, !scalar) -> !columns
       %e# = train.div %b#, %d# : !columns
       %term# = train.reduce_mean %e# [0] : (!columns) -> !scalar)",
    // The division comes before the sum, and the count is made in two steps.
    R"(%a# = train.reduce_sum %mask [1] : (!table) -> !rows
       %b# = train.reduce_sum %a# [0] : (!rows) -> !scalar
       %c# = train.add %b#, %one : !scalar
       %d# = train.div %masked, %c# : (!table, !scalar) -> !table
       %e# = train.reshape %d# : (!table) -> !flat
       %term# = train.reduce_sum %e# [0] : (!flat) -> !scalar)",
    // One statistic of the inputs needs another.
    R"(%a# = train.reduce_max %x [0, 1] : (tensor<{0}x3xf64>) -> !scalar
       %b# = train.sub %mask, %a# : (!table, !scalar) -> !table
       %c# = train.exp %b# : !table
       %d# = train.reduce_sum %c# [0, 1] : (!table) -> !scalar
       %e# = train.reduce_sum %square [0, 1] : (!table) -> !scalar
       %term# = train.div %e#, %d# : !scalar)",
};

const std::vector<std::string> kOtherTerms = {
    R"(%a# = train.reduce_mean %square [0, 1] : (!table) -> !scalar
       %term# = train.sqrt %a# : !scalar)",
    "%term# = train.reduce_max %y [0, 1] : (!table) -> !scalar",
    R"(%a# = train.reduce_mean %y [0] : (!table) -> !columns
       %b# = train.mul %y, %a# : (!table, !columns) -> !table
       %term# = train.reduce_mean %b# [0, 1] : (!table) -> !scalar)",
    R"(%a# = train.log_softmax %y axis 0 : !table
       %term# = train.reduce_mean %a# [0, 1] : (!table) -> !scalar)",
    R"(%a# = train.transpose %y [1, 0] : (!table) -> !turned
       %b# = train.matmul %y, %a# : (!table, !turned) -> tensor<{0}x{0}xf64>
       %term# = train.reduce_mean %b# [0, 1] : (tensor<{0}x{0}xf64>) -> !scalar)",
    R"(%a# = train.transpose %mask [1, 0] : (!table) -> !turned
       %b# = train.matmul %a#, %y : (!turned, !table) -> tensor<4x4xf64>
       %term# = train.reduce_mean %b# [0, 1] : (tensor<4x4xf64>) -> !scalar)",
    R"(%a# = train.reverse %y axis 0 : (!table) -> !table
       %b# = train.mul %y, %a# : !table
       %term# = train.reduce_mean %b# [0, 1] : (!table) -> !scalar)",
    R"(%a# = train.slice %y axis 0 start 0 : (!table) -> tensor<1x4xf64>
       %term# = train.reduce_sum %a# [0, 1] : (tensor<1x4xf64>) -> !scalar)",
};

std::string stepOf(llvm::ArrayRef<std::string> terms, int64_t batch) {
  std::string body = kPrologue;
  for (auto [index, term] : llvm::enumerate(terms)) {
    body += llvm::join(llvm::split(term, '#'), std::to_string(index));
    body += llvm::formatv("\n  %loss{0} = train.{1} %loss{2}, %term{2} : !scalar\n", index + 1,
                          index % 2 == 0 ? "add" : "sub", index);
  }
  return llvm::formatv(body.c_str(), batch, 4 * batch).str() +
         llvm::formatv(kEpilogue, terms.size()).str();
}

std::vector<RankData> shareOut(const RankData& whole, int64_t ranks) {
  std::vector<RankData> shares(ranks, {whole.state, {}});
  for (const HostTensor& input : whole.inputs) {
    int64_t rows = input.shape()[0] / ranks;
    for (int64_t rank : llvm::seq(ranks)) {
      Layout share = Layout::dense(input.shape()).sliced(0, rank * rows, rows);
      shares[rank].inputs.push_back(input.read(share));
    }
  }
  return shares;
}

class Splitting : public PipelineTest {
 protected:
  int64_t below(size_t count) { return static_cast<int64_t>(engine_() % count); }

  std::vector<std::string> someSeparableTerms(int64_t count) {
    std::vector<std::string> terms(count);
    for (std::string& term : terms) term = kSeparableTerms[below(kSeparableTerms.size())];
    return terms;
  }

  void runWholeAndSplit(llvm::ArrayRef<std::string> terms, int64_t rows) {
    int64_t ranks = 1 + below(4);
    int64_t microBatches = ranks == 1 ? 2 + below(2) : 1 + below(3);
    mlir::OwningOpRef<mlir::ModuleOp> whole = parse(stepOf(terms, rows * ranks * microBatches));
    ASSERT_TRUE(check(mlir::success(static_cast<bool>(whole))));
    std::vector<RankData> data = dataFor(*whole);
    ASSERT_TRUE(interpret(*whole, data, whole_));
    whole_.resize(ranks, RankOutcome(whole_.front()));

    Options options = {{"ranks", std::to_string(ranks)},
                       {"accumulate", std::to_string(microBatches)}};
    Compilation compilation;
    ASSERT_TRUE(complete(stepOf(terms, rows), options, compilation));
    ASSERT_TRUE(finish(compilation));
    ASSERT_TRUE(interpret(*compilation.module, shareOut(data.front(), ranks), split_));
  }

  std::mt19937_64 engine_{GetParam()};
  std::vector<RankOutcome> whole_;
  std::vector<RankOutcome> split_;
};

TEST_P(Splitting, ChangesNothingForSumsAndMeans) {
  std::vector<std::string> terms = someSeparableTerms(1 + below(3));
  ASSERT_NO_FATAL_FAILURE(runWholeAndSplit(terms, /*rows=*/1 + below(4)));
  EXPECT_EQ(warnings(), "");
  EXPECT_TRUE(agree(whole_, split_, /*tolerance=*/1e-6));
}

TEST_P(Splitting, ChangesNoOtherLossInSilence) {
  std::vector<std::string> terms = someSeparableTerms(below(2));
  terms.push_back(kOtherTerms[GetParam() % kOtherTerms.size()]);
  // With one row a share, a table of pairs looks like a value for each row.
  ASSERT_NO_FATAL_FAILURE(runWholeAndSplit(terms, /*rows=*/2 + below(3)));
  if (warnings().empty()) EXPECT_TRUE(agree(whole_, split_, /*tolerance=*/1e-6));
}

INSTANTIATE_TEST_SUITE_P(Seeds, Splitting, seeds(64), testing::PrintToStringParamName());

}  // namespace
}  // namespace stepc::properties
