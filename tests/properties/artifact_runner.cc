#include "tests/properties/artifact_runner.h"

#include <gtest/gtest.h>

#include <optional>
#include <thread>
#include <utility>

#include "compiler/include/stepc/compiler.h"
#include "dialects/train/collective_ops.h"
#include "interpreter/comparison.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/Support/JSON.h"
#include "runtime/include/stepc/runtime.h"
#include "tests/properties/thread_collectives.h"

namespace stepc::properties {
namespace {

using Error = std::optional<std::string>;

Error take(stepc_error* error) {
  if (!error) return std::nullopt;
  std::string message = stepc_error_message(error);
  stepc_error_destroy(error);
  return message;
}

/// The caller's memory for some tensors.
class Buffers {
 public:
  void add(const HostTensor& tensor) {
    tensors_.push_back(&tensor);
    bytes_.push_back(tensor.toBytes());
    buffers_.push_back({bytes_.back().data(), bytes_.back().size()});
  }

  void addNothing() {
    tensors_.push_back(nullptr);
    bytes_.emplace_back();
    buffers_.push_back({nullptr, 0});
  }

  void poison() {
    for (std::vector<char>& bytes : bytes_) llvm::fill(bytes, '\xff');
  }

  const stepc_buffer* data() const { return buffers_.data(); }
  size_t size() const { return buffers_.size(); }

  HostTensor operator[](size_t index) const {
    return HostTensor::fromBytes(tensors_[index]->shape(), tensors_[index]->elementType(),
                                 bytes_[index]);
  }

 private:
  std::vector<const HostTensor*> tensors_;
  std::vector<std::vector<char>> bytes_;
  std::vector<stepc_buffer> buffers_;
};

/// How an artifact spreads its states over the ranks, whose first axis is the stage, if it has one.
class Spread {
 public:
  explicit Spread(const llvm::json::Object& description)
      : states_(*description.getArray("states")), stages_(*description.getInteger("stages")) {
    for (const llvm::json::Value& entry : *description.getArray("mesh")) {
      const llvm::json::Object& axis = *entry.getAsObject();
      mesh_.push_back(*axis.getInteger("size"));
      dataStride_ *= mesh_.back();
      if (axis.getString("name") != "data") continue;
      dataRanks_ = mesh_.back();
      dataStride_ = 1;
    }
  }

  const std::vector<int64_t>& mesh() const { return mesh_; }
  int64_t pipelines() const { return elementCount(mesh_) / stages_; }

  /// Each state's name and what the rank holds of it, if anything, in the artifact's order.
  std::vector<std::pair<std::string, std::optional<HostTensor>>> heldBy(
      int64_t rank, const StateValues& wholes) const {
    std::vector<std::pair<std::string, std::optional<HostTensor>>> held;
    for (const llvm::json::Value& entry : states_) {
      const llvm::json::Object& state = *entry.getAsObject();
      auto& [name, tensor] = held.emplace_back(*state.getString("name"), std::nullopt);
      if (!llvm::is_contained(*state.getArray("stages"), llvm::json::Value(rank / pipelines()))) {
        continue;
      }
      const HostTensor& whole = wholes.at(name);
      tensor =
          *state.getBoolean("sharded") ? train::pieceOf(whole, dataIndex(rank), dataRanks_) : whole;
    }
    return held;
  }

  /// The outcome of a rank, with the pieces of its group joined.
  RankOutcome joined(int64_t rank, llvm::ArrayRef<RankOutcome> ranks,
                     const StateValues& wholes) const {
    RankOutcome outcome = ranks[rank];
    for (const llvm::json::Value& entry : states_) {
      std::string name(*entry.getAsObject()->getString("name"));
      if (!*entry.getAsObject()->getBoolean("sharded") || !outcome.state.contains(name)) continue;
      std::vector<HostTensor> pieces;
      for (int64_t index : llvm::seq(dataRanks_)) {
        pieces.push_back(ranks[rank + (index - dataIndex(rank)) * dataStride_].state.at(name));
      }
      outcome.state[name] = train::joinPieces(pieces, wholes.at(name).shape());
    }
    return outcome;
  }

 private:
  int64_t dataIndex(int64_t rank) const { return rank / dataStride_ % dataRanks_; }

