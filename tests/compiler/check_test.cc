// `stepc check` names a pass that is made to be wrong, even by far less than 16-bit rounding.

#include "compiler/check.h"

#include <string>

#include "dialects/exec/ops.h"
#include "dialects/train/activation_ops.h"
#include "dialects/train/expr.h"
#include "dialects/train/layer_ops.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace stepc {
namespace {

using namespace mlir;
using testing::HasSubstr;

// With f16's first loss scale, the gradient of this sum overflows and the update is skipped. The
// update is small beside the weight.
constexpr StringLiteral kProgram = R"(
  !matrix = tensor<8x8xf32>
  train.state parameter @w : !matrix
  train.step @train(%x: !matrix) {
    %w = train.read @w : !matrix
    %y = train.linear %x, %w : (!matrix, !matrix) -> !matrix
    %z = train.gelu %y : !matrix
    %loss = train.reduce_sum %z [0, 1] : (!matrix) -> tensor<f32>
    train.minimize %loss with sgd {lr = 1.0e-3} : tensor<f32>
    train.return %loss : tensor<f32>
  })";

template <typename Op>
Op lastOf(ModuleOp module) {
  Op last;
  module.walk([&](Op op) { last = op; });
  return last;
}

/// After `autodiff`, the last product is the weight's gradient.
template <typename Op>
void scaleLast(ModuleOp module) {
  Op last = lastOf<Op>(module);
  ImplicitLocOpBuilder builder(last.getLoc(), last->getNextNode());
  Value scaled = train::Expr(builder, last) * 1.002;
  last.getResult().replaceAllUsesExcept(scaled, scaled.getDefiningOp());
}

void swapOperandsOfProduct(ModuleOp module) {
  auto product = lastOf<exec::MatmulOp>(module);
  Value lhs = product.getLhs();
  product.getLhsMutable().assign(product.getRhs());
  product.getRhsMutable().assign(lhs);
}

/// The errors of a check in which the pass `wrong` also does `fault`.
std::string errorsWith(const std::string& type, StringRef wrong = "",
                       void (*fault)(ModuleOp) = nullptr) {
  std::string errors;
  Session session([&](Severity severity, const std::string& message) {
    if (severity == Severity::Error) errors += message;
  });
  if (failed(session.parse({kProgram, "program"}))) return errors;
  PipelineOptions options;
  options.amp.type = type;
  Checker checker(session, {}, /*microBatches=*/1);
  LogicalResult ran =
      session.runPipeline(options, [&](StringRef pass, PipelineStage::Purpose purpose) {
        if (pass == wrong) fault(session.module());
        return failed(checker.judge(pass, purpose)) ? Session::Next::Fail : Session::Next::Continue;
      });
  EXPECT_EQ(succeeded(ran), errors.empty());
  return errors;
}

class Check : public testing::TestWithParam<std::string> {};

TEST_P(Check, PassesASoundPipeline) { EXPECT_EQ(errorsWith(GetParam()), ""); }

TEST_P(Check, NamesThePassThatMovesAGradientByAFifthOfAPercent) {
  for (std::string pass : {"autodiff", "guard-state", "decompose"}) {
    EXPECT_THAT(errorsWith(GetParam(), pass, scaleLast<train::MatmulOp>),
                HasSubstr("differs after " + pass + ": rank 0, state w"));
  }
}

TEST_P(Check, NamesAWrongPassBeforeAutodiff) {
  EXPECT_THAT(errorsWith(GetParam(), "recognize-layers", scaleLast<train::GeluOp>),
              HasSubstr("differs after recognize-layers: rank 0, result 0"));
}

TEST_P(Check, NamesAWrongPassOnCommands) {
  EXPECT_THAT(errorsWith(GetParam(), "elide-copies", swapOperandsOfProduct),
              HasSubstr("differs after elide-copies: rank 0, state w"));
}

INSTANTIATE_TEST_SUITE_P(Types, Check, testing::Values("", "bf16", "f16"));

}  // namespace
}  // namespace stepc
