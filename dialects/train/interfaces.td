#ifndef STEPC_TRAIN_INTERFACES_TD
#define STEPC_TRAIN_INTERFACES_TD

include "dialects/train/base.td"
include "mlir/Interfaces/SideEffectInterfaces.td"

class Train_Interface<string name, string summary> : OpInterface<name> {
  let cppNamespace = "::stepc::train";
  let description = summary;
}

def Evaluable : Train_Interface<"Evaluable", "An op with reference semantics."> {
  let methods = [InterfaceMethod<[{
      Computes the results plainly, from the op's definition and not from its decomposition. Inside
      a kernel, an operand holds a scalar's value at every point.
    }], "std::vector<::stepc::HostTensor>", "evaluate",
    (ins "::llvm::ArrayRef<::stepc::HostTensor>":$operands,
         "const ::stepc::train::EvaluationContext&":$context)>];
}

def Differentiable : Train_Interface<"Differentiable", "An op with a gradient rule."> {
  let methods = [InterfaceMethod<[{
      Given the gradients of the results, builds those of the operands. A null value stands for
      zero, both ways, but the results' gradients are never all null. A gradient may keep dimensions
      that the operand was broadcast along: the caller sums them, and erases what it does not need.
    }], "::llvm::SmallVector<::mlir::Value>", "buildGradients",
    (ins "::mlir::ImplicitLocOpBuilder&":$builder, "::mlir::ValueRange":$gradients)>];
}

def Decomposable : Train_Interface<"Decomposable", "An op that is defined by simpler ones."> {
  let methods = [InterfaceMethod<[{
      Builds values equal to the results, or returns none if this instance is a primitive.
    }], "::llvm::SmallVector<::mlir::Value>", "decompose",
    (ins "::mlir::ImplicitLocOpBuilder&":$builder)>];
}

def Pointwise : Train_Interface<"Pointwise", [{
    A primitive that applies one scalar function at every point. Its operands broadcast as in NumPy.
    Inside a kernel it takes scalars.
  }]> {
  let methods = [
    InterfaceMethod<[{
        Builds the function from arith and math ops, for every target. The operands are all scalars
        or all vectors of one shape, with f16 and bf16 widened to f32, and so is `type`, the
        result's.
      }], "::mlir::Value", "buildArithmetic",
      (ins "::mlir::ImplicitLocOpBuilder&":$builder, "::mlir::Type":$type,
           "::mlir::ValueRange":$operands)>,
    InterfaceMethod<"The cost of one element, in additions.", "int", "getCost">,
  ];
}

def Reducing : Train_Interface<"Reducing", "A primitive that combines elements along axes."> {
  let methods = [
    InterfaceMethod<"", "::mlir::TypedValue<::mlir::RankedTensorType>", "getInput">,
    InterfaceMethod<"The axes, in rising order.", "::llvm::ArrayRef<int64_t>", "getAxes">,
    InterfaceMethod<"", "::stepc::train::Reduction", "getReduction">,
  ];
}

def Viewing : Train_Interface<"Viewing", "A primitive that only picks elements of its operand."> {
  let methods = [InterfaceMethod<[{
      Where each element of the result is in the operand, by row-major position.
    }], "::stepc::Layout", "getLayout">];
}

def Indexing : Train_Interface<"Indexing", [{
    An op that uses values as indices. It clamps one that is out of range, so it is always safe to
    run; `check-indices` makes such an index a fault.
  }]> {
  let methods = [InterfaceMethod<"", "::stepc::train::IndexUse", "getIndexUse">];
}

def GradientUser : Train_Interface<"GradientUser", [{
    An op that takes finished gradients, which must therefore be the same on every rank.
  }]> {
  let methods = [InterfaceMethod<"", "::mlir::MutableOperandRange", "getGradientOperands">];
}

class Train_Op<string mnemonic, list<Trait> traits = []> : Op<Train_Dialect, mnemonic, traits> {
  // Ends the syntax of most ops.
  string signature = " attr-dict `:` functional-type(operands, results)";
}

// A module's body is a graph, where an op could use its own result and be folded for ever.
def Train_NotAtModuleLevel : PredOpTrait<"it is in a step or a kernel",
    CPred<"!::llvm::isa_and_present<::mlir::ModuleOp>($_op.getParentOp())">>;

// A function from tensors to tensors. `interfaces` lists what it implements beside Evaluable.
class Train_PureOp<string mnemonic, list<OpInterface> interfaces, list<Trait> traits = []>
    : Train_Op<mnemonic, [Pure, Train_NotAtModuleLevel] # traits #
          !foreach(interface, [Evaluable] # interfaces, DeclareOpInterfaceMethods<interface>)> {
  let hasVerifier = 1;
}

#endif  // STEPC_TRAIN_INTERFACES_TD
