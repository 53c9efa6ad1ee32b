#include "runtime/collectives/collective_stream.h"

#include <algorithm>
#include <span>
#include <string>
#include <utility>

#include "absl/debugging/leak_check.h"
#include "absl/memory/memory.h"
#include "absl/strings/str_format.h"
#include "runtime/artifact/mesh.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/status.h"

namespace stepc {

Group groupAlong(const artifact::ArtifactT& artifact, int axis, int rank) {
  Group group{.axis = axis, .ranks = {}};
  for (int position = 0; position < artifact.mesh[axis]->size; ++position) {
    group.ranks.push_back(artifact::rankAt(artifact, rank, axis, position));
  }
  return group;
}

std::vector<int64_t> meshPosition(const artifact::ArtifactT& artifact, int rank) {
  std::vector<int64_t> position(artifact.mesh.size());
  for (int axis = 0; axis < std::ssize(position); ++axis) {
    position[axis] = artifact::coordinateOf(artifact, rank, axis).position;
  }
  return position;
}

bool communicates(const artifact::Communication& communication,
                  const artifact::ArtifactT& artifact) {
  return communication.count > 0 && artifact.mesh[communication.axis]->size > 1;
}

absl::Status blameCollective(const absl::Status& status, const artifact::Stage& stage, size_t index,
                             int rank) {
  if (status.ok()) return status;
  std::vector<artifact::Communication> all = artifact::communicationsOf(stage);
  const artifact::Communication& failed = all[index];
  auto countAlike = [&](std::span<const artifact::Communication> some) {
    return std::ranges::count(some, failed.isMessage(), &artifact::Communication::isMessage);
  };
  std::string name = absl::StrFormat("%s %d of %d (%s) failed on rank %d",
                                     failed.isMessage() ? "message" : "collective",
                                     countAlike(std::span(all).first(index + 1)), countAlike(all),
                                     artifact::describe(failed, stage.artifact()), rank);
  return withContext(status, artifact::locationPrefix(stage.artifact(), failed.location), name);
}

CollectiveStream::CollectiveStream(const artifact::Stage& stage, Communicator* communicator,
                                   Seconds timeout)
    : stage_(stage),
      communicator_(communicator),
      timeout_(timeout),
      communications_(artifact::communicationsOf(stage)),
      completions_(stage.artifact().completions) {
  for (int axis = 0; axis < std::ssize(stage.artifact().mesh); ++axis) {
    groups_.push_back(groupAlong(stage.artifact(), axis, communicator ? communicator->rank() : 0));
  }
}

CollectiveStream::~CollectiveStream() {
  // The transport may still read the lists of parts.
  if (anyInFlight()) absl::IgnoreLeak(new std::vector(std::move(completions_)));
}

absl::StatusOr<std::unique_ptr<CollectiveStream>> CollectiveStream::create(
    const artifact::Stage& stage, Communicator* communicator, Seconds timeout) {
  auto stream = absl::WrapUnique(new CollectiveStream(stage, communicator, timeout));
  for (const artifact::Communication& communication : stream->communications_) {
    if (!communicates(communication, stage.artifact())) continue;
    STEPC_RETURN_IF_ERROR(
        communicator->prepare(stream->groups_[communication.axis], stage.artifact().completions));
  }
  return stream;
}

absl::Status CollectiveStream::startNext(Resolver resolve) {
  const artifact::Communication& communication = communications_[started_];
  const Group& group = groups_[communication.axis];
  Completion& completion = completions_[communication.completion];
  completion.index = started_++;
  Collective collective = collectiveFor(communication, resolve, completion.parts);
  bool scatters = collective.kind == Collective::Kind::kReduceScatter;

  if (!communicates(communication, stage_.artifact())) {
    for (const Part& part : collective.parts) {
      std::ranges::copy(scatters ? part.shareOf(0, 1) : part.data(0, 1),
                        scatters ? part.piece : part.whole);
    }
    return absl::OkStatus();
  }
  if (scatters) {
    int self = group.memberOf(communicator_->rank());
    for (const Part& part : collective.parts) {
      std::ranges::fill(part.padding(self, group.size()), std::byte{0});
    }
  }
  completion.inFlight = true;
  return blame(completion, communicator_->start(group, collective, communication.completion));
}

absl::Status CollectiveStream::wait(int64_t completion) {
  Completion& held = completions_[completion];
  if (!held.inFlight) return absl::OkStatus();
  STEPC_RETURN_IF_ERROR(blame(held, communicator_->wait(static_cast<int>(completion), timeout_)));
  held.inFlight = false;
  return absl::OkStatus();
}

bool CollectiveStream::anyInFlight() const {
  return std::ranges::any_of(completions_, &Completion::inFlight);
}

absl::Status CollectiveStream::blame(const Completion& completion,
                                     const absl::Status& status) const {
  return blameCollective(status, stage_, completion.index, communicator_->rank());
}

}  // namespace stepc
