// Sends and receives between any two ranks.

#ifndef STEPC_RUNTIME_COLLECTIVES_MPI_MESSAGES_H_
#define STEPC_RUNTIME_COLLECTIVES_MPI_MESSAGES_H_

#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "runtime/collectives/mpi_carrier.h"
#include "runtime/collectives/mpi_session.h"

namespace stepc {

/// Hands each message to MPI at once, so that none holds another up.
class MpiMessages final : public MpiCarrier {
 public:
  /// The channels' tags are greater.
  static constexpr int kTag = 0;

  explicit MpiMessages(MpiSession& session) : session_(session) {}

  absl::StatusOr<bool> poll() override;

 private:
  absl::Status postSegment(Transfer& transfer);

  MpiSession& session_;
  /// These grow to the most that have been in flight. A free place has no owner.
  std::vector<Transfer*> owners_;
  std::vector<MPI_Request> requests_;
  std::vector<int> finished_;
  std::vector<MPI_Status> statuses_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_MPI_MESSAGES_H_
