// Compiled models train on the simulated device as they do in the interpreter, and do not once
// their artifacts are damaged.

#include <gmock/gmock.h>

#include <cmath>
#include <string>
#include <vector>

#include "interpreter/seeded_data.h"
#include "runtime/artifact/format.h"
#include "runtime/support/files.h"
#include "tests/cuda/harness.h"
#include "tests/properties/artifact_runner.h"
#include "tests/properties/fixture.h"
#include "tests/simulator/control.h"

namespace stepc::test {
namespace {

using testing::AssertionFailure;
using testing::AssertionResult;
using testing::AssertionSuccess;
using testing::HasSubstr;

constexpr int kSteps = 3;

/// What one rank saw.
struct History {
  std::vector<double> losses;
  StateValues state;
  std::string error;
};

struct Precision {
  std::string name;
  properties::Options options;
  /// For the loss, and for each state's change in L2 norm; both relative.
  double tolerance;
  /// Whether the interpreter runs the lowered program, which rounds where the kernels do.
  bool lowered = false;
};

const Precision kF32 = {"f32", {}, 1e-4};
const Precision kPrecisions[] = {
    kF32,
    {"bf16", {{"amp", "bf16"}}, 5e-2},
    {"f16", {{"amp", "f16"}, {"amp-init-scale", "1024"}}, 1e-2},
    // A value that rounds the other way moves by an eighth or a quarter.
    {"fp8", {{"fp8", "delayed"}, {"fp8-history", "4"}}, 5e-2},
    {"fp8_current", {{"fp8", "current"}}, 5e-2},
    // A fused kernel skips some roundings to bf16, and FP8 magnifies the difference past any use.
    {"fp8_bf16",
     {{"fp8", "delayed"}, {"fp8-history", "4"}, {"amp", "bf16"}},
     5e-2,
     /*lowered=*/true},
};

double distance(const HostTensor& a, const HostTensor& b) {
  double squares = 0;
  for (int64_t i = 0; i < a.size(); ++i) squares += std::pow(a.real(i) - b.real(i), 2);
  return std::sqrt(squares);
}

class Training : public properties::PipelineTest {
 protected:
  /// Compiles a model, and trains it in the interpreter. Only the artifact is split: by
  /// `splitting`, and into `stages` for each of the `ranks`.
  void prepare(const std::string& model, const Precision& precision, int ranks) {
    properties::Options options = precision.options;
    std::string source = readFile("tests/cuda/" + model + ".mlir").value();
    options["ranks"] = std::to_string(ranks);
    options["bucket-count"] = "4";
    options["target"] = "sm_90";
    properties::Options split = options;
    split.insert(splitting.begin(), splitting.end());
    split["stages"] = std::to_string(stages);
    split["ranks"] = std::to_string(stages * ranks);
    artifact = properties::compileArtifact(source, split);
    ASSERT_FALSE(artifact.empty());
    properties::Compilation reference;
    ASSERT_TRUE(complete(source, options, reference));
    if (precision.lowered) ASSERT_TRUE(finish(reference));

    batches_.clear();
    expected_.assign(ranks, {});
    for (int step = 0; step < kSteps; ++step) {
      std::vector<RankData>& data =
          batches_.emplace_back(seededData(*signatureOf(*reference.module), step));
      for (int rank = 0; rank < ranks && step > 0; ++rank) data[rank].state = expected_[rank].state;
      std::vector<RankOutcome> outcomes;
      ASSERT_TRUE(interpret(*reference.module, data, outcomes));
      for (auto [history, outcome] : llvm::zip(expected_, outcomes)) {
        ASSERT_EQ(outcome.fault, std::nullopt);
        history.losses.push_back(outcome.results[0].real(0));
        history.state = outcome.state;
      }
    }
  }

  std::vector<History> train(bool graphs) {
    std::vector<History> histories(stages * expected_.size());
    std::vector<int64_t> mesh = {std::ssize(expected_)};
    if (stages > 1) mesh.insert(mesh.begin(), stages);
    onRanks(mesh, [&](int rank, Rank::Options options) {
      options.graphs = graphs;
      histories[rank] = trainRank(rank, options);
    });
    return histories;
  }

