#include "interpreter/network.h"

#include "dialects/train/collective_ops.h"
#include "interpreter/arithmetic.h"
#include "llvm/ADT/Sequence.h"

namespace stepc::interpreter {

using namespace mlir;

namespace {

using Kind = Exchange::Kind;
using Group = ArrayRef<std::shared_ptr<Exchange>>;

/// Only elements travel, so shapes need not be equal.
bool haveEqualSizes(ArrayRef<HostTensor> lhs, ArrayRef<HostTensor> rhs) {
  return llvm::equal(lhs, rhs, [](const HostTensor& a, const HostTensor& b) {
    return a.size() == b.size() && a.elementType() == b.elementType();
  });
}

LogicalResult reportMismatch(const Exchange& transfer, const Exchange& partner) {
  InFlightDiagnostic error = transfer.op->emitOpError("does not fit what it meets on another rank");
  error.attachNote(partner.op->getLoc()) << "it meets this " << partner.op->getName();
  return error;
}

void fill(HostTensor& target, const HostTensor& elements) {
  target.write(Layout::dense(target.shape()), elements);
}

/// In rank order.
HostTensor combine(Group group, size_t part) {
  HostTensor total = group.front()->given[part];
  for (const auto& member : group.drop_front()) {
    for (int64_t i : llvm::seq(total.size())) {
      combineElement(member->reduction, total, i, member->given[part], i);
    }
  }
  return total;
}

HostTensor join(Group group, size_t part) {
  std::vector<HostTensor> pieces;
  for (const auto& member : group) pieces.push_back(member->given[part]);
  return train::joinPieces(pieces, group.front()->taken[part].shape());
}

LogicalResult complete(Group group) {
  const Exchange& first = *group.front();
  for (const auto& member : group) {
    if (member->kind != first.kind || member->reduction != first.reduction ||
        !haveEqualSizes(member->given, first.given) ||
        !haveEqualSizes(member->taken, first.taken)) {
      return reportMismatch(*member, first);
    }
    member->isComplete = true;
  }
  for (size_t part : llvm::seq(first.given.size())) {
    HostTensor whole = first.kind == Kind::AllGather ? join(group, part) : combine(group, part);
    for (int64_t index : llvm::seq(std::ssize(group))) {
      fill(group[index]->taken[part], first.kind == Kind::ReduceScatter
                                          ? train::pieceOf(whole, index, std::ssize(group))
                                          : whole);
    }
  }
  return success();
}

}  // namespace

LogicalResult Network::start(int64_t rank, const std::shared_ptr<Exchange>& transfer) {
  bool isSend = transfer->kind == Kind::Send;
  if (!isSend && transfer->kind != Kind::Receive) {
    collectives_[rank].push_back(transfer);
    return completeCollectives(rank);
  }
  int64_t peer = mesh_.rankAt(rank, transfer->axis, transfer->peer);
  Link& link = isSend ? links_[{rank, peer}] : links_[{peer, rank}];
  (isSend ? link.sends : link.receives).push_back(transfer);
  return deliver(link);
}

LogicalResult Network::deliver(Link& link) {
  if (link.sends.empty() || link.receives.empty()) return success();
  Exchange& send = *link.sends.front();
  Exchange& receive = *link.receives.front();
  if (!haveEqualSizes(send.given, receive.taken)) return reportMismatch(receive, send);
  fill(receive.taken.front(), send.given.front());
  send.isComplete = receive.isComplete = true;
  link.sends.pop_front();
  link.receives.pop_front();
  return success();
}

LogicalResult Network::completeCollectives(int64_t rank) {
  SmallVector<int64_t> changed = {rank};
  while (!changed.empty()) {
    int64_t next = changed.pop_back_val();
    if (collectives_[next].empty()) continue;
    StringRef axis = collectives_[next].front()->axis;
    SmallVector<int64_t> members = mesh_.group(next, axis);
    auto hasArrived = [&](int64_t member) {
      return !collectives_[member].empty() && collectives_[member].front()->axis == axis;
    };
    if (!llvm::all_of(members, hasArrived)) continue;
    SmallVector<std::shared_ptr<Exchange>> group;
    for (int64_t member : members) {
      group.push_back(std::move(collectives_[member].front()));
      collectives_[member].pop_front();
    }
    if (failed(complete(group))) return failure();
    changed.append(members);
  }
  return success();
}

LogicalResult Network::checkAllReceived() const {
  for (const auto& [ends, link] : links_) {
    if (link.sends.empty()) continue;
    return link.sends.front()->op->emitOpError() << "is never received by rank " << ends.second;
  }
  return success();
}

}  // namespace stepc::interpreter
