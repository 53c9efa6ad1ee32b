// Primitives that apply a scalar function at every point.

include "dialects/train/interfaces.td"
include "mlir/IR/BuiltinAttributeInterfaces.td"

// In a kernel's body these ops take scalars.
class Train_ValuesOf<Type element, Type tensor> : AnyTypeOf<[tensor, element], tensor.summary>;
def Train_Values : Train_ValuesOf<Train_Element, Train_Tensor>;
def Train_Floats : Train_ValuesOf<Train_Float, Train_FloatTensor>;
def Train_Numbers : Train_ValuesOf<Train_Number, Train_NumberTensor>;
def Train_Integers : Train_ValuesOf<Train_Integer, Train_IntegerTensor>;
def Train_BitValues
    : Train_ValuesOf<Train_Bits, Train_TensorOf<Train_Bits, "a tensor of integers or booleans">>;
def Train_Booleans : Train_ValuesOf<I1, Train_TensorOf<I1, "a tensor of booleans">>;

class Train_PointwiseOp<string mnemonic, string text, int cost, list<OpInterface> interfaces>
    : Train_PureOp<mnemonic, [Pointwise] # interfaces> {
  let summary = text;
  string costDefinition = "int $cppClass::getCost() { return " # cost # "; }\n";
  let extraClassDefinition = costDefinition;
}

// The operands and the result have one element type.
class Train_UniformOp<string mnemonic, string text, int cost, list<OpInterface> interfaces>
    : Train_PointwiseOp<mnemonic, text, cost, interfaces> {
  let extraClassDefinition = costDefinition #
      "::llvm::LogicalResult $cppClass::verify() { return verifyUniformPointwise(*this); }";
}

class Train_UnaryOp<string mnemonic, string text, Type type, int cost = 1,
                    list<OpInterface> interfaces = [Differentiable]>
    : Train_UniformOp<mnemonic, text, cost, interfaces> {
  let arguments = (ins type:$input);
  let results = (outs type:$result);
  let assemblyFormat = "$input attr-dict `:` custom<Signature>(type($result), type($input))";
}

class Train_BinaryOp<string mnemonic, string text, Type type, int cost = 1,
                     list<OpInterface> interfaces = [Differentiable]>
    : Train_UniformOp<mnemonic, text, cost, interfaces> {
  let arguments = (ins type:$lhs, type:$rhs);
  let results = (outs type:$result);
  let assemblyFormat = [{
    $lhs `,` $rhs attr-dict `:` custom<Signature>(type($result), type($lhs), type($rhs))
  }];
}

let hasFolder = 1 in {
def Train_AddOp : Train_BinaryOp<"add", "Sum; integers wrap around", Train_Numbers>;
def Train_SubOp : Train_BinaryOp<"sub", "Difference", Train_Numbers>;
def Train_MulOp : Train_BinaryOp<"mul", "Product", Train_Numbers>;
}
def Train_DivOp : Train_BinaryOp<"div",
    "Quotient; of integers it is truncated, and -1 if the divisor is 0", Train_Numbers, 4>;
def Train_RemOp : Train_BinaryOp<"rem",
    "Remainder with the dividend's sign; of integers, the dividend if the divisor is 0",
    Train_Numbers, 20>;
def Train_MaxOp : Train_BinaryOp<"max",
    "The larger, or NaN if either is; a tie halves the gradient", Train_Numbers>;
def Train_MinOp : Train_BinaryOp<"min",
    "The smaller, or NaN if either is; a tie halves the gradient", Train_Numbers>;
def Train_PowOp : Train_BinaryOp<"pow",
    "Power; with a simple constant exponent it decomposes", Train_Floats, 60,
    [Differentiable, Decomposable]>;
def Train_Atan2Op : Train_BinaryOp<"atan2", "The angle of the point (rhs, lhs)", Train_Floats, 60>;