  AssertionResult matches(const std::vector<History>& histories, double tolerance) const {
    for (auto [rank, got] : llvm::enumerate(histories)) {
      size_t share = rank % expected_.size();
      const History& wanted = expected_[share];
      if (!got.error.empty()) return AssertionFailure() << got.error;
      for (auto [loss, right] : llvm::zip_equal(got.losses, wanted.losses)) {
        if (std::abs(loss - right) <= tolerance * right) continue;
        return AssertionFailure() << "rank " << rank << " has loss " << loss << ", not " << right;
      }
      for (const auto& [name, right] : wanted.state) {
        double error = distance(got.state.at(name), right);
        double change = distance(batches_[0][share].state.at(name), right);
        if (error <= tolerance * change) continue;
        return AssertionFailure() << "rank " << rank << " has '" << name << "' off by " << error
                                  << " in a change of " << change;
      }
    }
    return AssertionSuccess();
  }

  void checkTraining(const std::string& model, const Precision& precision, int ranks) {
    SCOPED_TRACE(model + " in " + precision.name + " on " + std::to_string(ranks));
    ASSERT_NO_FATAL_FAILURE(prepare(model, precision, ranks));
    std::vector<History> runs[2];
    for (bool graphs : {false, true}) {
      Simulator simulator;
      Simulator::set("seed", 2 * ranks + (graphs ^ (model == "gpt")));
      runs[graphs] = train(graphs);
      ASSERT_TRUE(matches(runs[graphs], precision.tolerance)) << "graphs: " << graphs;
      EXPECT_EQ(Simulator::count("graph_launches"), graphs ? stages * ranks * (kSteps - 1) : 0);
    }
    // Neither the graph nor the order of streams, blocks and threads changes a bit.
    for (const auto& [name, state] : runs[0][0].state) {
      EXPECT_TRUE(state.toBytes() == runs[1].back().state.at(name).toBytes()) << name;
    }
  }

  /// Trains once `damage` has changed the artifact, and returns the rule that this broke, if any.
  std::string trainDamaged(const std::function<void(artifact::ArtifactT&)>& damage) {
    std::unique_ptr<artifact::ArtifactT> contents = artifact::parse(artifact).value();
    damage(*contents);
    EXPECT_NE(artifact::serialize(*contents), artifact) << "there was nothing to damage";
    artifact = artifact::serialize(*contents);
    EXPECT_TRUE(artifact::parse(artifact).ok());
    Simulator simulator;
    Simulator::expectCrash();
    EXPECT_FALSE(matches(train(/*graphs=*/true), kF32.tolerance));
    return stepc_sim_take_violation();
  }

  int stages = 1;
  properties::Options splitting;
  std::string artifact;

 private:
  History trainRank(int number, const Rank::Options& options) const {
    Rank rank;
    int shares = static_cast<int>(expected_.size()), share = number % shares;
    History history{{}, batches_[0][share].state, rank.create(artifact, options)};
    if (!history.error.empty()) return history;
    auto stateOf = [&](size_t i) -> HostTensor& {
      return history.state.at(rank.artifact().states[i]->tensor->name);
    };
    for (size_t i = 0; i < rank.states.size(); ++i) {
      Bytes whole = stateOf(i).toBytes();
      size_t held = rank.states[i].bytes;
      size_t begin = rank.artifact().states[i]->sharded ? share * held : 0;
      whole.resize(begin + held);
      rank.write(rank.states[i], {whole.begin() + begin, whole.end()});
    }
    for (const std::vector<RankData>& batch : batches_) {
      std::vector<Bytes> inputs;
      for (const HostTensor& input : batch[share].inputs) inputs.push_back(input.toBytes());
      history.error = rank.step(inputs);
      if (!history.error.empty()) return history;
      history.losses.push_back(valuesOf(rank.read(rank.results[0]))[0]);
    }
    for (size_t i = 0; i < rank.states.size(); ++i) {
      HostTensor& state = stateOf(i);
      // A rank's own copy, where it has one.
      Bytes whole = rank.gather(i);
      if (!rank.artifact().states[i]->sharded && rank.states[i].bytes > 0) {
        whole = rank.read(rank.states[i]);
      }
      state = HostTensor::fromBytes(state.shape(), state.elementType(), whole);
    }
    return history;
  }

