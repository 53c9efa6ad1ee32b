// The compiler through its C API: errors, the cache and threads.

#include <stdlib.h>

#include <cstdint>
#include <memory>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/strings/str_replace.h"
#include "compiler/include/stepc/compiler.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "runtime/artifact/format.h"

namespace stepc {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

// On several ranks its loss, the root of a sum, draws a warning on line 8.
constexpr const char* kStep = R"(train.state parameter @w : tensor<4xf32>
train.step @train(%x: tensor<4xf32>) {
  %w = train.read @w : tensor<4xf32>
  %c = train.constant dense<2.0> : tensor<4xf32>
  %y = train.mul %x, %w : tensor<4xf32>
  %z = train.pow %y, %c : tensor<4xf32>
  %sum = train.reduce_sum %z [0] : (tensor<4xf32>) -> tensor<f32>
  %loss = train.sqrt %sum : tensor<f32>
  train.minimize %loss with sgd {lr = 0.1} : tensor<f32>
  train.return %loss : tensor<f32>
})";

std::string stepWith(const char* from, const char* to) {
  return absl::StrReplaceAll(kStep, {{from, to}});
}

struct Outcome {
  bool succeeded = false;
  bool wasCached = false;
  std::string bytes;
  std::string missReason;
  std::vector<std::string> errors;
  std::vector<std::string> warnings;
};

using Options = std::vector<std::pair<const char*, const char*>>;

void record(void* user, int32_t severity, const char* message) {
  auto* outcome = static_cast<Outcome*>(user);
  if (severity == STEPC_ERROR) outcome->errors.emplace_back(message);
  if (severity == STEPC_WARNING) outcome->warnings.emplace_back(message);
}

template <typename Call>
Outcome withCompiler(const Options& options, Call call) {
  Outcome outcome;
  stepc_compiler* compiler = stepc_compiler_create(record, &outcome);
  stepc_output* output = nullptr;
  int32_t status = 0;
  for (auto [name, value] : options) status |= stepc_compiler_set_option(compiler, name, value);
  outcome.succeeded = status == 0 && call(compiler, &output) == 0;
  stepc_compiler_destroy(compiler);
  EXPECT_EQ(outcome.succeeded, outcome.errors.empty());
  EXPECT_EQ(outcome.succeeded, output != nullptr);
  if (output != nullptr) {
    outcome.wasCached = stepc_output_was_cached(output) != 0;
    if (const char* reason = stepc_output_miss_reason(output)) outcome.missReason = reason;
    outcome.bytes.assign(static_cast<const char*>(stepc_output_data(output)),
                         stepc_output_size(output));
  }
  stepc_output_destroy(output);
  return outcome;
}

Outcome compile(const std::string& source, const Options& options = {},
                const char* name = "a.mlir") {
  return withCompiler(options, [&](stepc_compiler* compiler, stepc_output** artifact) {
    return stepc_compiler_compile(compiler, source.data(), source.size(), name, artifact);
  });
}

Outcome printIr(const char* after, const Options& options = {}) {
  return withCompiler(options, [&](stepc_compiler* compiler, stepc_output** text) {
    std::string source = kStep;
    return stepc_compiler_print_ir(compiler, source.data(), source.size(), "a.mlir", after, text);
  });
}

Outcome check(const stepc_check_data* data, const Options& options = {}) {
  return withCompiler(options, [&](stepc_compiler* compiler, stepc_output** verdicts) {
    std::string source = kStep;
    return stepc_compiler_check(compiler, source.data(), source.size(), "a.mlir", data, verdicts);
  });
}

Outcome checkOn(const std::vector<stepc_named_tensor>& inputs, const Options& options = {}) {
  stepc_check_data data{};
  data.struct_size = sizeof data;
  data.inputs = inputs.data();
  data.input_count = inputs.size();
  return check(&data, options);
}

