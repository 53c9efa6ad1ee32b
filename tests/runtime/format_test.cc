#include "runtime/artifact/format.h"

#include <cstdint>
#include <string>

#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

using artifact::parse;

/// With 64 bytes of arena, a written state, a setting and an input of 16 bytes each.
ArtifactBuilder base() {
  ArtifactBuilder step;
  step.axis("data", 2);
  step.state("w", {4});
  step.state("rate", {4}, /*written=*/false);
  step.input("x", {4});
  step->arena_bytes = 64;
  return step;
}

/// What parsing says of base() after `change`.
absl::Status verdict(void (*change)(ArtifactBuilder&)) {
  ArtifactBuilder step = base();
  change(step);
  return parse(step.bytes()).status();
}

TEST(Format, RoundTripsFromAnyAlignment) {
  std::string bytes = summingStep(2, 8).bytes();
  std::string shifted = " " + bytes;
  auto artifact = parse(std::string_view(shifted).substr(1));
  ASSERT_OK(artifact);
  EXPECT_EQ(artifact::serialize(**artifact), bytes);
}

TEST(Format, KeepsEmptyTables) { EXPECT_OK(parse(ArtifactBuilder().bytes())); }

TEST(Format, RefusesEveryTruncation) {
  std::string bytes = base().bytes();
  for (size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_THAT(parse(bytes.substr(0, size)), failsWith(size < 8 ? "not a stepc" : "truncated"));
  }
  EXPECT_THAT(parse(bytes + "x"), failsWith("too long"));
}

TEST(Format, RefusesEveryFlippedBit) {
  const std::string bytes = base().bytes();
  for (size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string damaged = bytes;
    damaged[bit / 8] ^= static_cast<char>(1 << bit % 8);
    EXPECT_FALSE(parse(damaged).ok()) << "bit " << bit;
  }
}

TEST(Format, NamesALaterVersion) {
  std::string bytes = base().bytes();
  bytes[8] = 99;
  EXPECT_THAT(parse(bytes), failsWith("format version 99"));
}

TEST(Validation, RangesEndWhereTheirBufferDoes) {
  EXPECT_OK(verdict([](auto& step) { step.zero(arena(60), 4); }));
  EXPECT_THAT(verdict([](auto& step) { step.zero(arena(60), 5); }), failsWith("out of bounds"));
  EXPECT_THAT(verdict([](auto& step) { step.zero(arena(-1), 1); }), failsWith("out of bounds"));
  EXPECT_THAT(verdict([](auto& step) { step.zero(arena(8), -1); }), failsWith("out of bounds"));
  EXPECT_THAT(verdict([](auto& step) { step.zero(arena(INT64_MAX), INT64_MAX); }),
              failsWith("out of bounds"));
  EXPECT_THAT(verdict([](auto& step) { step.launch("add", 1, {at(Space::Input, 0, 17)}); }),
              failsWith("out of bounds"));
}

TEST(Validation, RangesHoldInEveryTask) {
  ArtifactBuilder step = base();
  step.zero({Space::Arena, 0, 0, 16, 32}, 16);
  step->schedule = {{0, 3, 0}, {0, 1, 1}};
  EXPECT_OK(parse(step.bytes()));
  step->schedule.emplace_back(0, 2, 1);
  EXPECT_THAT(parse(step.bytes()), failsWith("out of bounds"));
}

TEST(Validation, OnlyDeclaredMemoryIsWritten) {
  EXPECT_OK(verdict([](auto& step) { step.zero(at(Space::State, 0), 16); }));
  EXPECT_THAT(verdict([](auto& step) { step.zero(at(Space::State, 1), 16); }),
              failsWith("may not be written"));
  EXPECT_THAT(verdict([](auto& step) { step.copy(arena(), at(Space::Input), 4); }),
              failsWith("may not be written"));
}

TEST(Validation, IndicesExist) {
  EXPECT_THAT(verdict([](auto& step) { step.zero(at(Space::State, 2), 0); }),
              failsWith("does not exist"));
  EXPECT_THAT(verdict([](auto& step) { step.zero(at(Space{9}), 0); }), failsWith("does not exist"));
  EXPECT_THAT(verdict([](auto& step) { step->schedule = {{1, 0, 0}}; }), failsWith("no program 1"));
  EXPECT_THAT(verdict([](auto& step) { step.allreduce(arena(), 1, 0, 1); }),
              failsWith("no mesh axis 1"));
  EXPECT_THAT(verdict([](auto& step) { step.launch("add", 1, {}), step->kernels.clear(); }),
              failsWith("no kernel 0"));
  EXPECT_THAT(verdict([](auto& step) { step.reportFault(arena()), step->locations.clear(); }),
              failsWith("no location 0"));
}

TEST(Validation, TablesAreSound) {
  EXPECT_THAT(verdict([](auto& step) { step.input("y", {-1}); }),
              failsWith("'y' has the impossible"));
  EXPECT_THAT(verdict([](auto& step) { step.input("y", {INT64_MAX}); }),
              failsWith("'y' has the impossible"));
  EXPECT_THAT(verdict([](auto& step) { step.input("y", {}, ElementType{77}); }),
              failsWith("element type 77"));
  EXPECT_THAT(verdict([](auto& step) { step.axis("stage", 0); }), failsWith("'stage' has size 0"));
  EXPECT_THAT(
      verdict([](auto& step) { step->states[0]->initializer.Set(artifact::ValuesInitializerT()); }),
      failsWith("initializer of 'w'"));
}

TEST(Validation, EachCollectiveHasOneWait) {
  EXPECT_THAT(verdict([](auto& step) { step.wait(); }), failsWith("no collective holds"));
  EXPECT_THAT(verdict([](auto& step) { step.allreduce(arena(), 1); }), failsWith("never waited"));
  EXPECT_THAT(verdict([](auto& step) { step.allreduce(arena(), 1), step.allreduce(arena(8), 1); }),
              failsWith("is in use"));
}

TEST(Validation, MatricesFitAndHaveAUnitStride) {
  ArtifactBuilder step = base();
  artifact::MatmulT& matmul = step.matmul(arena(), arena(16), arena(48), 2, 2, 2);
  EXPECT_OK(parse(step.bytes()));
  matmul.out->strides = {3, 1};
  EXPECT_THAT(parse(step.bytes()), failsWith("out of bounds"));
  matmul.out->strides = {1, 2};
  EXPECT_THAT(parse(step.bytes()), failsWith("cannot have the strides 1 and 2"));
  matmul.lhs->strides = {4, 2};
  EXPECT_THAT(parse(step.bytes()), failsWith("cannot have the strides 4 and 2"));
  matmul.batch = {2};
  EXPECT_THAT(parse(step.bytes()), failsWith("lacks strides"));
}

}  // namespace
}  // namespace stepc::test
