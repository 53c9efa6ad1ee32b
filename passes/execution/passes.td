include "mlir/Pass/PassBase.td"

def ConvertToExecPass : Pass<"convert-to-exec", "::mlir::ModuleOp"> {
  let summary = "Turns each step into a program of commands on buffers";
  let description = [{
    Every result gets a buffer of its own, views become strides, and equal kernels share one
    `exec.kernel`. It copies wherever it might have to: into an op that works in place, into a layout
    that an op can take, and, last of all, into the caller's results and state. Each collective and
    receive is awaited at once, and a send after the last communication of its block.

    Named ops and primitives that are still there are decomposed and get a kernel each. A gradient
    request is an error.
  }];
  let dependentDialects = ["::stepc::exec::ExecDialect"];
}

def ElideCopiesPass : Pass<"elide-copies", "::mlir::ModuleOp"> {
  let summary = "Removes the copies that are proven needless";
  let description = [{
    Either the commands that wrote the source write the destination instead, or those that use the
    destination use the source. That is how state comes to be updated in place. A copy stays if the
    old contents are still needed, as a weight's are by backward or by a result, or if a command
    cannot take the other layout. A receive or a collective writes straight to its destination on the
    same terms. Fills of neighbouring parts of a buffer become one. A planned program, and the body of
    a loop that runs ahead, are left alone.
  }];
}

def HoistCoalesceTensorPass : Pass<"hoist-coalesce-tensor", "::mlir::ModuleOp"> {
  let summary = "Has the producers of gradients write straight into their bucket";
  let description = [{
    Moves each copying `exec.coalesce_tensor` ahead of its first producer and turns its copy off. A
    gradient that cannot be made in its slot keeps a copy of its own, and a remark says why. A planned program is left alone.
  }];
}

def SchedulePipelinePass : Pass<"schedule-pipeline", "::mlir::ModuleOp"> {
  let summary = "Says how far the forward half of each pipelined loop runs ahead";
  let description = [{
    With `P` stages and `M` micro-batches, a loop with a turn in stage `s` gets `ahead min(P - s, M)`
    under `1f1b`, and `ahead M` under `f-then-b`. Where that is more than 1, the body is changed so
    that the result stays the same, bit for bit:

    - Forward sends are awaited in the backward half, and backward receives start in the forward half.
    - A backward command that writes what the forward half uses outside the loop, such as a counter
      or a running mean, moves to the forward half with all that it needs. One that only reads such
      memory reads a copy, which the forward half makes.

    It is an error if a command that must move needs a message, or if both halves send to one stage,
    or receive from one. A loop that has its `ahead`, and a planned program, are left alone.
  }];
  let options = [Option<"schedule", "schedule", "std::string", [{"1f1b"}], "1f1b or f-then-b">];
}

def OverlapCommunicationPass : Pass<"overlap-communication", "::mlir::ModuleOp"> {
  let summary = "Starts each transfer as early, and awaits it as late, as it can be";
  let description = [{
    A transfer starts as soon as its last input is written. It is awaited only when no other command
    can run, the oldest first and sends last, so early buckets are applied while late ones travel; but
    a receive or a scalar is awaited just before its first use. The other commands keep their order
    unless they wait for a transfer. Transfers between stages start in the order that they had.

    The last micro-batch is peeled off a loop that accumulates gradients, for collectives to start
    inside it. A loop with a turn or messages stays whole, and nothing crosses the turn. A planned
    program is left alone.
  }];
}

def GroupLaunchesPass : Pass<"group-launches", "::mlir::ModuleOp"> {
  let summary = "Makes one launch of many that are independent";
  let description = [{
    Launches that are small, or that go through a whole state, are moved up to the last collective or
    loop if they need nothing that comes after it. Then each stretch of launches and copies is put in
    turns by its dependences, and those of one turn become an `exec.group`. Other launches join only
    if they are many. So the optimizer is one launch after each wait, and the casts of the weights
    are one before forward.

    Nothing moves past a collective or its wait, and the live bytes stay within 1/256, or 4 KiB, of
    their old peak. A launch that names a `group` is joined only with its namesakes, and any other that
    writes a state of kind `buffer` stays alone. A planned program is left alone.
  }];
}

def PlanMemoryPass : Pass<"plan-memory", "::mlir::ModuleOp"> {
  let summary = "Gives every buffer its offset in one arena";
  let description = [{
    A buffer is live from its first access to its last, which for a transfer is its wait, and
    through any loop that uses it. In a loop that runs ahead, one that both halves use gets a copy for
    each slot, and nothing else is repeated. Buffers that are never live together may share memory,
    and the arena ends at or near the live peak. One that nothing uses is erased. An earlier plan is
    replaced.
  }];
}
