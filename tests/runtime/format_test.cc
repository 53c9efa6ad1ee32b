#include "runtime/artifact/format.h"

#include <cstdint>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "runtime/artifact/elements.h"
#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

using artifact::Activation;
using artifact::MatmulT;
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

TEST(Validation, NoCommandEscapesTheSchedule) {
  EXPECT_THAT(verdict([](auto& step) {
                step.wait(0);
                step->schedule.clear();
              }),
              failsWith("program 0 is never run"));
}

TEST(Validation, LimitsAreTheCompilers) {
  using Shape = std::vector<int64_t>;
  EXPECT_OK(verdict([](auto& step) { step.input("y", Shape(16, 1)); }));
  EXPECT_THAT(verdict([](auto& step) { step.input("y", Shape(17, 1)); }), failsWith("impossible"));
  EXPECT_OK(verdict([](auto& step) { step.input("y", {1 << 20, 1 << 20}); }));
  EXPECT_THAT(verdict([](auto& step) { step.input("y", {0, (int64_t{1} << 40) + 1}); }),
              failsWith("impossible"));
  EXPECT_OK(verdict([](auto& step) { step.axis("model", 1 << 19); }));
  EXPECT_THAT(verdict([](auto& step) { step.axis("model", (1 << 19) + 1); }),
              failsWith("'model' has size"));
  EXPECT_OK(verdict([](auto& step) { step->report = std::string(64, '['); }));
  EXPECT_THAT(verdict([](auto& step) { step->report = std::string(65, '['); }),
              failsWith("its report: brackets are nested more than 64 deep"));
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

std::unique_ptr<Address> present(Address address) { return std::make_unique<Address>(address); }

/// What parsing says of a dense f32 product of 16x16 matrices in 4096 bytes, after `change`.
absl::Status productVerdict(absl::FunctionRef<void(MatmulT&)> change) {
  ArtifactBuilder step = base();
  step->arena_bytes = 4096;
  change(step.matmul(arena(), arena(1024), arena(2048), 16, 16, 16));
  return parse(step.bytes()).status();
}

void makeFp8(MatmulT& product) {
  product.type = ElementType::F8E4M3;
  product.out_type = ElementType::BF16;
  product.rhs->strides = {1, 16};
  product.lhs_scale = present(arena(4088));
  product.rhs_scale = present(arena(4092));
}

absl::Status fp8Verdict(void (*change)(MatmulT&)) {
  return productVerdict([&](MatmulT& product) { makeFp8(product), change(product); });
}

void addBatch(MatmulT& product, int64_t inputStride, int64_t outStride) {
  product.batch = {2};
  product.lhs->strides.insert(product.lhs->strides.begin(), inputStride);
  product.rhs->strides.insert(product.rhs->strides.begin(), inputStride);
  product.out->strides.insert(product.out->strides.begin(), outStride);
}

TEST(Validation, ProductsHaveTheListedTypes) {
  std::vector<std::string> accepted;
  for (ElementType lhs : artifact::EnumValuesElementType()) {
    for (ElementType rhs : artifact::EnumValuesElementType()) {
      for (ElementType out : artifact::EnumValuesElementType()) {
        absl::Status status = productVerdict([&](MatmulT& product) {
          if (artifact::isFp8(lhs)) makeFp8(product);
          std::tie(product.type, product.rhs_type, product.out_type) = std::tie(lhs, rhs, out);
        });
        if (!status.ok()) {
          EXPECT_THAT(status, failsWith("no matrix product of"));
          continue;
        }
        accepted.push_back(absl::StrCat(EnumNameElementType(lhs), " ", EnumNameElementType(rhs),
                                        " ", EnumNameElementType(out)));
      }
    }
  }
  EXPECT_THAT(accepted, ElementsAre("F32 F32 F32", "F16 F16 F32", "F16 F16 F16", "BF16 BF16 F32",
                                    "BF16 BF16 BF16", "F8E4M3 F8E4M3 F32", "F8E4M3 F8E4M3 F16",
                                    "F8E4M3 F8E4M3 BF16", "F8E4M3 F8E5M2 F32", "F8E4M3 F8E5M2 F16",
                                    "F8E4M3 F8E5M2 BF16", "F8E5M2 F8E4M3 F32", "F8E5M2 F8E4M3 F16",
                                    "F8E5M2 F8E4M3 BF16"));
  EXPECT_THAT(productVerdict([](auto& p) { p.out_type = ElementType{77}; }),
              failsWith("element type 77"));
}

TEST(Validation, OnlyInputsRepeatAcrossABatch) {
  EXPECT_OK(productVerdict([](auto& p) { addBatch(p, 0, 256); }));
  EXPECT_THAT(productVerdict([](auto& p) { addBatch(p, 0, 0); }),
              failsWith("a result cannot have the batch stride 0"));
  EXPECT_THAT(productVerdict([](auto& p) { addBatch(p, -1, 256); }),
              failsWith("an input cannot have the batch stride -1"));
}

TEST(Validation, ActivationsStandAlone) {
  auto gelu = [](void (*change)(MatmulT&)) {
    return productVerdict([&](MatmulT& p) {
      p.activation = Activation::Gelu;
      p.pre_activation = present(arena(3072));
      change(p);
    });
  };
  EXPECT_OK(gelu([](auto& p) {}));
  EXPECT_THAT(gelu([](auto& p) { p.accumulate = true; }), failsWith("nor accumulate"));
  EXPECT_THAT(gelu([](auto& p) { addBatch(p, 0, 256); }), failsWith("neither have a batch"));
  EXPECT_THAT(gelu([](auto& p) { p.activation = Activation::Relu; }), failsWith("only Gelu"));
  EXPECT_THAT(gelu([](auto& p) { p.activation = Activation{9}; }), failsWith("activation 9"));
  EXPECT_THAT(gelu([](auto& p) { p.pre_activation = present(arena(3076)); }),
              failsWith("out of bounds"));
}

TEST(Validation, Fp8ProductsKeepTheirRules) {
  EXPECT_THAT(productVerdict([](auto& p) { p.lhs_scale = present(arena()); }),
              failsWith("only FP8 products have scales"));
  EXPECT_THAT(fp8Verdict([](auto& p) { p.rhs_scale.reset(); }), failsWith("both scales"));
  EXPECT_THAT(fp8Verdict([](auto& p) { p.rhs_scale = present(arena(4093)); }),
              failsWith("out of bounds"));
  EXPECT_THAT(fp8Verdict([](auto& p) { addBatch(p, 0, 256); }), failsWith("have a batch"));
  EXPECT_THAT(fp8Verdict([](auto& p) { p.activation = Activation::Relu; }),
              failsWith("have an activation"));
  EXPECT_OK(fp8Verdict([](auto& p) { p.bias = present(arena(4064)); }));
  EXPECT_THAT(fp8Verdict([](auto& p) { p.bias = present(arena(4066)); }),
              failsWith("out of bounds"));
  EXPECT_THAT(fp8Verdict([](auto& p) { p.bias = present(arena()), p.out_type = ElementType::F32; }),
              failsWith("have a bias"));
  EXPECT_THAT(fp8Verdict([](auto& p) { p.k = 8; }), failsWith("not 8 and 16"));
  EXPECT_THAT(fp8Verdict([](auto& p) { p.n = 8; }), failsWith("not 16 and 8"));
  EXPECT_THAT(fp8Verdict([](auto& p) { p.lhs->strides = {1, 16}; }), failsWith("along k"));
  EXPECT_THAT(fp8Verdict([](auto& p) { p.rhs->strides = {16, 1}; }), failsWith("along k"));
  EXPECT_THAT(fp8Verdict([](auto& p) { p.out->strides[0] = 24; }), failsWith("dimension 24"));
  EXPECT_OK(fp8Verdict([](auto& p) { p.m = 1, p.lhs->strides[0] = 17; }));
}

TEST(Validation, KernelsSuitTheirTarget) {
  ArtifactBuilder step = base();
  step.launch("add", 1, {});
  artifact::KernelT& kernel = *step->kernels[0];
  kernel.threads = 1024;
  EXPECT_THAT(parse(step.bytes()), failsWith("kernel 'add': only CUDA has"));
  step->target->name = "sm_90";
  EXPECT_THAT(parse(step.bytes()), failsWith("the PTX holds a NUL"));
  step->code = {'/', '/'};
  kernel.operands_in_table = true;
  kernel.items = INT32_MAX;
  EXPECT_OK(parse(step.bytes()));
  for (int threads : {0, 1025}) {
    kernel.threads = threads;
    EXPECT_THAT(parse(step.bytes()), failsWith(absl::StrCat("no block has ", threads)));
  }
  ++kernel.items;
  EXPECT_THAT(parse(step.bytes()), failsWith("no grid has 2147483648 blocks"));
}

}  // namespace
}  // namespace stepc::test
