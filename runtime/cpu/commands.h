// The artifact's commands, made ready to run on the CPU.

#ifndef STEPC_RUNTIME_CPU_COMMANDS_H_
#define STEPC_RUNTIME_CPU_COMMANDS_H_

#include <array>
#include <cstddef>
#include <memory>
#include <span>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/artifact/actions.h"
#include "runtime/artifact/artifact_generated.h"
#include "runtime/artifact/communication.h"
#include "runtime/cpu/kernel_library.h"
#include "runtime/cpu/next_update.h"
#include "runtime/cpu/thread_pool.h"
#include "runtime/device/device_step.h"

namespace stepc::cpu {

/// What the commands of a running step share.
struct Frame {
  /// By artifact::Space.
  std::array<std::span<const Buffer>, static_cast<size_t>(artifact::Space::MAX) + 1> spaces;
  artifact::Task task;
  /// Working memory, which holds nothing from one command to the next.
  std::byte* scratch = nullptr;
  /// The first fault. It does not stop the step, which the other ranks are still running.
  absl::Status fault;

  std::byte* resolve(const artifact::Address& address) const {
    const Buffer& buffer = spaces[static_cast<size_t>(address.space())][address.index()];
    return static_cast<std::byte*>(buffer.data) + artifact::offsetIn(task, address);
  }
  std::byte* resolve(const std::unique_ptr<artifact::Address>& optional) const {
    return optional ? resolve(*optional) : nullptr;
  }
};

class Command {
 public:
  virtual ~Command() = default;
  virtual absl::Status run(Frame& frame) = 0;
};

/// Everything that it is given outlives the commands that it builds.
class CommandBuilder {
 public:
  CommandBuilder(const StepContext& context, const KernelLibrary& kernels, ThreadPool& pool)
      : context_(context), kernels_(kernels), pool_(pool) {}

  using Result = absl::StatusOr<std::unique_ptr<Command>>;
  /// Builds the first of `rest`, which run in order.
  Result build(Commands rest);

  /// How much of Frame::scratch the commands built so far need.
  size_t scratchBytes() const { return scratchBytes_; }

 private:
  Result build(const artifact::LaunchT& launch);
  Result build(const artifact::MatmulT& matmul);
  Result build(const artifact::AttentionT& action);
  Result build(const artifact::CopyT& copy);
  Result build(const artifact::ZeroT& zero);
  Result build(const artifact::ShardT& shard);
  Result build(const artifact::Communicating auto&) { return buildCommunication(); }
  Result buildCommunication();
  Result build(const artifact::WaitT& wait);
  Result build(const artifact::ReportFaultT& report);

  StepContext context_;
  const KernelLibrary& kernels_;
  ThreadPool& pool_;
  /// The commands after the one that is being built.
  Commands following_;
  size_t scratchBytes_ = 0;
};

}  // namespace stepc::cpu

#endif  // STEPC_RUNTIME_CPU_COMMANDS_H_
