// One GPU, through its primary context, and what can be made on it.

#ifndef STEPC_RUNTIME_CUDA_GPU_H_
#define STEPC_RUNTIME_CUDA_GPU_H_

#include <atomic>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/cuda/driver.h"

namespace stepc::cuda {

/// Its functions need its context to be current. What they make keeps it alive, and may be
/// destroyed on any thread.
class Gpu : public std::enable_shared_from_this<Gpu> {
 public:
  /// Makes the context current on this thread, and then gives the thread its own back. If that
  /// fails, the calls in its scope fail too, and report it.
  class Current {
   public:
    explicit Current(const Gpu& gpu);
    Current(const Current&) = delete;
    ~Current();

   private:
    const Driver& driver_;
    bool pushed_;
  };

  /// Without an ordinal, takes the GPU of this process's local rank.
  static absl::StatusOr<std::shared_ptr<Gpu>> open(std::optional<int> ordinal);
  ~Gpu();

  const Driver& driver() const { return driver_; }
  int ordinal() const { return ordinal_; }
  /// 90 for sm_90.
  int architecture() const { return architecture_; }
  /// Such as "GPU 0 (NVIDIA H100)".
  const std::string& name() const { return name_; }

  absl::StatusOr<Owned<void*>> allocate(size_t bytes);
  absl::StatusOr<Owned<CUevent>> createEvent(CUevent_flags flags = CU_EVENT_DISABLE_TIMING);
  enum class Priority { kNormal, kHighest };
  /// It is not ordered with the legacy default stream.
  absl::StatusOr<Owned<CUstream>> createStream(Priority priority);

  /// The GPU whose memory holds `pointer`. Nothing for the host's.
  absl::StatusOr<std::optional<int>> ownerOf(const void* pointer) const;

  template <typename Handle, typename Destroy>
  Owned<Handle> own(Handle handle, Destroy destroy) {
    return {handle, [self = shared_from_this(), destroy](Handle owned) {
              if (self->abandoned_) return;
              Current current(*self);
              destroy(owned);
            }};
  }

  /// From now on nothing is destroyed, since that would wait for work that never ends.
  void abandon() { abandoned_ = true; }

 private:
  explicit Gpu(const Driver& driver) : driver_(driver) {}
  absl::Status attach(int ordinal);

  Driver driver_;
  int ordinal_ = 0;
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  int architecture_ = 0;
  std::string name_;
  std::atomic<bool> abandoned_ = false;
};

/// Such as "1.5 GiB".
std::string formatBytes(size_t bytes);

}  // namespace stepc::cuda

#endif  // STEPC_RUNTIME_CUDA_GPU_H_