def Train_NegOp : Train_UnaryOp<"neg", "Negation", Train_Numbers>;
def Train_AbsOp : Train_UnaryOp<"abs", "Magnitude; its gradient at 0 is 0", Train_Numbers>;
def Train_FloorOp : Train_UnaryOp<"floor", "Rounds down", Train_Floats>;
def Train_RoundOp : Train_UnaryOp<"round", "Rounds to nearest, ties to even", Train_Floats>;
def Train_SqrtOp : Train_UnaryOp<"sqrt", "Square root", Train_Floats, 5>;
def Train_RsqrtOp : Train_UnaryOp<"rsqrt", "Reciprocal square root", Train_Floats, 9>;
def Train_ExpOp : Train_UnaryOp<"exp", "Exponential", Train_Floats, 12>;
def Train_Expm1Op : Train_UnaryOp<"expm1", "exp(x) - 1, accurate near 0", Train_Floats, 24>;
def Train_LogOp : Train_UnaryOp<"log", "Natural logarithm", Train_Floats, 16>;
def Train_Log1pOp : Train_UnaryOp<"log1p", "log(1 + x), accurate near 0", Train_Floats, 24>;
def Train_TanhOp : Train_UnaryOp<"tanh", "Hyperbolic tangent", Train_Floats, 16>;
def Train_ErfOp : Train_UnaryOp<"erf", "Error function", Train_Floats, 20>;
def Train_SinOp : Train_UnaryOp<"sin", "Sine", Train_Floats, 60>;
def Train_CosOp : Train_UnaryOp<"cos", "Cosine", Train_Floats, 60>;

def Train_AndOp : Train_BinaryOp<"and", "Bitwise and", Train_BitValues, 1, []>;
def Train_OrOp : Train_BinaryOp<"or", "Bitwise or", Train_BitValues, 1, []>;
def Train_XorOp : Train_BinaryOp<"xor", "Bitwise exclusive or", Train_BitValues, 1, []>;
def Train_NotOp : Train_UnaryOp<"not", "Bitwise complement", Train_BitValues, 1, []>;

// The count is unsigned, and one that reaches the width shifts every bit out.
def Train_ShiftLeftOp : Train_BinaryOp<"shift_left", "Shifts zeros in", Train_Integers, 1, []>;
def Train_ShiftRightOp
    : Train_BinaryOp<"shift_right", "Shifts copies of the sign in", Train_Integers, 1, []>;
def Train_ShiftRightLogicalOp
    : Train_BinaryOp<"shift_right_logical", "Shifts zeros in", Train_Integers, 1, []>;

def Train_CompareOp
    : Train_PointwiseOp<"compare", "Comparison; only `ne` holds if either is NaN", 1, []> {
  let arguments = (ins Train_Comparison:$comparison, Train_Values:$lhs, Train_Values:$rhs);
  let results = (outs Train_Booleans:$result);
  let assemblyFormat = "$comparison $lhs `,` $rhs" # signature;
}

def Train_SelectOp : Train_PointwiseOp<"select", "Chooses by a condition", 1, [Differentiable]> {
  let arguments = (ins Train_Booleans:$condition, Train_Values:$if_true, Train_Values:$if_false);
  let results = (outs Train_Values:$result);
  let assemblyFormat = "$condition `,` $if_true `,` $if_false" # signature;
  let hasFolder = 1;
}

def Train_CastOp : Train_PointwiseOp<"cast", "Converts the element type", 1, [Differentiable]> {
  let description = [{
    Floats round to nearest even, and FP8 saturates: infinity becomes its largest value. A float
    becomes an integer by truncation and saturates, with NaN as 0. A narrower integer wraps. Anything
    but 0 is true, and true is 1.
  }];
  let arguments = (ins Train_Values:$input);
  let results = (outs Train_Values:$result);
  let assemblyFormat = "$input" # signature;
  let hasFolder = 1;
}

def Train_BitcastOp
    : Train_PointwiseOp<"bitcast", "A float's bits as an integer of its width, or the reverse", 1, []> {
  let description = [{ A NaN stays one, but may not keep its other bits. }];
  let arguments = (ins Train_Numbers:$input);
  let results = (outs Train_Numbers:$result);
  let assemblyFormat = "$input" # signature;
}

def Train_ConstantOp : Train_PureOp<"constant", [], [ConstantLike, AllTypesMatch<["value", "result"]>]> {
  let summary = "Dense elements, or a number in a kernel";
  let arguments = (ins TypedAttrInterface:$value);
  let results = (outs Train_Values:$result);
  let assemblyFormat = "attr-dict $value";
  let hasFolder = 1;
}
