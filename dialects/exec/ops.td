// The structure of a program, its buffers and the commands that compute.

include "dialects/exec/base.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"
include "mlir/IR/OpAsmInterface.td"
include "mlir/IR/SymbolInterfaces.td"

//===------------------------------------------------------------------------------------------===//
// Structure

def Exec_ProgramOp : Exec_Op<"program", [
    Symbol, IsolatedFromAbove, SingleBlock, NoTerminator, HasParent<"::mlir::ModuleOp">,
    DeclareOpInterfaceMethods<OpAsmOpInterface, ["getAsmBlockArgumentNames"]>]> {
  let summary = "One training step on one rank";
  let description = [{
    The arguments are the caller's input buffers, which are only read. `plan-memory` sets the size
    of the arena, in bytes. A pipeline is one program for each stage.
  }];
  let arguments = (ins SymbolNameAttr:$sym_name, StrArrayAttr:$input_names,
                       OptionalAttr<Train_IntAttr>:$stage,
                       OptionalAttr<Train_IntAttr>:$arena_bytes);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = [{
    $sym_name (`stage` $stage^)? (`arena` $arena_bytes^)?
    custom<NamedInputs>($input_names, $region) attr-dict
  }];
  let hasRegionVerifier = 1;
}

def Exec_MicroBatchesOp : Exec_Op<"micro_batches", [
    RecursiveMemoryEffects, SingleBlock, NoTerminator, NoRegionArguments, HasParent<"ProgramOp">]> {
  let summary = "Runs its body for the first `count` micro-batches";
  let description = [{
    A buffer declared in the body holds nothing from one micro-batch to the next. The body may have
    messages, but no collectives.

    An `exec.turn` cuts the body into a forward and a backward half. With `ahead k`, the loop runs
    `k` forward halves, then a backward and a forward half by turns, and then the backward halves
    that are left. Micro-batch `i` uses slot `i % k`.
  }];
  let arguments = (ins Train_IntAttr:$count, OptionalAttr<Train_IntAttr>:$ahead);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$count (`ahead` $ahead^)? attr-dict-with-keyword $region";
  let extraClassDeclaration = [{
    /// How many micro-batches are under way at once.
    int64_t getSlotCount() { return getAhead().value_or(1); }
  }];
}

def Exec_TurnOp
    : Exec_Op<"turn", [HasParent<"MicroBatchesOp">, MemoryEffects<[MemRead, MemWrite]>]> {
  let summary = "Ends the forward half of a pipelined loop's body, and starts the backward half";
  let assemblyFormat = "attr-dict";
  let hasVerifier = 0;
}

def Exec_GroupOp : Exec_BodyOp<"group", [
    RecursiveMemoryEffects, SingleBlock, NoTerminator, NoRegionArguments]> {
  let summary = "Launches that run as one, in any order or at once";
  let description = [{ None of them touches what another writes. }];
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "attr-dict-with-keyword $region";
  let hasVerifier = 0;
  let hasRegionVerifier = 1;
}

def Exec_KernelOp : Exec_Op<"kernel", [
    Symbol, IsolatedFromAbove, SingleBlock, HasParent<"::mlir::ModuleOp">]> {
  let summary = "The iteration space and body of a `train.kernel`, shared by its launches";
  let arguments = (ins SymbolNameAttr:$sym_name, DenseI64ArrayAttr:$space,
                       DenseI64ArrayAttr:$reduced);
  let regions = (region SizedRegion<1>:$region);
  let assemblyFormat = "$sym_name custom<Space>($space, $reduced) attr-dict-with-keyword $region";
  let hasVerifier = 0;
  let hasRegionVerifier = 1;
}

//===------------------------------------------------------------------------------------------===//
// Buffers and views

class Exec_BufferOp<string mnemonic, string text, list<Trait> traits = [Pure, Exec_InProgram]>
    : Exec_Op<mnemonic, traits> {
  let summary = text;
  let results = (outs Exec_ViewType:$buffer);
  string type = " attr-dict `:` type($buffer)";
}

def Exec_StateOp : Exec_BufferOp<"state", "The caller's memory for a state, named once a program",
    [Pure, HasParent<"ProgramOp">, DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let arguments = (ins FlatSymbolRefAttr:$state);
  let assemblyFormat = "$state" # type;
  let hasVerifier = 0;
}

