// Which attention commands an artifact may hold. tests/python/test_attention.py checks their
// numbers.

#include <cstdint>
#include <memory>
#include <utility>

#include "runtime/artifact/format.h"
#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

using artifact::AttentionT;

std::unique_ptr<artifact::MatrixT> matrixAt(Address address) {
  auto matrix = std::make_unique<artifact::MatrixT>();
  matrix->address = std::make_unique<Address>(address);
  matrix->strides = {0, 0, 2, 1};
  return matrix;
}

/// What parsing says of attention on 2 by 2 matrices, after `change`.
absl::Status verdict(void (*change)(AttentionT&), const char* target = "cpu") {
  ArtifactBuilder step;
  step->target->name = target;
  step->arena_bytes = 16;
  Address input = step.input("x", {2, 2});
  AttentionT attention;
  attention.batch = {1};
  attention.group = 1;
  attention.queries = attention.keys = attention.depth = attention.width = 2;
  attention.query = matrixAt(input);
  attention.key = matrixAt(input);
  attention.value = matrixAt(input);
  attention.output = matrixAt(arena());
  change(attention);
  auto& commands = step->programs.back()->commands;
  commands.emplace_back(std::make_unique<artifact::CommandT>())->action.Set(std::move(attention));
  return artifact::parse(step.bytes()).status();
}

TEST(Attention, IsOnlyForACpu) {
  EXPECT_OK(verdict([](AttentionT&) {}));
  EXPECT_THAT(verdict([](AttentionT&) {}, "sm_90"), failsWith("only a CPU"));
}

TEST(Attention, NeedsFieldsThatFit) {
  EXPECT_THAT(verdict([](AttentionT& a) { a.type = ElementType::F64; }), failsWith("takes f32"));
  EXPECT_THAT(verdict([](AttentionT& a) { a.group = 0; }), failsWith("must be positive"));
  EXPECT_THAT(verdict([](AttentionT& a) { a.keys = INT64_MAX; }), failsWith("not overflow"));
  EXPECT_THAT(verdict([](AttentionT& a) { a.dropout = 0.5; }), failsWith("and a key"));
  EXPECT_THAT(verdict([](AttentionT& a) { a.key->strides.pop_back(); }),
              failsWith("lacks strides"));
  EXPECT_THAT(verdict([](AttentionT& a) { a.key->strides = {0, 0, 1, 2}; }),
              failsWith("consecutive columns"));
  EXPECT_THAT(verdict([](AttentionT& a) { a.key_gradient = matrixAt(arena()); }),
              failsWith("all four gradients"));
}

TEST(Attention, StaysWithinWhatItMayTouch) {
  EXPECT_THAT(verdict([](AttentionT& a) { a.keys = 3; }), failsWith("command 0"));
  EXPECT_THAT(verdict([](AttentionT& a) { a.output = matrixAt(at(Space::Input)); }),
              failsWith("command 0"));
}

}  // namespace
}  // namespace stepc::test
