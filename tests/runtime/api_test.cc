#include <string>
#include <vector>

#include "runtime/include/stepc/runtime.h"
#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

/// Empty for success.
std::string take(stepc_error* error) {
  std::string message = stepc_error_message(error);
  stepc_error_destroy(error);
  return message;
}

stepc_artifact* load(const ArtifactBuilder& step) {
  std::string bytes = step.bytes();
  stepc_artifact* artifact = nullptr;
  EXPECT_EQ(take(stepc_artifact_load(bytes.data(), bytes.size(), &artifact)), "");
  return artifact;
}

TEST(Api, RunsAStepAfterItsArtifactIsGone) {
  stepc_artifact* artifact = load(summingStep(1, 2));
  stepc_executor* executor = nullptr;
  ASSERT_EQ(take(stepc_executor_create(artifact, nullptr, &executor)), "");
  stepc_artifact_destroy(artifact);

  std::vector<float> w = {1, 2}, x = {10, 20}, loss(1);
  stepc_buffer state = bufferOf(w), input = bufferOf(x), result = bufferOf(loss);
  EXPECT_EQ(take(stepc_executor_bind_state(executor, &state, 1)), "");
  EXPECT_EQ(take(stepc_executor_broadcast_state(executor)), "");
  EXPECT_EQ(take(stepc_executor_run(executor, nullptr, 1, &result, 1)), "`inputs` is null");
  EXPECT_EQ(take(stepc_executor_run(executor, &input, 1, &result, 1)), "");
  EXPECT_THAT(w, ElementsAre(11, 22));
  stepc_executor_destroy(executor);
}

TEST(Api, DescribesAnArtifact) {
  ArtifactBuilder step = summingStep(3, 2);
  step->report = R"({"launches": 2})";
  stepc_artifact* artifact = load(step);
  EXPECT_STREQ(
      stepc_artifact_describe(artifact),
      R"({"target":"cpu","stages":1,)"
      R"("states":[{"name":"w","type":"f32","shape":[2],"kind":"parameter","written":true,)"
      R"("initialized":false,"stages":[0],"sharded":false}],)"
      R"("inputs":[{"name":"x","type":"f32","shape":[2]}],)"
      R"("results":[{"name":"0","type":"f32","shape":[]}],)"
      R"("mesh":[{"name":"data","size":3}],"report":{"launches":2}})");
  stepc_artifact_destroy(artifact);
}

TEST(Api, DescribesEachTensorWithoutJson) {
  ArtifactBuilder step = summingStep(1, 2);
  step.state("ones", {3, 5});
  step->states[1]->initializer.Set(artifact::ValuesInitializerT{.bytes = {0, 0, 0x80, 0x3f}});
  stepc_artifact* artifact = load(step);
  EXPECT_EQ(stepc_artifact_tensor_count(artifact, STEPC_STATE), 2);
  EXPECT_EQ(stepc_artifact_tensor_count(artifact, STEPC_INPUT), 1);
  EXPECT_EQ(stepc_artifact_tensor_count(artifact, 3), 0);

  using testing::_, testing::FieldsAre, testing::Pointee, testing::StrEq;
  stepc_tensor_info info{};
  auto find = [&](int32_t role, size_t index) {
    return take(stepc_artifact_tensor_info(artifact, role, index, &info));
  };
  EXPECT_THAT(find(STEPC_STATE, 1), HasSubstr("no struct_size"));
  info.struct_size = sizeof info;
  EXPECT_EQ(find(STEPC_STATE, 1), "");
  EXPECT_THAT(info, FieldsAre(_, StrEq("ones"), STEPC_F32, 0, Pointee(3), 2, 60, 1));
  EXPECT_EQ(find(STEPC_INPUT, 0), "");
  EXPECT_THAT(info, FieldsAre(_, StrEq("x"), STEPC_F32, 0, Pointee(2), 1, 8, 0));
  EXPECT_EQ(find(STEPC_RESULT, 0), "");
  EXPECT_THAT(info, FieldsAre(_, StrEq("0"), STEPC_F32, 0, _, 0, 4, 0));
  EXPECT_THAT(find(STEPC_RESULT, 1), HasSubstr("no tensor 1 among the 1"));

  stepc_executor* executor = nullptr;
  ASSERT_EQ(take(stepc_executor_create(artifact, nullptr, &executor)), "");
  EXPECT_EQ(stepc_executor_state_bytes(executor, 1), 60);
  EXPECT_EQ(stepc_executor_state_bytes(executor, 2), 0);
  stepc_executor_destroy(executor);
  stepc_artifact_destroy(artifact);
}

