include "mlir/Pass/PassBase.td"

def VerifySchedulePass : Pass<"verify-schedule", "::mlir::ModuleOp"> {
  let summary = "Rejects an `exec.program` whose result would depend on timing or on stale memory";
  let description = [{
    It checks any `exec.program`, planned or not, and reports its first fault:

    - A completion is not awaited exactly once.
    - A command or another collective touches a collective's view before its wait.
    - A loop writes memory that it reaches both through a `micro_batch` piece and in another way.
    - A command reads elements of the arena or of a result that nothing has written, or a result is
      not written in full. Where a view has thousands of separate stretches, some such faults are
      missed; a correct program is never rejected by this rule.
    - Only some buffers are planned, or one is outside the arena or not aligned to its elements.
    - Two buffers overlap in the arena while both are live. A buffer lives from its first access to
      its last, a wait included, and through the whole of a loop that uses it from outside.

    What concerns one command alone, such as an output that overlaps an input, is left to that op's
    verifier.
  }];
}