  /// By step and rank.
  std::vector<std::vector<RankData>> batches_;
  std::vector<History> expected_;
};

/// The parameter counts through the precisions.
using Matches = Training;

TEST_P(Matches, Gpt) {
  for (int ranks : {1, 2}) checkTraining("gpt", kPrecisions[GetParam()], ranks);
}

TEST_P(Matches, MixtureOfExperts) {
  for (int ranks : {1, 2}) checkTraining("moe", kPrecisions[GetParam()], ranks);
}

INSTANTIATE_TEST_SUITE_P(Precisions, Matches, testing::Range<uint64_t>(0, std::size(kPrecisions)),
                         [](const auto& info) { return kPrecisions[info.param].name; });

class Step : public Training {};

TEST_F(Step, WithMicroBatchesMatches) {
  checkTraining("gpt", {"f32 with micro-batches", {{"accumulate", "2"}}, kF32.tolerance}, 2);
}

TEST_F(Step, InTwoStagesMatches) {
  stages = 2;
  for (const char* schedule : {"1f1b", "f-then-b"}) {
    splitting = {{"schedule", schedule}};
    checkTraining("gpt", {schedule, {{"accumulate", "3"}}, kF32.tolerance}, 1);
  }
}

TEST_F(Step, WithAShardedOptimizerMatches) {
  splitting = {{"shard-optimizer", "true"}};
  for (int ranks : {2, 3}) checkTraining("gpt", kF32, ranks);
}

TEST_F(Step, InTwoShardedStagesMatches) {
  stages = 2;
  splitting = {{"shard-optimizer", "true"}};
  checkTraining("gpt", {"f32 with micro-batches", {{"accumulate", "2"}}, kF32.tolerance}, 2);
}

TEST_F(Step, WithAnIndexOutOfRangeChangesNoState) {
  ASSERT_NO_FATAL_FAILURE(prepare("gpt", kF32, 2));
  Simulator simulator;
  onRanks({2}, [&](int number, const Rank::Options& options) {
    Rank rank;
    ASSERT_NO_ERROR(rank.create(artifact, options));
    ASSERT_NO_ERROR(rank.step({}));
    std::vector<Bytes> before;
    for (const stepc_buffer& state : rank.states) before.push_back(rank.read(state));
    std::vector<int64_t> ids(32, number == 1 ? 1000 : 1);
    EXPECT_THAT(rank.step({bytesOf(ids)}), testing::ContainsRegex("^step.mlir:.*1000"));
    for (auto [state, old] : llvm::zip(rank.states, before)) EXPECT_TRUE(rank.read(state) == old);
  });
}

TEST_F(Step, WithADroppedEventWaitFails) {
  ASSERT_NO_FATAL_FAILURE(prepare("gpt", kF32, 2));
  // Validation wants every wait to be somewhere.
  auto waitOnlyAtTheEnd = [](artifact::ArtifactT& step) {
    std::ranges::stable_partition(step.programs.back()->commands,
                                  [](const auto& command) { return !command->action.AsWait(); });
  };
  EXPECT_THAT(trainDamaged(waitOnlyAtTheEnd), HasSubstr("order"));
}

TEST_F(Step, WithASwappedTransposeFails) {
  ASSERT_NO_FATAL_FAILURE(prepare("gpt", kF32, 1));
  // The last is a weight's gradient, which the first loss does not show.
  auto transposeTheLastSquare = [](artifact::ArtifactT& step) {
    for (const auto& command : llvm::reverse(step.programs.back()->commands)) {
      artifact::MatmulT* matmul = command->action.AsMatmul();
      if (!matmul || matmul->k != matmul->n) continue;
      return std::swap(matmul->rhs->strides.end()[-2], matmul->rhs->strides.back());
    }
  };
  EXPECT_EQ(trainDamaged(transposeTheLastSquare), "");
}

TEST_F(Step, WithAMissingBarrierFails) {
  ASSERT_NO_FATAL_FAILURE(prepare("gpt", kF32, 1));
  auto dropABarrier = [](artifact::ArtifactT& step) {
    std::string ptx(step.code.begin(), step.code.end());
    size_t barrier = ptx.find("bar.sync", ptx.find("st.shared"));
    if (barrier != std::string::npos) ptx.insert(barrier, "// ");
    step.code.assign(ptx.begin(), ptx.end());
  };
  EXPECT_THAT(trainDamaged(dropABarrier), HasSubstr("shared"));
}

}  // namespace
}  // namespace stepc::test