  const llvm::json::Array& states_;
  int64_t stages_;
  std::vector<int64_t> mesh_;
  int64_t dataRanks_ = 1;
  int64_t dataStride_ = 1;
};

struct Job {
  const stepc_artifact* artifact;
  const Spread& spread;
  const RankOutcome& model;
  int threads;
};

Error runStep(const Job& job, const stepc_host_collectives& collectives, const Buffers& states,
              const Buffers& inputs, const Buffers& results) {
  stepc_communicator* communicator = nullptr;
  if (Error error = take(stepc_communicator_create_host(&collectives, &communicator))) return error;
  auto destroyCommunicator =
      llvm::make_scope_exit([&] { stepc_communicator_destroy(communicator); });
  stepc_executor_options options{sizeof(options), communicator,        job.threads,
                                 /*seconds=*/60,  /*context=*/nullptr, /*disable_graphs=*/0};
  stepc_executor* executor = nullptr;
  if (Error error = take(stepc_executor_create(job.artifact, &options, &executor))) return error;
  auto destroyExecutor = llvm::make_scope_exit([&] { stepc_executor_destroy(executor); });
  if (Error error = take(stepc_executor_bind_state(executor, states.data(), states.size()))) {
    return error;
  }
  return take(
      stepc_executor_run(executor, inputs.data(), inputs.size(), results.data(), results.size()));
}

RankOutcome runRank(const Job& job, const stepc_host_collectives& collectives,
                    const RankData& data) {
  Buffers states;
  Buffers inputs;
  Buffers results;
  auto held = job.spread.heldBy(collectives.rank, data.state);
  for (const auto& [name, tensor] : held) tensor ? states.add(*tensor) : states.addNothing();
  for (const HostTensor& input : data.inputs) inputs.add(input);
  for (const HostTensor& result : job.model.results) results.add(result);
  results.poison();

  RankOutcome outcome{{}, {}, runStep(job, collectives, states, inputs, results)};
  for (size_t index = 0; index < results.size(); ++index) outcome.results.push_back(results[index]);
  for (auto [index, state] : llvm::enumerate(held)) {
    if (state.second) outcome.state[state.first] = states[index];
  }
  for (auto [index, input] : llvm::enumerate(data.inputs)) {
    EXPECT_TRUE(inputs[index].toBytes() == input.toBytes()) << "input " << index << " was written";
  }
  return outcome;
}

std::vector<RankOutcome> gather(const Spread& spread, llvm::ArrayRef<RankData> data,
                                llvm::ArrayRef<RankOutcome> ranks) {
  std::vector<RankOutcome> pipelines;
  for (int64_t rank : llvm::seq(std::ssize(ranks))) {
    size_t pipeline = rank % data.size();
    RankOutcome stage = spread.joined(rank, ranks, data[pipeline].state);
    if (pipeline == pipelines.size()) pipelines.push_back(stage);
    pipelines[pipeline].state.merge(stage.state);
    EXPECT_EQ(findDifferentBits(stage, pipelines[pipeline]), std::nullopt) << "on rank " << rank;
  }
  for (auto [pipeline, given] : llvm::zip(pipelines, data)) {
    pipeline.state.insert(given.state.begin(), given.state.end());
  }
  return pipelines;
}

}  // namespace

std::string compileArtifact(const std::string& source, const Options& options) {
  auto failOnError = [](void*, int32_t severity, const char* message) {
    EXPECT_NE(severity, STEPC_ERROR) << message;
  };
  stepc_compiler* compiler = stepc_compiler_create(failOnError, nullptr);
  for (const auto& [name, value] : options) {
    stepc_compiler_set_option(compiler, name.c_str(), value.c_str());
  }
  std::string bytes;
  stepc_output* output = nullptr;
  if (stepc_compiler_compile(compiler, source.data(), source.size(), "step.mlir", &output) == 0) {
    bytes.assign(static_cast<const char*>(stepc_output_data(output)), stepc_output_size(output));
    stepc_output_destroy(output);
  }
  stepc_compiler_destroy(compiler);
  return bytes;
}

std::vector<RankOutcome> runArtifact(const std::string& bytes, llvm::ArrayRef<RankData> data,
                                     const RankOutcome& model, int threads) {
  stepc_artifact* artifact = nullptr;
  if (Error error = take(stepc_artifact_load(bytes.data(), bytes.size(), &artifact))) {
    ADD_FAILURE() << *error;
    return {};
  }
  llvm::json::Value description =
      llvm::cantFail(llvm::json::parse(stepc_artifact_describe(artifact)));
  Spread spread(*description.getAsObject());
  Job job{artifact, spread, model, threads};

  ThreadCollectives collectives(spread.mesh());
  std::vector<RankOutcome> outcomes(elementCount(spread.mesh()));
  std::vector<std::thread> ranks;
  ranks.reserve(outcomes.size());
  for (int32_t rank = 0; rank < std::ssize(outcomes); ++rank) {
    ranks.emplace_back([&, rank] {
      outcomes[rank] = runRank(job, collectives.forRank(rank), data[rank % data.size()]);
    });
  }
  for (std::thread& rank : ranks) rank.join();
  stepc_artifact_destroy(artifact);
  return gather(spread, data, outcomes);
}

}  // namespace stepc::properties
