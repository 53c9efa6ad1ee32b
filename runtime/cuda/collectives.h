// A step's collectives and messages on a GPU: their stream and their order.

#ifndef STEPC_RUNTIME_CUDA_COLLECTIVES_H_
#define STEPC_RUNTIME_CUDA_COLLECTIVES_H_

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <vector>

#include "absl/status/status.h"
#include "runtime/artifact/communication.h"
#include "runtime/artifact/rehearsal.h"
#include "runtime/collectives/collective.h"
#include "runtime/cuda/builtins.h"
#include "runtime/cuda/cuda_context.h"
#include "runtime/cuda/failure.h"
#include "runtime/cuda/nccl_session.h"
#include "runtime/cuda/watchdog.h"

namespace stepc::cuda {

/// A NCCL operation holds up its stream until its partners arrive, and the first between two ranks
/// holds up the host too. Nor does CUDA promise that two streams, or two branches of a graph, make
/// progress side by side. So a receive cannot simply be left waiting on a stream of its own. All
/// operations share one stream instead, in the order that artifact::rehearse finds for all ranks,
/// and one that the program starts early is held back until its turn.
///
/// If no ranks communicate, this holds nothing and loads nothing.
class Collectives {
 public:
  /// Any `failure` aborts NCCL.
  Collectives(CudaContext& context, const StepRequest& request, Failure& failure);

  bool any() const { return !axes_.empty(); }

  absl::Status setUp(Builtins& builtins);
  /// Collective. `releaseGraphs` is called, on another thread, before the communicators end.
  absl::Status connect(std::function<void()> releaseGraphs);

  void beginStep() { started_ = issued_ = 0; }
  /// Starts the next of communicationsOf(stage), after the work so far on `compute`.
  absl::Status startNext(Resolver resolve, CUstream compute);
  absl::Status wait(int64_t completion, CUstream compute);

  /// Ends the communicators. Unless there was a failure, the work has finished.
  void close();
  /// Whether the stream has no work left.
  bool isIdle() const;

 private:
  struct Completion {
    /// They stay null if it is never used between ranks.
    Owned<CUevent> ready, done;
    bool pending = false;
    Collective collective;
    std::vector<Part> parts;
  };

  absl::Status planOrder();
  /// What needs no other rank: the padding of pieces, and all of a collective on one rank.
  absl::Status doLocalWork(const Collective& collective, int axis, CUstream compute) const;
  absl::Status issue(size_t index);
  absl::Status inspect(uint64_t finished, Seconds time);

  CudaContext& context_;
  const StepRequest request_;
  Failure& failure_;
  const std::vector<artifact::Communication> communications_;
  /// Those along which any stage communicates, since all ranks make communicators together.
  std::set<int> axes_;
  /// Of those that involve other ranks.
  artifact::CommunicationOrder order_;
  /// How far this step has come in `communications_`, and in `order_`.
  size_t started_ = 0, issued_ = 0;

  std::optional<NcclSession> session_;
  Holding communicators_;
  Owned<CUstream> stream_;
  std::map<int64_t, Completion> completions_;
  Watchdog watchdog_;
};

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_COLLECTIVES_H_
