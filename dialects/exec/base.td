// The exec dialect, its types and its interfaces.

#ifndef STEPC_EXEC_BASE_TD
#define STEPC_EXEC_BASE_TD

include "dialects/train/base.td"
include "mlir/IR/BuiltinTypeInterfaces.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

def Exec_Dialect : Dialect {
  let name = "exec";
  let cppNamespace = "::stepc::exec";
  let summary = "A training step as commands on memory";
  let description = [{
    A buffer is a dense row-major view that owns its memory; `exec.view` picks elements of one by an
    offset and strides. Commands declare the views that they read and write, and run in order on the
    compute stream. A transfer, which is a collective or a message, runs beside them, from its
    place in that order until its completion is awaited.

    The module's mesh and state are declared as in the `train` dialect.
  }];
  let dependentDialects = ["::stepc::train::TrainDialect"];
  let useDefaultTypePrinterParser = 1;
}

def Exec_ViewType : TypeDef<Exec_Dialect, "View", [ShapedTypeInterface]> {
  let mnemonic = "view";
  let summary = "Elements in memory";
  let parameters = (ins ArrayRefParameter<"int64_t">:$shape, "::mlir::Type":$elementType);
  let builders = [TypeBuilderWithInferredContext<
      (ins "::llvm::ArrayRef<int64_t>":$shape, "::mlir::Type":$elementType),
      "return $_get(elementType.getContext(), shape, elementType);">];
  let extraClassDeclaration = [{
    bool hasRank() const { return true; }
    ::mlir::ShapedType cloneWith(std::optional<::llvm::ArrayRef<int64_t>> shape,
                                 ::mlir::Type elementType) const {
      return ::llvm::cast<::mlir::ShapedType>(get(shape.value_or(getShape()), elementType));
    }
  }];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Exec_CompletionType : TypeDef<Exec_Dialect, "Completion"> {
  let mnemonic = "completion";
  let summary = "The end of a transfer";
}

def Exec_Read : Arg<Exec_ViewType, "", [MemRead]>;
def Exec_Written : Arg<Exec_ViewType, "", [MemWrite]>;
def Exec_Updated : Arg<Exec_ViewType, "", [MemRead, MemWrite]>;

class Exec_Op<string mnemonic, list<Trait> traits = []> : Op<Exec_Dialect, mnemonic, traits> {
  let hasVerifier = 1;
}

def Exec_InProgram : ParentOneOf<["ProgramOp", "MicroBatchesOp"]>;

class Exec_BodyOp<string mnemonic, list<Trait> traits = []>
    : Exec_Op<mnemonic, traits # [Exec_InProgram]>;

def Exec_Transfer : OpInterface<"Transfer"> {
  let cppNamespace = "::stepc::exec";
  let description = [{
    Starts communication on dense views. Until the completion is awaited, which it must be, once and
    in the same block, no command may touch what the transfer writes, or write what it reads.
  }];
  let methods = [
    InterfaceMethod<"The mesh axis along which the other ranks lie.", "::llvm::StringRef",
                    "getAxis">,
    InterfaceMethod<"What an `exec.wait` awaits.", "::mlir::Value", "getCompletion">,
    InterfaceMethod<"The views that say how much travels: whole tensors, never their pieces.",
                    "::mlir::OperandRange", "getPayload", (ins), [{}],
                    [{ return $_op->getOperands(); }]>,
  ];
}

def Exec_Message : OpInterface<"Message", [Exec_Transfer]> {
  let cppNamespace = "::stepc::exec";
  let description = [{ A transfer between two stages. Any other is a collective. }];
  let methods = [
    InterfaceMethod<"The other rank's position along the axis.", "int64_t", "getPeer">,
    InterfaceMethod<"What is sent or received.", "::mlir::Value", "getView">,
  ];
}

#endif  // STEPC_EXEC_BASE_TD
