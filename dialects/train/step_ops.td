// The structure of a program: its ranks, its state and its steps.

include "dialects/train/interfaces.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"

def Train_MeshOp : Train_Op<"mesh", [HasParent<"::mlir::ModuleOp">]> {
  let summary = "Names the axes that the ranks are arranged along";
  let description = [{
    Ranks are numbered in row-major order over the axes. The batch is split along `data`, which has
    size 1 unless it is given. A module has at most one mesh.

    ```mlir
    train.mesh data = 2, model = 4
    ```
  }];
  let arguments = (ins StrArrayAttr:$names, DenseI64ArrayAttr:$sizes);
  let assemblyFormat = "custom<MeshAxes>($names, $sizes) attr-dict";
  let hasVerifier = 1;
}

def Train_StateOp : Train_Op<"state", [Symbol, HasParent<"::mlir::ModuleOp">]> {
  let summary = "Declares a tensor that lives from one step to the next";
  let description = [{
    The caller owns the memory. The optional initial value, dense elements or `#train.normal`, serves
    a caller that has none to give.

    A `parameter` is trained, and `optimizer` state goes with it. A `buffer` is any other part of the
    model. A `setting`, such as a learning rate or a seed, is the caller's to change between steps.

    Optimizer state may be `sharded` along the data axis. Its type and initial value are still the
    whole tensor's, but a rank holds, reads and commits only its piece: see `train.shard`. The step
    may leave anything in the part of a piece that is past the tensor's end.

    ```mlir
    train.state parameter @w : tensor<4x8xf32> = #train.normal<0.02>
    train.state setting @rate : tensor<f32> = dense<0.01>
    train.state optimizer @m : tensor<4x8xf32> = dense<0.0> sharded
    ```
  }];
  let arguments = (ins Train_StateKind:$kind, SymbolNameAttr:$sym_name,
                       TypeAttrOf<Train_Tensor>:$type, OptionalAttr<AnyAttr>:$initial,
                       UnitAttr:$sharded);
  let assemblyFormat =
      "$kind $sym_name custom<StateType>($type, $initial) (`sharded` $sharded^)? attr-dict";
  let extraClassDeclaration = [{
    /// The type of what one rank holds: a piece if the state is sharded, or else the whole.
    ::mlir::RankedTensorType getHeldType();
  }];
  let hasVerifier = 1;
}

def Train_StepOp : Train_Op<"step", [
    Symbol, IsolatedFromAbove, SingleBlock, HasParent<"::mlir::ModuleOp">,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "One training step on one rank";
  let description = [{
    The arguments are this rank's share of the batch, and the caller knows them by their names. The
    first result is the loss, if it is a floating-point scalar.

    A pipeline has one step for each position along the axis `stage`, and a rank runs that of its
    own. All have the same inputs and result types. A stage holds the states that its step reads or
    commits.

    ```mlir
    train.step @train(%x: tensor<8x4xf32>) {
      ...
      train.return %loss : tensor<f32>
    }
    ```
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrArrayAttr:$input_names,
                       OptionalAttr<Train_IntAttr>:$stage);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $sym_name (`stage` $stage^ ` `)? `` custom<NamedInputs>($input_names, $region) attr-dict
  }];
  let hasVerifier = 1;
  let hasRegionVerifier = 1;
}

def Train_ReturnOp : Train_Op<"return", [Pure, Terminator, HasParent<"StepOp">]> {
  let summary = "Ends a step and gives its results";
  let arguments = (ins Variadic<Train_Tensor>:$values);
  let assemblyFormat = "attr-dict ($values^ `:` type($values))?";
}

def Train_ReadOp : Train_Op<"read", [Pure, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The value that a state had when the step began";
  let arguments = (ins FlatSymbolRefAttr:$state);
  let results = (outs Train_Tensor:$result);
  let assemblyFormat = "$state attr-dict `:` type($result)";
}

def Train_CommitOp : Train_Op<"commit", [
    HasParent<"StepOp">, MemoryEffects<[MemWrite]>,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "The value that a state has when the step ends";
  let description = [{ A step commits each state at most once. No `train.read` sees the value. }];
  let arguments = (ins FlatSymbolRefAttr:$state, Train_Tensor:$value);
  let assemblyFormat = "$state `=` $value attr-dict `:` type($value)";
}

def Train_ReportFaultOp
    : Train_Op<"report_fault", [HasParent<"StepOp">, MemoryEffects<[MemWrite]>]> {
  let summary = "Fails the step if the code is not 0";
  let description = [{
    A fault of check number `k` with the offending value `v` has the code
    `((32767 - k) << 48) + v + 2^47`, so the maximum of several codes is the earliest check's. The
    step still runs to its end: see `guard-state`.
  }];
  let arguments = (ins Train_I64Scalar:$code,
                       TypedArrayAttrBase<Train_CheckAttr, "an array of checks">:$checks);
  let assemblyFormat = "$code $checks attr-dict `:` type($code)";
}