/// Notes each phase, and cancels at `last`.
Outcome compileUntil(const std::string& last, std::vector<std::string>& phases) {
  std::pair watch(&last, &phases);
  auto note = [](void* user, const char* phase, int32_t done, int32_t total) -> int32_t {
    auto [wanted, seen] = *static_cast<decltype(watch)*>(user);
    EXPECT_TRUE(total == 0 || done < total);
    return seen->emplace_back(phase) == *wanted ? 1 : 0;
  };
  return withCompiler({}, [&](stepc_compiler* compiler, stepc_output** artifact) {
    stepc_compiler_set_progress_handler(compiler, note, &watch);
    std::string source = kStep;
    return stepc_compiler_compile(compiler, source.data(), source.size(), "a.mlir", artifact);
  });
}

bool isBuilt(const Outcome& outcome) { return outcome.succeeded && !outcome.wasCached; }

class Compiler : public testing::Test {
 protected:
  void SetUp() override { emptyCache(); }

  static void emptyCache() {
    std::string cache = testing::TempDir() + "cacheXXXXXX";
    ASSERT_NE(mkdtemp(cache.data()), nullptr);
    setenv("STEPC_CACHE_DIR", cache.c_str(), /*replace=*/1);
  }
};

TEST_F(Compiler, OnlyAGpuRoundsToTf32AndOnlyOnRequest) {
  auto usesTf32 = [](const char* target, const char* tf32) {
    Outcome outcome = compile(R"(train.step @train(%x: tensor<4x4xf32>) {
      %y = train.matmul %x, %x : (tensor<4x4xf32>, tensor<4x4xf32>) -> tensor<4x4xf32>
      train.return %y : tensor<4x4xf32>
    })",
                              {{"target", target}, {"tf32", tf32}});
    std::unique_ptr<artifact::ArtifactT> parsed = artifact::parse(outcome.bytes).value();
    EXPECT_EQ(parsed->target->name, target);
    return parsed->programs.at(0)->commands.at(0)->action.AsMatmul()->tf32;
  };
  EXPECT_TRUE(usesTf32("sm_90", "true"));
  EXPECT_FALSE(usesTf32("sm_90", "false"));
  EXPECT_FALSE(usesTf32("cpu", "true"));
}

TEST_F(Compiler, HasTheVersionOfItsHeader) {
  EXPECT_EQ(stepc_compiler_api_version(), STEPC_COMPILER_API_VERSION);
}

TEST_F(Compiler, PointsAtAnError) {
  EXPECT_THAT(compile(stepWith("%x, %w", "%x, %v")).errors, ElementsAre(StartsWith("a.mlir:5:")));
  EXPECT_THAT(compile("").errors, ElementsAre(HasSubstr("there is no train.step")));
  EXPECT_THAT(compile(std::string(kStep) + "\ntrain.step @second() { train.return }").errors,
              ElementsAre(AllOf(StartsWith("a.mlir:12:1: an artifact holds one step"),
                                HasSubstr("\na.mlir:2:1: note: the first is here"))));
}

TEST_F(Compiler, FailsAgainAfterAPassHasFailed) {
  for (int i = 0; i < 2; ++i) {
    EXPECT_THAT(compile(stepWith("parameter", "buffer")).errors,
                ElementsAre(StartsWith("a.mlir:9:")));
  }
}

TEST_F(Compiler, RefusesBadOptions) {
  auto errors = [](const char* name, const char* value) {
    return compile(kStep, {{name, value}}).errors;
  };
  EXPECT_THAT(errors("rank", "2"), ElementsAre(HasSubstr("there is no option 'rank'")));
  EXPECT_THAT(errors("ranks", "2x"), ElementsAre(HasSubstr("ranks: expected a whole number")));
  EXPECT_THAT(errors("disable", "autodiff"), ElementsAre(HasSubstr("cannot disable 'autodiff'")));
  EXPECT_THAT(errors("ranks", nullptr), ElementsAre(HasSubstr("needs a name and a value")));
}

