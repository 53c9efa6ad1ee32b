#include "runtime/cuda/nccl_calls.h"

#include <cstddef>
#include <optional>
#include <span>
#include <utility>

#include "runtime/artifact/tensors.h"
#include "runtime/support/status.h"

namespace stepc::cuda {
namespace {

using artifact::ElementType;
using artifact::Reduction;
using Kind = Collective::Kind;

std::optional<ncclDataType_t> dataType(ElementType type) {
  constexpr std::pair<ElementType, ncclDataType_t> kTypes[] = {
      {ElementType::F32, ncclFloat32},       {ElementType::F64, ncclFloat64},
      {ElementType::F16, ncclFloat16},       {ElementType::BF16, ncclBfloat16},
      {ElementType::Bool, ncclUint8},        {ElementType::I8, ncclInt8},
      {ElementType::I32, ncclInt32},         {ElementType::I64, ncclInt64},
      {ElementType::F8E4M3, ncclFloat8e4m3}, {ElementType::F8E5M2, ncclFloat8e5m2},
  };
  for (auto [ours, theirs] : kTypes) {
    if (ours == type) return theirs;
  }
  return std::nullopt;
}

ncclRedOp_t operationOf(const Collective& collective) {
  switch (collective.reduction) {
    case Reduction::Sum:
      // True must stay 1.
      return collective.type == ElementType::Bool ? ncclMax : ncclSum;
    case Reduction::Max:
      return ncclMax;
    case Reduction::Min:
      return ncclMin;
    case Reduction::Product:
      break;
  }
  return ncclProd;
}

bool isError(ncclResult_t result) { return result != ncclSuccess && result != ncclInProgress; }

/// What is only moved goes as bytes, which suits every type.
struct Caller {
  const Nccl& nccl;
  ncclComm_t communicator;
  const artifact::Coordinate& own;
  const Collective& collective;
  CUstream stream;

  ncclResult_t call() const {
    switch (collective.kind) {
      case Kind::kAllreduce:
        return nccl.ncclAllReduce(collective.buffer, collective.buffer, collective.count,
                                  *dataType(collective.type), operationOf(collective), communicator,
                                  stream);
      case Kind::kSend:
        return nccl.ncclSend(collective.buffer, collective.bytes().size(), ncclUint8,
                             collective.peer, communicator, stream);
      case Kind::kReceive:
        return nccl.ncclRecv(collective.buffer, collective.bytes().size(), ncclUint8,
                             collective.peer, communicator, stream);
      case Kind::kReduceScatter:
      case Kind::kAllGather:
        return callOnParts();
      case Kind::kBroadcast:
        break;
    }
    return ncclInvalidUsage;
  }

  ncclResult_t callOnParts() const {
    ncclResult_t result = nccl.ncclGroupStart();
    if (isError(result)) return result;
    for (const Part& part : collective.parts) {
      result = part.count % own.size == 0 ? callEvenly(part) : callByMember(part);
      if (isError(result)) break;
    }
    ncclResult_t ended = nccl.ncclGroupEnd();
    return isError(result) ? result : ended;
  }

  ncclResult_t callEvenly(const Part& part) const {
    size_t count = part.count / own.size;
    if (collective.kind == Kind::kAllGather) {
      return nccl.ncclAllGather(part.piece, part.whole, count * part.elementBytes, ncclUint8,
                                communicator, stream);
    }
    return nccl.ncclReduceScatter(part.whole, part.piece, count, *dataType(collective.type),
                                  operationOf(collective), communicator, stream);
  }

  /// NCCL's own collectives take equal shares, and would run past the end of the whole.
  ncclResult_t callByMember(const Part& part) const {
    ncclResult_t result = ncclSuccess;
    for (int root = 0; root < own.size && !isError(result); ++root) {
      std::span<std::byte> share = part.shareOf(root, own.size);
      if (share.empty()) break;
      result = collective.kind == Kind::kAllGather
                   ? nccl.ncclBroadcast(part.piece, share.data(), share.size(), ncclUint8, root,
                                        communicator, stream)
                   : nccl.ncclReduce(share.data(), part.piece, share.size() / part.elementBytes,
                                     *dataType(collective.type), operationOf(collective), root,
                                     communicator, stream);
    }
    return result;
  }
};

}  // namespace

absl::Status checkNcclHas(const artifact::Communication& communication) {
  bool scatters = communication.kind == artifact::Action::ReduceScatter;
  bool reduces = scatters || communication.kind == artifact::Action::Allreduce;
  if (!reduces || dataType(communication.type)) return absl::OkStatus();
  return failedPrecondition("NCCL has no ", scatters ? "reduce-scatter" : "allreduce", " of ",
                            artifact::typeName(communication.type));
}

std::string_view ncclNameOf(Kind kind) {
  constexpr std::string_view kNames[] = {"ncclAllReduce", "ncclBroadcast",     "ncclSend",
                                         "ncclRecv",      "ncclReduceScatter", "ncclAllGather"};
  return kNames[static_cast<size_t>(kind)];
}

ncclResult_t callNccl(const Nccl& nccl, ncclComm_t communicator, const artifact::Coordinate& own,
                      const Collective& collective, CUstream stream) {
  return Caller{nccl, communicator, own, collective, stream}.call();
}

}  // namespace stepc::cuda
