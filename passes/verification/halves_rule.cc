#include <optional>

#include "dialects/exec/halves.h"
#include "passes/verification/rules.h"

namespace stepc {

using namespace mlir;
using namespace exec;

namespace {

LogicalResult report(const Clash& clash, StringRef what) {
  InFlightDiagnostic error = clash.backward->emitOpError()
                             << "shares " << what << " with the forward half, which runs ahead";
  error.attachNote(clash.forward->getLoc()) << "the forward half uses it here";
  return error;
}

}  // namespace

LogicalResult verifyHalves(ProgramOp program) {
  for (MicroBatchesOp loop : program.getOps<MicroBatchesOp>()) {
    if (loop.getSlotCount() == 1) continue;
    if (std::optional<Clash> clash = findMessageClash(loop)) return report(*clash, "its route");
    SmallVector<Clash> clashes = findMemoryClashes(loop);
    if (!clashes.empty()) return report(clashes.front(), "changing memory");
  }
  return success();
}

}  // namespace stepc