TEST_F(Compiler, SurvivesNullArguments) {
  stepc_output* output = nullptr;
  EXPECT_NE(stepc_compiler_compile(nullptr, "", 0, nullptr, &output), 0);
  stepc_compiler* compiler = stepc_compiler_create(nullptr, nullptr);
  EXPECT_NE(stepc_compiler_compile(compiler, nullptr, 0, nullptr, &output), 0);
  EXPECT_NE(stepc_compiler_compile(compiler, "?", 1, nullptr, &output), 0);
  EXPECT_NE(stepc_compiler_print_ir(compiler, "", 0, nullptr, nullptr, nullptr), 0);
  stepc_compiler_destroy(compiler);
  stepc_compiler_destroy(nullptr);
  stepc_compiler_set_progress_handler(nullptr, nullptr, nullptr);
  EXPECT_EQ(stepc_output_data(nullptr), nullptr);
  EXPECT_EQ(stepc_output_size(nullptr), 0U);
  EXPECT_EQ(stepc_output_was_cached(nullptr), 0);
  EXPECT_EQ(stepc_output_miss_reason(nullptr), nullptr);
}

TEST_F(Compiler, GivesTheSameBytesFromTheCacheAndFromAnotherBuild) {
  Outcome first = compile(kStep);
  Outcome second = compile(kStep);
  emptyCache();
  Outcome third = compile(kStep);
  EXPECT_TRUE(isBuilt(first) && second.wasCached && isBuilt(third));
  EXPECT_TRUE(first.bytes == second.bytes);
  EXPECT_TRUE(first.bytes == third.bytes);
}

TEST_F(Compiler, MissesTheCacheForAnotherProgram) {
  ASSERT_TRUE(isBuilt(compile(kStep)));
  for (auto [from, to] : {std::pair("2.0", "2.0000002"), {"lr = 0.1", "lr = 0.2"}, {"%x", "%in"}}) {
    EXPECT_TRUE(isBuilt(compile(stepWith(from, to)))) << to;
  }
}

TEST_F(Compiler, MissesTheCacheForAnotherOption) {
  ASSERT_TRUE(isBuilt(compile(kStep)));
  Options changes = {{"ranks", "2"},
                     {"accumulate", "2"},
                     {"combine", "average"},
                     {"bucket-bytes", "2"},
                     {"bucket-count", "2"},
                     {"link", "ethernet-10g"},
                     {"disable", "fuse-kernels"}};
  for (auto change : changes) {
    Outcome outcome = compile(kStep, {change});
    EXPECT_TRUE(isBuilt(outcome)) << change.first;
    EXPECT_THAT(outcome.missReason, HasSubstr(std::string(change.first) + " was the default"));
  }
  EXPECT_EQ(compile(kStep).missReason, "");
}

TEST_F(Compiler, HitsTheCacheFromOtherLinesAndPointsAtThem) {
  Outcome first = compile(kStep, {{"ranks", "2"}});
  EXPECT_THAT(first.warnings, ElementsAre(StartsWith("a.mlir:8:11: the loss is averaged equally")));

  Outcome moved = compile("// A comment.\n" + stepWith("%z", "%t"), {{"ranks", "2"}}, "b.mlir");
  ASSERT_TRUE(moved.wasCached);
  EXPECT_THAT(moved.warnings, ElementsAre(StartsWith("b.mlir:9:11: the loss is averaged equally")));
  auto artifact = artifact::parse(moved.bytes);
  ASSERT_TRUE(artifact.ok());
  EXPECT_THAT((*artifact)->locations, Contains("b.mlir:6:8"));
  EXPECT_THAT((*artifact)->locations, Not(Contains(HasSubstr("a.mlir"))));
}

TEST_F(Compiler, DoesNotWarnOfAnAverageThatWasAskedFor) {
  Outcome outcome = compile(kStep, {{"ranks", "2"}, {"combine", "average"}});
  EXPECT_TRUE(outcome.succeeded);
  EXPECT_THAT(outcome.warnings, IsEmpty());
}

