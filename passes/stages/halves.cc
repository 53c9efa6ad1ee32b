#include "passes/stages/halves.h"

#include <string>

#include "llvm/ADT/DenseSet.h"
#include "passes/support/ordering.h"
#include "passes/support/slices.h"

namespace stepc {

using namespace mlir;

namespace {

InFlightDiagnostic refuse(train::MicroBatchesOp loop, Value value) {
  auto carried = dyn_cast<BlockArgument>(value);
  auto read =
      carried ? loop.getOperand(carried.getArgNumber()).getDefiningOp<train::ReadOp>() : nullptr;
  std::string name = read ? "@" + read.getState().str() : "this value";
  return emitError(value.getLoc())
         << "cannot be cut into stages: the forward pass of each micro-batch needs " << name
         << ", which comes from ";
}

}  // namespace

FailureOr<Halves> findHalves(train::MicroBatchesOp loop, const Placement& placement,
                             const Routing& routing) {
  Block& body = *loop.getBody();
  SmallVector<Value> values(body.getArguments());
  for (Operation& op : body) llvm::append_range(values, op.getResults());

  Halves halves;
  SmallVector<Value> roots =
      llvm::filter_to_vector(body.getTerminator()->getOperands(),
                             [&](Value value) { return !placement.isBackward(value); });
  for (const Message& message : routing.messagesOf(values)) {
    (message.goesForward() ? halves.forward : halves.backward).messages.push_back(message);
    if (message.goesForward()) roots.push_back(message.value);
  }
  llvm::stable_sort(halves.forward.messages,
                    [](const Message& lhs, const Message& rhs) { return lhs.from < rhs.from; });
  llvm::stable_sort(halves.backward.messages,
                    [](const Message& lhs, const Message& rhs) { return lhs.from > rhs.from; });

  halves.forward.ops = opsBehind(roots, body);
  DenseSet<Operation*> forwardOps(halves.forward.ops.begin(), halves.forward.ops.end());
  for (Operation& op : body.without_terminator()) {
    if (!forwardOps.contains(&op)) halves.backward.ops.push_back(&op);
  }

  DenseSet<Value> early(roots.begin(), roots.end());
  for (Operation* op : halves.forward.ops) early.insert_range(valuesUsedBy(op));
  for (Value value : values) {
    if (early.contains(value) && placement.isBackward(value)) {
      return refuse(loop, value) << "a backward pass";
    }
  }
  for (const Message& message : halves.backward.messages) {
    if (!early.contains(message.value)) continue;
    return refuse(loop, message.value)
           << "stage " << message.from << ", on the earlier stage " << message.to;
  }
  return halves;
}

}  // namespace stepc