def Exec_ResultOp : Exec_BufferOp<"result", "The caller's memory for a result",
                                  [HasParent<"ProgramOp">]> {
  let arguments = (ins Train_IntAttr:$index);
  let assemblyFormat = "$index" # type;
  let hasVerifier = 0;
}

def Exec_ConstantOp : Exec_BufferOp<"constant", "Read-only elements, stored in the artifact"> {
  let arguments = (ins ElementsAttr:$value);
  let assemblyFormat = "$value" # type;
}

def Exec_AxisIndexOp
    : Exec_BufferOp<"axis_index", "This rank's position along a mesh axis, a read-only i64"> {
  let arguments = (ins StrAttr:$axis);
  let assemblyFormat = "$axis" # type;
}

def Exec_AllocOp : Exec_BufferOp<"alloc", "Memory in the arena, with no defined contents",
                                 [Exec_InProgram]> {
  let description = [{
    It is in use from its first access to its last, wherever this op stands. `plan-memory` sets its
    offset, in bytes. A buffer that both halves of a loop use exists once for each of the loop's
    slots, `stride` bytes apart.
  }];
  let arguments = (ins OptionalAttr<Train_IntAttr>:$offset, OptionalAttr<Train_IntAttr>:$stride);
  let builders = [OpBuilder<(ins "::mlir::Type":$type),
                            "build($_builder, $_state, type, nullptr, nullptr);">];
  let results = (outs Res<Exec_ViewType, "", [MemAlloc]>:$buffer);
  let assemblyFormat = "(`at` $offset^)? (`stride` $stride^)?" # type;
}

def Exec_CoalesceTensorOp : Exec_BufferOp<"coalesce_tensor", "A bucket in the arena",
                                          [Exec_InProgram]> {
  let description = [{
    Slot `i` holds `sizes[i]` elements from `offsets[i]` on, and the gaps are set to zero here. With
    dense inputs, one for each slot, it copies them in. Without, the slots are left to later commands.

    ```mlir
    %bucket = exec.coalesce_tensor offsets [0, 64] sizes [32, 8]
        copying %dw, %db : <4x8xf32>, <8xf32> -> <72xf32>
    ```
  }];
  let arguments = (ins DenseI64ArrayAttr:$offsets, DenseI64ArrayAttr:$sizes,
                       Arg<Variadic<Exec_ViewType>, "", [MemRead]>:$inputs,
                       OptionalAttr<Train_IntAttr>:$offset);
  let results = (outs Res<Exec_ViewType, "", [MemAlloc, MemWrite]>:$buffer);
  let assemblyFormat = [{
    (`at` $offset^)? `offsets` $offsets `sizes` $sizes
    (`copying` $inputs^ `:` custom<ViewTypes>(type($inputs)))? attr-dict `->` type($buffer)
  }];
}

def Exec_MicroBatchOp : Exec_BufferOp<"micro_batch",
    "The current micro-batch's piece of a dense view", [Pure, HasParent<"MicroBatchesOp">]> {
  let description = [{
    Piece `i` starts `i` pieces into the source. It counts as a buffer of its own, so a loop that
    writes the source's memory may reach it through this one op only.
  }];
  let arguments = (ins Exec_ViewType:$source);
  let assemblyFormat = "$source attr-dict `:` type($source) `->` type($buffer)";
}

def Exec_ViewOp : Exec_BodyOp<"view", [Pure]> {
  let summary = "Picks elements of a dense view by an index map";
  let description = [{
    ```mlir
    %transposed = exec.view %matrix[1, 8] : <4x8xf32> -> <8x4xf32>
    %second_row = exec.view %matrix[1] + 8 : <4x8xf32> -> <8xf32>
    ```
  }];
  let arguments = (ins Exec_ViewType:$source, Train_IndexMapAttr:$map);
  let results = (outs Exec_ViewType:$result);
  let assemblyFormat =
      "$source `` custom<IndexMap>($map) attr-dict `:` type($source) `->` type($result)";
}

//===------------------------------------------------------------------------------------------===//
// Commands