TEST_F(Compiler, BuildsEachProgramOnceForSeveralThreads) {
  std::vector<Outcome> outcomes(4);
  {
    std::vector<std::jthread> threads;
    for (size_t i = 0; i < outcomes.size(); ++i) {
      threads.emplace_back(
          [&, i] { outcomes[i] = compile(stepWith("2.0", i < 2 ? "2.0" : "3.0")); });
    }
  }
  for (size_t i : {0, 2}) {
    EXPECT_NE(isBuilt(outcomes[i]), isBuilt(outcomes[i + 1]));
    EXPECT_TRUE(outcomes[i].bytes == outcomes[i + 1].bytes);
  }
  EXPECT_FALSE(outcomes[0].bytes == outcomes[2].bytes);
}

TEST_F(Compiler, ReportsProgressAndCachesNothingIfCancelled) {
  std::vector<std::string> phases;
  EXPECT_THAT(compileUntil("autodiff", phases).errors, ElementsAre("cancelled"));
  EXPECT_EQ(phases.front(), "reading");
  EXPECT_EQ(phases.back(), "autodiff");
  EXPECT_TRUE(isBuilt(compileUntil("", phases)));
  EXPECT_EQ(phases.back(), "generating code");
}

TEST_F(Compiler, ChecksOnTheDataOfEachRankAndMicroBatch) {
  EXPECT_THAT(check(nullptr).bytes,
              HasSubstr(R"({"name":"decompose","verdict":"keeps the result"})"));
  const float x[] = {1, 2, 3, 4, 1e30, 1e30, 1e30, 1e30};
  stepc_named_tensor small{"x", x, 16}, large{"x", x + 4, 16}, both{"x", x, 32};
  auto overflows = ElementsAre(StartsWith("a.mlir:6:8: train.pow overflows to inf in f32"));
  EXPECT_TRUE(checkOn({small}, {{"ranks", "2"}}).succeeded);
  EXPECT_THAT(checkOn({small, large}, {{"ranks", "2"}}).errors, overflows);
  EXPECT_THAT(checkOn({both}, {{"accumulate", "2"}}).errors, overflows);

  EXPECT_THAT(checkOn({both}).errors, ElementsAre(HasSubstr("was given 32 bytes")));
  EXPECT_THAT(checkOn({{"y", x, 16}}).errors, ElementsAre(HasSubstr("has no input 'y'")));
  EXPECT_THAT(checkOn({{"x", nullptr, 16}}).errors, ElementsAre(HasSubstr("a name and bytes")));
}

TEST_F(Compiler, RefusesAMisspeltNameBeforeItChecksAnything) {
  const float overflowing[] = {1e30, 1e30, 1e30, 1e30};
  EXPECT_THAT(checkOn({{"x", overflowing, 16}, {"y", overflowing, 16}}).errors,
              ElementsAre(HasSubstr("has no input 'y'")));
}

TEST_F(Compiler, ReadsOnlyTheFieldsThatTheCallersHeaderHas) {
  stepc_check_data data{};
  data.state_count = 1;
  EXPECT_THAT(check(&data).errors, ElementsAre(HasSubstr("needs its struct_size")));
  data.struct_size = offsetof(stepc_check_data, states);
  EXPECT_TRUE(check(&data).succeeded);
}

TEST_F(Compiler, PrintsTheIrAfterAPass) {
  EXPECT_THAT(printIr(nullptr).bytes, HasSubstr("train.minimize"));
  EXPECT_THAT(printIr("expand-minimize").bytes, HasSubstr("train.grad"));
  EXPECT_THAT(printIr("verify-schedule").bytes, HasSubstr("exec.program @train arena"));
  EXPECT_THAT(printIr("fuse-kernels", {{"disable", "fuse-kernels"}}).errors,
              ElementsAre(HasSubstr("'fuse-kernels' is not among the passes")));
}

}  // namespace
}  // namespace stepc
