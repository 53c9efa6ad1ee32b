#ifndef STEPC_TRAIN_BASE_TD
#define STEPC_TRAIN_BASE_TD

include "mlir/IR/OpBase.td"
include "mlir/IR/AttrTypeBase.td"
include "mlir/IR/EnumAttr.td"

def Train_Dialect : Dialect {
  let name = "train";
  let cppNamespace = "::stepc::train";
  let summary = "A training step as pure dataflow on statically shaped tensors";
  let description = [{
    State is declared in the module. A `train.step` reads it into SSA values and commits new values
    once. Every tensor is dense and row-major.

    Named ops, such as `train.layer_norm`, stay whole through precision and differentiation. Then
    they decompose into primitives, which are fused into `train.kernel`s.
  }];
  let useDefaultAttributePrinterParser = 1;
  let useDefaultTypePrinterParser = 1;
  let hasConstantMaterializer = 1;
  let extraClassDeclaration = [{
    // Public, since each family adds its own ops: see registration.h.
    using ::mlir::Dialect::addOperations;

   private:
    void registerAttributesAndTypes();
  }];
}

//===------------------------------------------------------------------------------------------===//
// Types. Integers are signed, but for i1, which is a boolean.

def Train_Float : AnyTypeOf<[F32, F64, F16, BF16]>;
def Train_Integer : AnyTypeOf<[I8, I16, I32, I64]>;
def Train_Number : AnyTypeOf<[Train_Float, Train_Integer]>;
def Train_Bits : AnyTypeOf<[I1, Train_Integer]>;
// For storage only: there is no arithmetic on them.
def Train_Fp8 : AnyTypeOf<[F8E4M3FN, F8E5M2]>;
def Train_Element : AnyTypeOf<[I1, Train_Number, Train_Fp8]>;

class Train_TensorOf<Type element, string summary>
    : Type<And<[StaticShapeTensorOf<[element]>.predicate,
                CPred<"::stepc::isWithinLimits(::llvm::cast<::mlir::ShapedType>($_self))">,
                CPred<"!::llvm::cast<::mlir::RankedTensorType>($_self).getEncoding()">]>,
           summary # " (static shape, at most 16 dimensions and 2^40 elements)",
           "::mlir::RankedTensorType">;

def Train_Tensor : Train_TensorOf<Train_Element, "a tensor of floats, integers or booleans">;
def Train_FloatTensor : Train_TensorOf<Train_Float, "a tensor of floats">;
def Train_Fp8Tensor : Train_TensorOf<Train_Fp8, "a tensor of 8-bit floats">;
def Train_IntegerTensor : Train_TensorOf<Train_Integer, "a tensor of integers">;
def Train_NumberTensor : Train_TensorOf<Train_Number, "a tensor of floats or integers">;

class Train_ScalarOf<Type element, string summary>
    : Type<And<[Train_TensorOf<element, "">.predicate, HasAnyRankOfPred<[0]>]>, summary,
           "::mlir::RankedTensorType">;

def Train_FloatScalar : Train_ScalarOf<Train_Float, "a tensor of floats with rank 0">;
def Train_F32Scalar : Train_ScalarOf<F32, "a tensor<f32>">;
def Train_I64Scalar : Train_ScalarOf<I64, "a tensor<i64>">;

def Train_TableType : TypeDef<Train_Dialect, "Table"> {
  let mnemonic = "table";
  let summary = "The elements that one point of a kernel may choose from with `train.lookup`";
  let parameters = (ins "int64_t":$extent, "::mlir::Type":$elementType);
  let assemblyFormat = "`<` $extent `,` $elementType `>`";
}

//===------------------------------------------------------------------------------------------===//
// Attributes

class Train_Enum<string name, string summary, list<string> keywords>
    : I32EnumAttr<name, summary,
        !foreach(i, !range(keywords), I32EnumAttrCase<
            !toupper(!substr(keywords[i], 0, 1)) # !substr(keywords[i], 1), i, keywords[i]>)> {
  let cppNamespace = "::stepc::train";
}

def Train_StateKind
    : Train_Enum<"StateKind", "what a state is for", ["parameter", "buffer", "optimizer", "setting"]>;
def Train_Reduction
    : Train_Enum<"Reduction", "how values are combined", ["sum", "max", "min", "product"]>;
def Train_Comparison
    : Train_Enum<"Comparison", "a comparison", ["eq", "ne", "lt", "le", "gt", "ge"]>;
def Train_ScatterMode
    : Train_Enum<"ScatterMode", "what a scatter does to its target", ["set", "add"]>;
def Train_Activation
    : Train_Enum<"Activation", "what a product applies to its result", ["relu", "gelu"]>;
def Train_Optimizer : Train_Enum<"Optimizer", "an optimizer", ["adamw", "sgd"]>;

def Train_NormalAttr : AttrDef<Train_Dialect, "Normal"> {
  let mnemonic = "normal";
  let summary = "Initial values drawn from a normal distribution with mean 0";
  let parameters = (ins "::mlir::FloatAttr":$deviationAttr);
  let extraClassDeclaration = [{
    double getDeviation() const { return getDeviationAttr().getValueAsDouble(); }
  }];
  let hasCustomAssemblyFormat = 1;
  let genVerifyDecl = 1;
}

def Train_IndexMapAttr : AttrDef<Train_Dialect, "IndexMap"> {
  let mnemonic = "map";
  let summary = "Maps a point of an iteration space to a row-major position in a tensor";
  let description = [{ `#train.map<[64, 1] + 128>` maps `(i, j)` to `64 i + j + 128`. }];
  let parameters = (ins ArrayRefParameter<"int64_t">:$strides, "int64_t":$offset);
  let hasCustomAssemblyFormat = 1;
}

def Train_CheckAttr : AttrDef<Train_Dialect, "Check"> {
  let mnemonic = "check";
  let summary = "A fault's message, where `{}` stands for the offending value, and its source";
  let parameters = (ins "::mlir::StringAttr":$message, "::mlir::LocationAttr":$location);
  let assemblyFormat = "`<` $message `at` $location `>`";
}

// Written as a bare number, such as `epsilon 1.0e-5`, through custom<Number>.
def Train_NumberAttr : Attr<F64Attr.predicate, "a number"> {
  let storageType = "::mlir::FloatAttr";
  let returnType = "double";
  let convertFromStorage = "$_self.getValueAsDouble()";
  let constBuilderCall = "$_builder.getF64FloatAttr($0)";
}

def Train_IntAttr : TypedSignlessIntegerAttrBase<I64, "int64_t", "an integer"> {
  let convertFromStorage = "$_self.getInt()";
}

#endif  // STEPC_TRAIN_BASE_TD
