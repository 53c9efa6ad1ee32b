#include "runtime/collectives/mpi_session.h"

#include <dlfcn.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <string>
#include <string_view>
#include <system_error>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "runtime/support/environment.h"
#include "runtime/support/libraries.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

/// The greatest that every MPI allows.
constexpr int kFarewellTag = 32767;

constexpr const char* kOverride = "STEPC_MPI_LIBRARY";
constexpr const char* kMpichName = "libmpi.so.12";
constexpr const char* kDebianName = "libmpich.so.12";
constexpr std::string_view kRequirement =
    "stepc needs an MPI with MPICH's ABI (MPICH, Intel MPI, MVAPICH or Cray MPICH)";

/// The library that was installed with the first mpiexec on the path, if there is one.
std::vector<std::string> besideLauncher() {
  for (std::string_view directory : absl::StrSplit(environmentVariable("PATH"), ':')) {
    std::error_code error;
    auto launcher = std::filesystem::canonical(absl::StrCat(directory, "/mpiexec"), error);
    if (error) continue;
    auto library = launcher.parent_path().parent_path() / "lib" / kMpichName;
    if (!std::filesystem::exists(library, error)) break;
    return {library};
  }
  return {};
}

std::string findLibrary() {
  for (const std::vector<std::string>& paths :
       {libraryCandidates(kOverride, kMpichName), besideLauncher(),
        libraryCandidates(kOverride, kDebianName), libraryCandidates(kOverride, "libmpi.so")}) {
    if (!paths.empty()) return paths.front();
  }
  return kMpichName;
}

absl::StatusOr<void*> loadLibrary() {
  if (!environmentVariable("OMPI_COMM_WORLD_SIZE").empty()) {
    return failedPrecondition("this job was started by Open MPI's launcher, but ", kRequirement);
  }
  if (void* loaded = dlopen(kMpichName, RTLD_NOW | RTLD_NOLOAD)) return loaded;
  std::string path = findLibrary();
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (!library) {
    return failedPrecondition("cannot load MPI (", loaderError(), "); ", kRequirement, ", which ",
                              kOverride, " can name");
  }
  if (dlsym(library, "ompi_mpi_comm_world")) {
    return failedPrecondition("'", path, "' is Open MPI, but ", kRequirement);
  }
  return library;
}

}  // namespace

absl::StatusOr<std::unique_ptr<MpiSession>> MpiSession::open() {
  auto session = std::make_unique<MpiSession>();
  STEPC_ASSIGN_OR_RETURN(void* library, loadLibrary());
  STEPC_RETURN_IF_ERROR(session->bind(library));
  STEPC_RETURN_IF_ERROR(session->initialize());
  STEPC_RETURN_IF_ERROR(session->expectFarewells());
  return session;
}

absl::Status MpiSession::bind(void* library) {
  auto find = [&](const char* name, auto& function) { return findSymbol(library, name, function); };
  if (find("MPI_Initialized", initialized_) && find("MPI_Finalized", finalized_) &&
      find("MPI_Init_thread", initThread_) && find("MPI_Query_thread", queryThread_) &&
      find("MPI_Finalize", finalize_) && find("MPI_Comm_dup", commDup_) &&
      find("MPI_Comm_free", commFree_) && find("MPI_Comm_rank", commRank_) &&
      find("MPI_Comm_size", commSize_) && find("MPI_Comm_set_errhandler", setErrorHandler_) &&
      find("MPI_Error_string", errorString_) && find("MPI_Isend", isend_) &&
      find("MPI_Irecv", irecv_) && find("MPI_Testsome", testSome_)) {
    return absl::OkStatus();
  }
  return failedPrecondition(loaderError(), "; ", kRequirement);
}

absl::Status MpiSession::initialize() {
  int initialized = 0, finalized = 0, threading = 0;
  initialized_(&initialized);
  finalized_(&finalized);
  if (finalized) return failedPrecondition("MPI cannot start again once it has been finalized");
  if (initialized) {
    queryThread_(&threading);
    if (threading != MPI_THREAD_MULTIPLE) {
      return failedPrecondition("MPI is already in use here, and not with MPI_THREAD_MULTIPLE");
    }
  } else {
    STEPC_RETURN_IF_ERROR(toStatus(initThread_(nullptr, nullptr, MPI_THREAD_FUNNELED, &threading)));
    ownsMpi_ = true;
  }
  STEPC_RETURN_IF_ERROR(toStatus(commDup_(MPI_COMM_WORLD, &communicator_)));
  STEPC_RETURN_IF_ERROR(toStatus(setErrorHandler_(communicator_, MPI_ERRORS_RETURN)));
  STEPC_RETURN_IF_ERROR(toStatus(commRank_(communicator_, &rank_)));
  return toStatus(commSize_(communicator_, &worldSize_));
}

