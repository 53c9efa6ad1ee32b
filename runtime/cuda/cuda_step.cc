#include "runtime/cuda/cuda_step.h"

#include <cstdint>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "runtime/cuda/backend.h"
#include "runtime/cuda/builtins.h"
#include "runtime/cuda/collectives.h"
#include "runtime/cuda/commands.h"
#include "runtime/cuda/failure.h"
#include "runtime/cuda/fault_log.h"
#include "runtime/cuda/graph.h"
#include "runtime/cuda/polling.h"
#include "runtime/cuda/step_memory.h"
#include "runtime/cuda/transfers.h"
#include "runtime/support/environment.h"

namespace stepc::cuda {
namespace {

absl::Status checkArchitecture(std::string_view target, const Gpu& gpu) {
  if (architectureOf(target) <= gpu.architecture()) return absl::OkStatus();
  return failedPrecondition("the step was compiled for ", target, ", but ", gpu.name(), " is sm_",
                            gpu.architecture(), "; compile it for that or an earlier target");
}

absl::StatusOr<bool> graphsAllowed() {
  std::string_view setting = environmentVariable("STEPC_CUDA_GRAPHS");
  if (setting.empty() || setting == "0" || setting == "1") return setting != "0";
  return invalidArgument("STEPC_CUDA_GRAPHS is '", setting, "', not 0 or 1");
}

class CudaStep final : public DeviceStep {
 public:
  CudaStep(CudaContext& context, const StepRequest& request, bool graphs)
      : context_(context),
        gpu_(context.gpu()),
        rank_(request.rank()),
        graphs_(graphs),
        builtins_(gpu_),
        memory_(context, request.stage),
        transfers_(request.artifact, gpu_, memory_),
        faults_(request.stage),
        collectives_(context, request, failure_),
        commands_(context, request, memory_, collectives_, faults_),
        graph_(gpu_) {}

  ~CudaStep() override {
    Gpu::Current current(gpu_);
    bool finished = steps_ == 0 || awaitWork().ok();
    collectives_.close();
    auto isIdle = [&] { return context_.isIdle() && collectives_.isIdle(); };
    if (!finished && !pollUntil(isIdle, kGrace)) gpu_.abandon();
  }

  absl::Status setUp() {
    absl::Status status = commands_.setUp(builtins_);
    if (status.ok()) status = faults_.setUp(context_, builtins_);
    if (status.ok()) status = collectives_.setUp(builtins_);
    if (status.ok()) status = memory_.allocate(rank_);
    return withPlan(status);
  }

  absl::Status connect() override {
    Gpu::Current current(gpu_);
    return collectives_.connect([this] { graph_.release(); });
  }

  absl::Status bindStates(std::span<const Buffer> states) override {
    Gpu::Current current(gpu_);
    return transfers_.bindStates(states);
  }

  bool isOnHost(size_t state) const override { return transfers_.isOnHost(state); }

  absl::Status prepare(const StepBuffers& buffers) override {
    Gpu::Current current(gpu_);
    STEPC_RETURN_IF_ERROR(failure_.status());
    STEPC_RETURN_IF_ERROR(context_.refuseCapture(context_.stream()));
    STEPC_RETURN_IF_ERROR(transfers_.check(buffers));
    absl::StatusOr<bool> moved = memory_.bind(transfers_.states());
    if (moved.value_or(true)) captured_ = false;
    return withPlan(moved.status());
  }

  absl::Status run(const StepBuffers& buffers) override {
    Gpu::Current current(gpu_);
    absl::Status status = enqueue(buffers);
    status.Update(context_.markWork());
    // Now, while the GPU works on the first step, so that the second is like all the rest.
    if (status.ok() && graphs_) status = capture();
    return failure_.note(withPlan(status));
  }

  absl::Status runRecording(const StepBuffers& buffers, Recorder& recorder) override {
    Gpu::Current current(gpu_);
    STEPC_RETURN_IF_ERROR(awaitWork());
    Stopwatch stopwatch(gpu_, recorder);
    absl::Status status = enqueue(buffers, &stopwatch);
    status.Update(context_.markWork());
    STEPC_RETURN_IF_ERROR(failure_.note(withPlan(status)));
    STEPC_RETURN_IF_ERROR(awaitWork());
    return stopwatch.report();
  }

  absl::Status synchronize() override {
    Gpu::Current current(gpu_);
    STEPC_RETURN_IF_ERROR(awaitWork());
    return faults_.take(steps_);
  }

  absl::Status poll() override {
    STEPC_RETURN_IF_ERROR(failure_.status());
    return faults_.take(steps_);
  }

  StepBuffers ownBuffers() const override { return {{}, memory_.inputs(), memory_.results()}; }

 private:
  absl::Status enqueue(const StepBuffers& buffers, Stopwatch* stopwatch = nullptr) {
    CUstream stream = context_.stream();
    // The first step is not captured, since the libraries then connect and load their kernels.
    bool replay = steps_++ > 0 && graphs_ && !stopwatch;
    if (replay) STEPC_RETURN_IF_ERROR(capture());
    STEPC_RETURN_IF_ERROR(transfers_.sendInputs(buffers.inputs, stream));
    if (stopwatch) STEPC_RETURN_IF_ERROR(stopwatch->start(stream));
    STEPC_RETURN_IF_ERROR(replay ? graph_.launch(stream) : commands_.issue(stream, stopwatch));
    return transfers_.fetchResults(buffers.results, stream);
  }

  absl::Status capture() {
    if (captured_) return absl::OkStatus();
    absl::Status status = graph_.capture([&](CUstream stream) { return commands_.issue(stream); });
    captured_ = status.ok();
    return withContext(status,
                       "cannot capture the step's graph (STEPC_CUDA_GRAPHS=0 does without)");
  }

  /// Returns early if a collective fails, since the work may then never finish.
  absl::Status awaitWork() {
    if (collectives_.any()) {
      pollUntil([&] { return context_.isIdle() || !failure_.status().ok(); });
    }
    STEPC_RETURN_IF_ERROR(failure_.status());
    return failure_.note(context_.finish());
  }

  absl::Status withPlan(const absl::Status& status) const {
    if (!absl::IsResourceExhausted(status)) return status;
    return {status.code(), absl::StrCat(status.message(), ". ", memory_.describePlan(),
                                        "; a smaller batch or more micro-batches need less")};
  }

  CudaContext& context_;
  Gpu& gpu_;
  const int rank_;
  const bool graphs_;
  Builtins builtins_;
  StepMemory memory_;
  Transfers transfers_;
  FaultLog faults_;
  Failure failure_;
  Collectives collectives_;
  Commands commands_;
  Graph graph_;
  /// Whether the graph has the addresses that are bound now.
  bool captured_ = false;
  uint64_t steps_ = 0;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DeviceStep>> createStep(CudaContext& context,
                                                       const StepRequest& request) {
  STEPC_RETURN_IF_ERROR(checkArchitecture(request.artifact.target->name, context.gpu()));
  STEPC_ASSIGN_OR_RETURN(bool allowed, graphsAllowed());
  Gpu::Current current(context.gpu());
  auto step = std::make_unique<CudaStep>(context, request, request.graphs && allowed);
  STEPC_RETURN_IF_ERROR(step->setUp());
  return step;
}

}  // namespace stepc::cuda
