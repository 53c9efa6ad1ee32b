// `stepc calibrate`.

#include <algorithm>
#include <chrono>
#include <vector>

#include "compiler/compiler.h"
#include "compiler/report/prediction.h"
#include "llvm/Support/FormatVariadic.h"
#include "runtime/artifact/format.h"
#include "runtime/artifact/tensors.h"
#include "runtime/collectives/calibration.h"
#include "runtime/collectives/mpi_communicator.h"
#include "runtime/executor/executor.h"
#include "runtime/support/files.h"
#include "runtime/support/status.h"
#include "tools/cli/commands.h"

namespace stepc::cli {
namespace {

// One step that is limited by arithmetic, and one that is limited by memory.
constexpr llvm::StringLiteral kProducts = R"(
  !x = tensor<1024x512xf32>
  !w = tensor<1024x512xf32>
  !y = tensor<1024x1024xf32>
  train.state parameter @x : !x
  train.state parameter @w : !w
  train.step @products() {
    %x = train.read @x : !x
    %w = train.read @w : !w
    %y = train.linear %x, %w : (!x, !w) -> !y
    %a = train.relu %y : !y
    %loss = train.reduce_mean %a [0, 1] : (!y) -> tensor<f32>
    %dx, %dw = train.grad %loss wrt %x, %w : tensor<f32>, !x, !w
    train.return %dx, %dw : !x, !w
  })";

constexpr llvm::StringLiteral kStreams = R"(
  !t = tensor<16777216xf32>
  train.state parameter @a : !t
  train.state parameter @b : !t
  train.step @streams() {
    %a = train.read @a : !t
    %b = train.read @b : !t
    %sum = train.add %a, %b : !t
    train.commit @a = %sum : !t
    train.return
  })";

constexpr int kRuns = 9;

struct Measurement {
  Work work;
  double seconds;
};

absl::Status toStatus(llvm::Error error) { return absl::InternalError(toString(std::move(error))); }

absl::StatusOr<Work> workOf(const artifact::ArtifactT& artifact) {
  llvm::Expected<llvm::json::Value> report = llvm::json::parse(artifact.report);
  if (!report) return toStatus(report.takeError());
  llvm::Expected<Timeline> timeline = timelineFromJson((*report->getAsObject())["timeline"]);
  if (!timeline) return toStatus(timeline.takeError());
  return timeline->total;
}

/// Every rank runs the step at once, as in training, since they may share cores and memory.
absl::StatusOr<Measurement> measureStep(llvm::StringRef text, Communicator& communicator,
                                        Seconds timeout) {
  llvm::FailureOr<CompiledStep> compiled = compile({text, "<calibration>"}, {}, printDiagnostic);
  if (failed(compiled)) return absl::InternalError("a calibration step does not compile");
  STEPC_ASSIGN_OR_RETURN(std::shared_ptr<const artifact::ArtifactT> artifact,
                         artifact::parse(compiled->artifact));
  STEPC_ASSIGN_OR_RETURN(std::unique_ptr<Executor> executor, Executor::create(artifact, {}));

  std::vector<std::vector<float>> memory;
  auto allocate = [&](const artifact::TensorT& tensor) {
    std::vector<float>& values = memory.emplace_back(artifact::elementCount(tensor), 1.0F);
    return Buffer{values.data(), values.size() * sizeof(float)};
  };
  std::vector<Buffer> states;
  std::vector<Buffer> results;
  for (const auto& state : artifact->states) states.push_back(allocate(*state->tensor));
  for (const auto& result : artifact->results) results.push_back(allocate(*result));
  STEPC_RETURN_IF_ERROR(executor->bindState(states));

  std::vector<int64_t> nanoseconds = {0};
  STEPC_RETURN_IF_ERROR(communicator.maximum(nanoseconds, timeout).status());
  nanoseconds.resize(kRuns);
  for (int64_t& duration : nanoseconds) {
    auto start = std::chrono::steady_clock::now();
    STEPC_RETURN_IF_ERROR(executor->run({}, results));
    duration = std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count();
  }
  STEPC_ASSIGN_OR_RETURN(nanoseconds, communicator.maximum(nanoseconds, timeout));
  std::ranges::sort(nanoseconds);
  STEPC_ASSIGN_OR_RETURN(Work work, workOf(*artifact));
  return Measurement{work, static_cast<double>(nanoseconds[kRuns / 2]) / 1e9};
}

absl::StatusOr<LinkProfile> measureProfile(Communicator& communicator) {
  STEPC_ASSIGN_OR_RETURN(Seconds timeout, collectiveTimeout());
  STEPC_ASSIGN_OR_RETURN(std::vector<LinkSample> samples, measureLink(communicator));
  STEPC_ASSIGN_OR_RETURN(Measurement streams, measureStep(kStreams, communicator, timeout));
  STEPC_ASSIGN_OR_RETURN(Measurement products, measureStep(kProducts, communicator, timeout));
  LinkProfile profile{.name = "calibrated", .ranks = communicator.worldSize(), .samples = {}};
  for (const LinkSample& sample : samples)
    profile.samples.push_back({sample.bytes, sample.seconds});
  // Each rate is corrected for the other's share of its step, within what is plausible.
  auto rate = [](double amount, double seconds, double otherSeconds) {
    return amount / std::max(seconds - otherSeconds, seconds / 2);
  };
  profile.bytesPerSecond = rate(streams.work.bytes, streams.seconds,
                                streams.work.flops * products.seconds / products.work.flops);
  profile.flopsPerSecond =
      rate(products.work.flops, products.seconds, products.work.bytes / profile.bytesPerSecond);
  return profile;
}

absl::Status writeProfile(const std::string& output) {
  STEPC_ASSIGN_OR_RETURN(std::unique_ptr<Communicator> communicator, createMpiCommunicator());
  if (communicator->worldSize() < 2) {
    return absl::InvalidArgumentError("a link needs two ranks: run `mpiexec -n 2 stepc calibrate`");
  }
  STEPC_ASSIGN_OR_RETURN(LinkProfile profile, measureProfile(*communicator));
  if (communicator->rank() != 0) return absl::OkStatus();
  STEPC_RETURN_IF_ERROR(writeFileAtomically(output, profile.toJson() + "\n"));
  const LinkProfile::Sample& largest = profile.samples.back();
  llvm::errs() << llvm::formatv(
      "wrote {0}: {1} ranks, {2:F0} us and {3:F2} GB/s an allreduce, {4:F0} GFLOP/s a rank\n",
      output, profile.ranks, profile.samples.front().seconds * 1e6,
      static_cast<double>(largest.bytes) / largest.seconds / 1e9, profile.flopsPerSecond / 1e9);
  return absl::OkStatus();
}

}  // namespace

llvm::LogicalResult calibrate(const std::string& output) {
  absl::Status status = writeProfile(output);
  return status.ok() ? llvm::success() : fail(status.message());
}

}  // namespace stepc::cli
