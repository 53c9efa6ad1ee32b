include "mlir/Pass/PassBase.td"

def ConvertToExecPass : Pass<"convert-to-exec", "::mlir::ModuleOp"> {
  let summary = "Turns each step into a program of commands on buffers";
  let description = [{
    Every result gets a buffer of its own, views become strides, and equal kernels share one
    `exec.kernel`. It copies wherever it might have to: into an op that works in place, into a layout
    that an op can take, and, last of all, into the caller's results and state. Each collective is
    awaited at once.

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
    cannot take the other layout. A planned program is left alone.
  }];
}

def HoistCoalesceTensorPass : Pass<"hoist-coalesce-tensor", "::mlir::ModuleOp"> {
  let summary = "Has the producers of gradients write straight into their bucket";
  let description = [{
    Moves each copying `exec.coalesce_tensor` ahead of its first producer and turns its copy off. A
    gradient that cannot be made in its slot keeps a copy of its own, and a remark says why. A planned program is left alone.
  }];
}

def OverlapCommunicationPass : Pass<"overlap-communication", "::mlir::ModuleOp"> {
  let summary = "Starts each collective as early, and awaits it as late, as it can be";
  let description = [{
    A collective starts as soon as its last input is written. It is awaited only when no other
    command can run, the oldest first, so early buckets are applied while late ones travel. The other
    commands keep their order unless they wait for a collective. The last micro-batch is peeled off a
    loop that accumulates gradients, for collectives to start inside it. A planned program is left alone.
  }];
}

def PlanMemoryPass : Pass<"plan-memory", "::mlir::ModuleOp"> {
  let summary = "Gives every buffer its offset in one arena";
  let description = [{
    A buffer is live from its first access to its last, which for a collective is its wait, and
    through any loop that uses it. Buffers that are never live together may share memory, and one that
    nothing uses is erased. An earlier plan is replaced.
  }];
}
