include "mlir/Pass/PassBase.td"

def VerifySchedulePass : Pass<"verify-schedule", "::mlir::ModuleOp"> {
  let summary = "Rejects programs that could hang, or whose result would depend on timing or on stale memory";
  let description = [{
    It checks any `exec.program`, planned or not, and reports its first fault:

    - A completion is not awaited exactly once.
    - Before a transfer's wait, something touches what it writes, or writes what it reads.
    - In a loop that runs ahead, one half writes memory from outside that the other touches, or both
      have messages that go one way between one pair of ranks.
    - A loop writes memory that it reaches both through a `micro_batch` piece and in another way.
    - A command reads elements of the arena or of a result that nothing has written, or a result is
      not written in full. Where a view has thousands of separate stretches, some such faults are
      missed; a correct program is never rejected by this rule.
    - Only some buffers are planned, or one is outside the arena or not aligned to its elements.
    - Two buffers overlap in the arena while both are live. A buffer lives from its first access to
      its last, a wait included, and through the whole of a loop that uses it from outside.
    - A loop runs ahead, and a buffer that both halves use has no slots. All from its first slot to
      its last is live through the whole loop.

    Then it runs the stages of a pipeline against each other, for every micro-batch:

    - A stage has no program or two, or other inputs or results than the rest.
    - A send or a receive has no partner, or one of another element type or count.
    - The stages do not start the same collectives over `stage`, in the same order.
    - The ranks deadlock, if a send completes only after its receive has started, and a collective
      only after all of its ranks have started it and those before it.

    What concerns one command alone, such as an output that overlaps an input, is left to that op's
    verifier.
  }];
}
