// An attention command, whose heads of keys and values the threads share out.

#ifndef STEPC_RUNTIME_CPU_ATTENTION_COMMAND_H_
#define STEPC_RUNTIME_CPU_ATTENTION_COMMAND_H_

#include <cstddef>
#include <cstdint>

#include "absl/status/status.h"
#include "runtime/cpu/attention/heads.h"
#include "runtime/cpu/commands.h"

namespace stepc::cpu::attention {

class AttentionCommand final : public Command {
 public:
  /// `action` is valid, and it and the pool outlive the command. Vectors have `lanes` floats.
  AttentionCommand(const artifact::AttentionT& action, int lanes, ThreadPool& pool);

  size_t scratchBytes() const { return pool_.size() * scratchFloats_ * sizeof(float); }
  absl::Status run(Frame& frame) override;

 private:
  /// Items number the heads of keys, in row-major order over the batch.
  Heads headsOf(int64_t item, const Frame& frame) const;

  const artifact::AttentionT& action_;
  ThreadPool& pool_;
  Sizes sizes_;
  void (*attend_)(const Heads&, float*);
  int64_t scratchFloats_;
  int64_t items_;
  int parts_;
};

}  // namespace stepc::cpu::attention

#endif  // STEPC_RUNTIME_CPU_ATTENTION_COMMAND_H_