TEST(Api, InitializesStateOnTheHost) {
  ArtifactBuilder step = summingStep(1, 2);
  step.state("ones", {3});
  step->states[1]->initializer.Set(artifact::ValuesInitializerT{.bytes = {0, 0, 0x80, 0x3f}});
  stepc_artifact* artifact = load(step);
  std::vector<float> two(2), three(3);
  auto initialize = [&](size_t index, std::vector<float>& values) {
    return take(stepc_artifact_initialize_state(artifact, index, 0, bufferOf(values)));
  };
  EXPECT_EQ(initialize(1, three), "");
  EXPECT_THAT(three, ElementsAre(1, 1, 1));
  EXPECT_EQ(initialize(1, two), "state 'ones' has 12 bytes, but was given 8");
  EXPECT_EQ(initialize(0, two), "state 'w' has no first value");
  EXPECT_EQ(initialize(2, two), "there is no state 2");
  stepc_artifact_destroy(artifact);
}

stepc_holdings holdingsOf(const stepc_context* context) {
  stepc_holdings holdings{};
  holdings.struct_size = sizeof holdings;
  EXPECT_EQ(take(stepc_context_holdings(context, &holdings)), "");
  return holdings;
}

TEST(Api, AContextHoldsOnlyWhatIsInUse) {
  stepc_context* context = nullptr;
  EXPECT_THAT(take(stepc_context_create("tpu", &context)), HasSubstr("not 'cpu', 'cuda' or"));
  ASSERT_EQ(take(stepc_context_create("cpu", &context)), "");
  EXPECT_EQ(take(stepc_context_set_stream(context, context)), "a CPU has no streams");

  void* memory = nullptr;
  char text[4] = {};
  ASSERT_EQ(take(stepc_context_allocate(context, 4, &memory)), "");
  EXPECT_EQ(take(stepc_context_upload(context, memory, "abc", 4)), "");
  EXPECT_EQ(take(stepc_context_download(context, text, memory, 4)), "");
  EXPECT_STREQ(text, "abc");
  EXPECT_THAT(holdingsOf(context), testing::FieldsAre(testing::_, 0, 0, 0, 4, 0, 0, 0));
  EXPECT_EQ(take(stepc_context_free(context, memory)), "");
  EXPECT_THAT(take(stepc_context_free(context, memory)), HasSubstr("has freed it"));

  stepc_artifact* artifact = load(summingStep(1, 2));
  stepc_executor_options options{};
  options.struct_size = sizeof options;
  options.context = context;
  stepc_executor* executor = nullptr;
  ASSERT_EQ(take(stepc_executor_create(artifact, &options, &executor)), "");
  EXPECT_THAT(holdingsOf(context), testing::FieldsAre(testing::_, 72, 0, 0, 0, 0, 0, 0));
  EXPECT_EQ(stepc_executor_input(executor, 0).data, nullptr);
  stepc_executor_destroy(executor);
  EXPECT_EQ(holdingsOf(context).arena_bytes, 0);
  stepc_artifact_destroy(artifact);
  stepc_context_destroy(context);
}

TEST(Api, RefusesBadArguments) {
  stepc_artifact* artifact = nullptr;
  stepc_executor* executor = nullptr;
  stepc_communicator* communicator = nullptr;
  EXPECT_THAT(take(stepc_artifact_load("text", 4, &artifact)), HasSubstr("not a stepc artifact"));
  EXPECT_EQ(take(stepc_executor_create(artifact, nullptr, &executor)), "`artifact` is null");
  EXPECT_EQ(take(stepc_executor_broadcast_state(executor)), "`executor` is null");
  EXPECT_THAT(take(stepc_communicator_create_host(nullptr, &communicator)), HasSubstr("lack"));

  artifact = load(ArtifactBuilder());
  stepc_executor_options options{};
  auto create = [&] { return take(stepc_executor_create(artifact, &options, &executor)); };
  EXPECT_THAT(create(), HasSubstr("no struct_size"));
  options.struct_size = sizeof options;
  options.threads = -1;
  EXPECT_THAT(create(), HasSubstr("-1 threads"));
  options.threads = 1;
  options.timeout_seconds = -2;
  EXPECT_THAT(create(), HasSubstr("timeout must be positive"));
  stepc_artifact_destroy(artifact);
}

TEST(Library, ExportsItsHeaderAndNothingElse) {
  Outcome declared =
      shell(R"(grep -oE 'stepc_[a-z_]+\(' runtime/include/stepc/runtime.h | tr -d '(' | sort)");
  Outcome exported = shell("llvm-nm -Dj --defined-only runtime/libstepc_runtime.so | sort");
  EXPECT_THAT(exported.output, HasSubstr("stepc_executor_run\n"));
  EXPECT_EQ(exported.output, declared.output);
}

TEST(Library, HoldsNoCompilerAndLinksNoOptionalLibrary) {
  std::string symbols = shell("llvm-nm -Cj runtime/libstepc_runtime.so").output;
  std::string needed = shell("llvm-readelf --needed-libs runtime/libstepc_runtime.so").output;
  ASSERT_THAT(symbols, HasSubstr("stepc::Executor::run"));
  ASSERT_THAT(needed, HasSubstr("libc.so"));
  for (const char* name :
       {"llvm::", "mlir::", "libLLVM", "libMLIR", "libdnnl", "libmpi", "libcu", "libnccl"}) {
    EXPECT_EQ((symbols + needed).find(name), std::string::npos) << name;
  }
}

}  // namespace
}  // namespace stepc::test
