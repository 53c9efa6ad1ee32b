#include "runtime/cpu/cpu_step.h"

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "runtime/cpu/commands.h"
#include "runtime/cpu/kernel_library.h"
#include "runtime/cpu/machine.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/support/memory.h"
#include "runtime/support/status.h"

namespace stepc::cpu {
namespace {

using artifact::Space;

class CpuStep final : public DeviceStep {
 public:
  explicit CpuStep(const StepContext& context)
      : context_(context), position_(meshPosition(context.artifact, context.rank)) {
    for (int64_t& index : position_) axisIndices_.push_back({&index, sizeof index});
  }

  ~CpuStep() override {
    if (context_.collectives.anyInFlight()) arena_.abandon();
  }

  absl::Status setUp() {
    const artifact::ArtifactT& artifact = context_.artifact;
    // Before loading the code, which might otherwise run an instruction that is missing.
    STEPC_RETURN_IF_ERROR(checkFeatures(artifact.target->features));
    STEPC_ASSIGN_OR_RETURN(kernels_, KernelLibrary::load(artifact.code));
    STEPC_ASSIGN_OR_RETURN(arena_, Memory::allocate(context_.stage.arenaBytes()));
    STEPC_ASSIGN_OR_RETURN(constants_, Memory::allocate(artifact.constants.size()));
    std::ranges::copy(std::as_bytes(std::span(artifact.constants)), constants_.data());
    pool_ = ThreadPool::shared(context_.threads > 0 ? context_.threads : defaultThreadCount());
    return buildPrograms();
  }

  absl::Status run(const StepBuffers& buffers) override { return runSchedule(buffers, nullptr); }

  absl::Status runRecording(const StepBuffers& buffers, Recorder& recorder) override {
    recorder.stepBegan(recorder.now());
    return runSchedule(buffers, &recorder);
  }

  size_t workspaceBytes() const override { return scratch_.size(); }

 private:
  absl::Status runSchedule(const StepBuffers& buffers, Recorder* recorder) {
    const Buffer arena{arena_.data(), arena_.size()};
    const Buffer constants{constants_.data(), constants_.size()};
    Frame frame;
    frame.scratch = scratch_.data();
    auto space = [&](Space name) -> auto& { return frame.spaces[static_cast<size_t>(name)]; };
    space(Space::Arena) = {&arena, 1};
    space(Space::State) = buffers.states;
    space(Space::Input) = buffers.inputs;
    space(Space::Result) = buffers.results;
    space(Space::Constants) = {&constants, 1};
    space(Space::AxisIndex) = axisIndices_;

    for (const artifact::Task& task : context_.stage.tasks()) {
      frame.task = task;
      const auto& commands = programs_[task.program()];
      for (size_t i = 0; i < commands.size(); ++i) {
        STEPC_RETURN_IF_ERROR(commands[i]->run(frame));
        if (!recorder) continue;
        recorder->commandEnded(*context_.artifact.programs[task.program()]->commands[i], task,
                               recorder->now());
      }
    }
    return frame.fault;
  }

  absl::Status buildPrograms() {
    const artifact::ArtifactT& artifact = context_.artifact;
    CommandBuilder builder(context_, kernels_, *pool_);
    programs_.resize(artifact.programs.size());
    for (const artifact::Task& task : context_.stage.tasks()) {
      auto& program = programs_[task.program()];
      if (!program.empty()) continue;
      for (Commands rest = artifact.programs[task.program()]->commands; !rest.empty();
           rest = rest.subspan(1)) {
        STEPC_ASSIGN_OR_RETURN(program.emplace_back(), builder.build(rest));
      }
    }
    STEPC_ASSIGN_OR_RETURN(scratch_, Memory::allocate(builder.scratchBytes()));
    return absl::OkStatus();
  }

  StepContext context_;
  std::vector<int64_t> position_;
  std::vector<Buffer> axisIndices_;
  KernelLibrary kernels_;
  Memory arena_;
  Memory constants_;
  Memory scratch_;
  std::shared_ptr<ThreadPool> pool_;
  /// Those that this stage does not run stay empty.
  std::vector<std::vector<std::unique_ptr<Command>>> programs_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<DeviceStep>> createStep(const StepContext& context) {
  auto step = std::make_unique<CpuStep>(context);
  STEPC_RETURN_IF_ERROR(step->setUp());
  return step;
}

}  // namespace stepc::cpu
