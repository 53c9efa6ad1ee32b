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
    cannot take the other layout. Fills of neighbouring parts of a buffer become one. A planned program is left alone.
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
    A buffer is live from its first access to its last, which for a collective is its wait, and
    through any loop that uses it. Buffers that are never live together may share memory, and one that
    nothing uses is erased. An earlier plan is replaced.
  }];
}
