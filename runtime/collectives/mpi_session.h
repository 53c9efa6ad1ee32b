// The few MPI calls that stepc makes, loaded on demand. Any MPI with MPICH's ABI will do.

#ifndef STEPC_RUNTIME_COLLECTIVES_MPI_SESSION_H_
#define STEPC_RUNTIME_COLLECTIVES_MPI_SESSION_H_

#define MPICH_SKIP_MPICXX
#include <mpi.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace stepc {

/// Used only on the thread that opened it.
class MpiSession {
 public:
  /// Initializes MPI unless the process has, and takes a communicator of its own. Collective.
  static absl::StatusOr<std::unique_ptr<MpiSession>> open();
  /// Bids the other ranks farewell, and awaits theirs. So it is left out after a failure.
  void close();
  /// Fails if a rank has closed its session without its end of a message that this one began.
  absl::Status checkForDepartures();

  int rank() const { return rank_; }
  int worldSize() const { return worldSize_; }

  absl::Status send(std::span<const std::byte> bytes, int rank, int tag, MPI_Request& request);
  absl::Status receive(std::span<std::byte> bytes, int rank, int tag, MPI_Request& request);

  /// Lets MPI work, and returns the indices of the requests that have now finished. They are
  /// stored in `indices`; it and `statuses` are as long as `requests`.
  absl::StatusOr<std::span<const int>> test(std::span<MPI_Request> requests, int* indices,
                                            MPI_Status* statuses);

 private:
  /// How many messages one rank has begun with another. It is what a farewell says.
  struct Tally {
    int64_t sent = 0;
    int64_t received = 0;
  };

  /// Each is indexed by rank.
  struct Farewells {
    std::vector<Tally> tallies;
    std::vector<MPI_Request> requests;
  };

  absl::Status expectFarewells();
  /// Whether all have arrived, or gone out.
  absl::StatusOr<bool> advance(Farewells& farewells);
  absl::Status bind(void* library);
  absl::Status initialize();
  absl::Status toStatus(int code) const;

  decltype(&MPI_Initialized) initialized_;
  decltype(&MPI_Finalized) finalized_;
  decltype(&MPI_Init_thread) initThread_;
  decltype(&MPI_Query_thread) queryThread_;
  decltype(&MPI_Finalize) finalize_;
  decltype(&MPI_Comm_dup) commDup_;
  decltype(&MPI_Comm_free) commFree_;
  decltype(&MPI_Comm_rank) commRank_;
  decltype(&MPI_Comm_size) commSize_;
  decltype(&MPI_Comm_set_errhandler) setErrorHandler_;
  decltype(&MPI_Error_string) errorString_;
  decltype(&MPI_Isend) isend_;
  decltype(&MPI_Irecv) irecv_;
  decltype(&MPI_Testsome) testSome_;

  MPI_Comm communicator_ = MPI_COMM_NULL;
  bool ownsMpi_ = false;
  int rank_ = 0;
  int worldSize_ = 1;

  Farewells ours_, theirs_;
  std::vector<int> finished_;
  std::vector<MPI_Status> statuses_;
};

}  // namespace stepc

#endif  // STEPC_RUNTIME_COLLECTIVES_MPI_SESSION_H_
