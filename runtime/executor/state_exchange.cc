#include "runtime/executor/state_exchange.h"

#include <cstdint>
#include <cstring>
#include <utility>

#include "runtime/artifact/mesh.h"
#include "runtime/artifact/stage.h"
#include "runtime/artifact/tensors.h"
#include "runtime/support/memory.h"
#include "runtime/support/status.h"

namespace stepc {

int StateExchange::piecesOf(size_t index) const {
  if (!request_.artifact.states[index]->sharded) return 1;
  return artifact::coordinateOf(request_.artifact, 0, artifact::kDataAxis).size;
}

std::vector<int> StateExchange::holdersOf(size_t index, int piece) const {
  const artifact::ArtifactT& artifact = request_.artifact;
  const artifact::StateT& state = *artifact.states[index];
  std::vector<int> holders;
  for (int rank = 0; rank < artifact::worldSize(artifact); ++rank) {
    if (!artifact::isHeldBy(state, artifact::stageOf(artifact, rank))) continue;
    int position = artifact::coordinateOf(artifact, rank, artifact::kDataAxis).position;
    if (!state.sharded || position == piece) holders.push_back(rank);
  }
  return holders;
}

absl::Status StateExchange::spread(size_t index, std::span<const int> ranks, const Buffer& source,
                                   void* destination) {
  Memory staging;
  void* data = destination;
  if (request_.rank() == ranks.front()) {
    if (step_.isOnHost(index)) {
      data = source.data;
      if (destination) std::memmove(destination, data, source.bytes);
    } else {
      if (!destination) {
        STEPC_ASSIGN_OR_RETURN(staging, Memory::allocate(source.bytes));
        data = staging.data();
      }
      STEPC_RETURN_IF_ERROR(context_.download(data, source.data, source.bytes));
    }
  }
  if (ranks.size() == 1) return absl::OkStatus();
  artifact::ElementType type = request_.artifact.states[index]->tensor->type;
  absl::Status status = request_.communicator->broadcastAmong(
      ranks,
      {.kind = Collective::Kind::kBroadcast,
       .type = type,
       .buffer = data,
       .count = static_cast<int64_t>(source.bytes) / artifact::elementBytes(type)},
      request_.timeout);
  if (!status.ok()) staging.abandon();
  return status;
}

absl::Status StateExchange::broadcastOne(size_t index, std::span<const int> holders,
                                         const Buffer& state) {
  if (request_.rank() == holders.front()) return spread(index, holders, state, nullptr);
  if (step_.isOnHost(index)) return spread(index, holders, state, state.data);
  STEPC_ASSIGN_OR_RETURN(Memory staging, Memory::allocate(state.bytes));
  if (absl::Status status = spread(index, holders, state, staging.data()); !status.ok()) {
    staging.abandon();
    return status;
  }
  return context_.upload(state.data, staging.data(), state.bytes);
}

absl::Status StateExchange::broadcast(std::span<const Buffer> states) {
  const artifact::ArtifactT& artifact = request_.artifact;
  int piece = artifact::coordinateOf(artifact, request_.rank(), artifact::kDataAxis).position;
  for (size_t i = 0; i < states.size(); ++i) {
    const artifact::StateT& state = *artifact.states[i];
    bool isModel =
        state.kind == artifact::StateKind::Parameter || state.kind == artifact::StateKind::Buffer;
    if (!isModel || states[i].bytes == 0) continue;
    std::vector<int> holders = holdersOf(i, piece);
    if (holders.size() == 1) continue;
    STEPC_RETURN_IF_ERROR(withContext(broadcastOne(i, holders, states[i]), "the broadcast of '",
                                      state.tensor->name, "' failed on rank ", request_.rank()));
  }
  return absl::OkStatus();
}

absl::Status StateExchange::checkWhole(size_t index, const Buffer& whole) const {
  if (index >= request_.artifact.states.size()) return invalidArgument("there is no state ", index);
  const artifact::TensorT& tensor = *request_.artifact.states[index]->tensor;
  if (whole.bytes == 0 && !whole.data) return absl::OkStatus();
  if (!whole.data) return invalidArgument("the memory for state '", tensor.name, "' is null");
  if (std::cmp_equal(whole.bytes, artifact::byteSize(tensor))) return absl::OkStatus();
  return invalidArgument("the whole of state '", tensor.name, "' has ", artifact::byteSize(tensor),
                         " bytes, but was given ", whole.bytes);
}

absl::StatusOr<std::vector<int>> StateExchange::settleGather(const absl::Status& own, size_t index,
                                                             bool wants) {
  enum Word : size_t { kRefuser, kIndex, kComplement, kWishes };
  auto number = static_cast<int64_t>(index);
  std::vector<int64_t> words = {own.ok() ? -1 : request_.rank(), number, ~number};
  words.resize(kWishes + artifact::worldSize(request_.artifact));
  words[kWishes + request_.rank()] = wants;
  if (request_.communicator) {
    auto all = request_.communicator->maximum(words, request_.timeout);
    if (!all.ok()) return withContext(all.status(), "the allreduce that starts a gather failed");
    words = *std::move(all);
  }
  STEPC_RETURN_IF_ERROR(own);
  if (words[kRefuser] >= 0) {
    return failedPrecondition("rank ", words[kRefuser], " could not gather the state");
  }
  if (words[kIndex] != ~words[kComplement]) {
    return failedPrecondition("the ranks asked for different states");
  }
  std::vector<int> wanting;
  for (int rank = 0; kWishes + rank < words.size(); ++rank) {
    if (words[kWishes + rank]) wanting.push_back(rank);
  }
  return wanting;
}

absl::Status StateExchange::gather(const absl::StatusOr<std::span<const Buffer>>& states,
                                   size_t index, const Buffer& whole) {
  absl::Status own = states.ok() ? checkWhole(index, whole) : states.status();
  STEPC_ASSIGN_OR_RETURN(std::vector<int> wanting, settleGather(own, index, whole.bytes > 0));
  if (wanting.empty()) return absl::OkStatus();
  const artifact::TensorT& tensor = *request_.artifact.states[index]->tensor;
  int64_t width = artifact::elementBytes(tensor.type);
  for (int i = 0; i < piecesOf(index); ++i) {
    artifact::Piece piece = artifact::pieceOf(artifact::elementCount(tensor), piecesOf(index), i);
    int owner = holdersOf(index, i).front();
    if (piece.count == 0 || (!whole.data && owner != request_.rank())) continue;
    std::vector<int> ranks = wanting;
    std::erase(ranks, owner);
    ranks.insert(ranks.begin(), owner);
    Buffer source{(*states)[index].data, static_cast<size_t>(piece.count * width)};
    auto* place = whole.data ? static_cast<std::byte*>(whole.data) + piece.begin * width : nullptr;
    STEPC_RETURN_IF_ERROR(withContext(spread(index, ranks, source, place), "the gathering of '",
                                      tensor.name, "' failed on rank ", request_.rank()));
  }
  return absl::OkStatus();
}

}  // namespace stepc