def Exec_LaunchOp : Exec_Op<"launch", [
    ParentOneOf<["ProgramOp", "MicroBatchesOp", "GroupOp"]>, AttrSizedOperandSegments,
    DeclareOpInterfaceMethods<SymbolUserOpInterface>]> {
  let summary = "Runs a kernel";
  let description = [{
    An input has the shape of the iteration space, after the extent of its table if it is one. An
    output has that shape too, or, with one element for each row, has size 1 on the reduced axes. An
    output may be the very elements of an input that is not a table; no other overlap is allowed. A
    peak has size 1 on every axis, and is the very element of its initial input.
  }];
  let arguments = (ins FlatSymbolRefAttr:$kernel,
                       Arg<Variadic<Exec_ViewType>, "", [MemRead]>:$inputs,
                       Arg<Variadic<Exec_ViewType>, "", [MemWrite]>:$outputs,
                       DefaultValuedOptionalStrAttr<StrAttr, "">:$group);
  let assemblyFormat = [{
    $kernel `` `(` $inputs `)` `into` $outputs attr-dict
    `:` `(` custom<ViewTypes>(type($inputs)) `)` `->` custom<ViewTypes>(type($outputs))
  }];
}

def Exec_Scale
    : Type<CPred<"$_self == ViewType::get({}, ::mlir::Float32Type::get($_self.getContext()))">,
           "a single f32", "::stepc::exec::ViewType">,
      BuildableType<"ViewType::get({}, $_builder.getF32Type())">;

def Exec_MatmulOp : Exec_BodyOp<"matmul", [
    AttrSizedOperandSegments, DeclareOpInterfaceMethods<MemoryEffectsOpInterface>,
    OptionalTypesMatchWith<"the pre-activation has the type of `out`", "out", "pre_activation",
                           "$_self">]> {
  let summary = "A batched matrix product by the target's library";
  let description = [{
    Writes `lhs * rhs + bias` to `out`, or adds it with `accumulate`. The batch axes are equal, and
    the bias is a dense vector with one element for each column. Each matrix is stored by rows or by
    columns, but `out` by rows if there is a bias. The types are those of a primitive `train.matmul`.

    With scales, it is a `train.scaled_matmul`: `lhs` and `out` are stored by rows and `rhs` by
    columns, at offsets and strides that are multiples of 16. With an activation, it is a
    `train.activated_matmul`, and `out` and the pre-activation are dense.

    ```mlir
    exec.matmul %x, %w scales %a, %b into %y : <4x16xf8E4M3FN>, <16x32xf8E4M3FN> -> <4x32xbf16>
    exec.matmul %x, %w into %y then gelu keeping %z : <4x16xf32>, <16x32xf32> -> <4x32xf32>
    ```
  }];
  let arguments = (ins Exec_ViewType:$lhs, Exec_ViewType:$rhs, Exec_ViewType:$out,
                       Optional<Exec_ViewType>:$bias, Optional<Exec_Scale>:$lhs_scale,
                       Optional<Exec_Scale>:$rhs_scale, Optional<Exec_ViewType>:$pre_activation,
                       UnitAttr:$accumulate, OptionalAttr<Train_Activation>:$activation);
  let assemblyFormat = [{
    $lhs `,` $rhs (`scales` $lhs_scale^ `,` $rhs_scale)? (`bias` $bias^)? `into` $out
    (`accumulate` $accumulate^)? (`then` $activation^)? (`keeping` $pre_activation^)? attr-dict
    `:` type($lhs) `,` type($rhs) (`,` custom<ViewType>(type($bias))^)? `->` type($out)
  }];
}

def Exec_ScatterOp : Exec_BodyOp<"scatter"> {
  let summary = "A `train.scatter` in place, whose indices have the shape of its updates";
  let arguments = (ins Train_ScatterMode:$mode, Exec_Updated:$target, Exec_Read:$indices,
                       Exec_Read:$updates, Train_IntAttr:$axis);
  let assemblyFormat = [{
    $mode $target `[` $indices `]` `,` $updates `axis` $axis attr-dict
    `:` type($target) `,` type($indices) `,` type($updates)
  }];
}

def Exec_CopyOp : Exec_BodyOp<"copy", [AllTypesMatch<["source", "destination"]>]> {
  let summary = "Copies between views that do not overlap";
  let arguments = (ins Exec_Read:$source, Exec_Written:$destination);
  let assemblyFormat = "$source `into` $destination attr-dict `:` type($source)";
}

def Exec_ReportFaultOp : Exec_BodyOp<"report_fault", [MemoryEffects<[MemWrite]>]> {
  let summary = "A `train.report_fault`";
  let arguments = (ins Exec_Read:$code,
                       TypedArrayAttrBase<Train_CheckAttr, "an array of checks">:$checks);
  let assemblyFormat = "$code $checks attr-dict `:` type($code)";
}