absl::Status MpiSession::expectFarewells() {
  for (Farewells* farewells : {&ours_, &theirs_}) {
    farewells->tallies.resize(worldSize_);
    farewells->requests.resize(worldSize_, MPI_REQUEST_NULL);
  }
  finished_.resize(worldSize_);
  statuses_.resize(worldSize_);
  for (int rank = 0; rank < worldSize_; ++rank) {
    if (rank == rank_) continue;
    STEPC_RETURN_IF_ERROR(toStatus(irecv_(&theirs_.tallies[rank], sizeof(Tally), MPI_BYTE, rank,
                                          kFarewellTag, communicator_, &theirs_.requests[rank])));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> MpiSession::advance(Farewells& farewells) {
  STEPC_RETURN_IF_ERROR(test(farewells.requests, finished_.data(), statuses_.data()).status());
  return std::ranges::count(farewells.requests, MPI_REQUEST_NULL) == worldSize_;
}

absl::Status MpiSession::checkForDepartures() {
  STEPC_RETURN_IF_ERROR(advance(theirs_).status());
  for (int rank = 0; rank < worldSize_; ++rank) {
    if (rank == rank_ || theirs_.requests[rank] != MPI_REQUEST_NULL) continue;
    // What it began before it left may still be on its way.
    const Tally &ours = ours_.tallies[rank], &theirs = theirs_.tallies[rank];
    if (ours.received > theirs.sent || ours.sent > theirs.received) {
      return absl::UnavailableError(absl::StrCat("rank ", rank, " has left the job"));
    }
  }
  return absl::OkStatus();
}

void MpiSession::close() {
  int finalized = 0;
  finalized_(&finalized);
  if (finalized) return;
  for (int rank = 0; rank < worldSize_; ++rank) {
    if (rank == rank_) continue;
    isend_(&ours_.tallies[rank], sizeof(Tally), MPI_BYTE, rank, kFarewellTag, communicator_,
           &ours_.requests[rank]);
  }
  while (!advance(ours_).value_or(true) || !advance(theirs_).value_or(true)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  commFree_(&communicator_);
  if (ownsMpi_) finalize_();
}

absl::Status MpiSession::send(std::span<const std::byte> bytes, int rank, int tag,
                              MPI_Request& request) {
  int count = static_cast<int>(bytes.size());
  ++ours_.tallies[rank].sent;
  return toStatus(isend_(bytes.data(), count, MPI_BYTE, rank, tag, communicator_, &request));
}

absl::Status MpiSession::receive(std::span<std::byte> bytes, int rank, int tag,
                                 MPI_Request& request) {
  int count = static_cast<int>(bytes.size());
  ++ours_.tallies[rank].received;
  return toStatus(irecv_(bytes.data(), count, MPI_BYTE, rank, tag, communicator_, &request));
}

absl::StatusOr<std::span<const int>> MpiSession::test(std::span<MPI_Request> requests, int* indices,
                                                      MPI_Status* statuses) {
  int finished = 0;
  int code =
      testSome_(static_cast<int>(requests.size()), requests.data(), &finished, indices, statuses);
  if (code == MPI_SUCCESS) return std::span(indices, finished == MPI_UNDEFINED ? 0 : finished);
  for (int i = 0; i < finished; ++i) STEPC_RETURN_IF_ERROR(toStatus(statuses[i].MPI_ERROR));
  return toStatus(code);
}

absl::Status MpiSession::toStatus(int code) const {
  if (code == MPI_SUCCESS) return absl::OkStatus();
  char text[MPI_MAX_ERROR_STRING];
  int length = 0;
  errorString_(code, text, &length);
  return absl::UnavailableError(absl::StrCat("MPI: ", std::string_view(text, length)));
}

}  // namespace stepc
