// The exec dialect's types, syntax and registration.

#include "dialects/exec/attention_ops.h"
#include "dialects/exec/ops.h"
#include "dialects/exec/place.h"
#include "dialects/train/syntax.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/DialectImplementation.h"

namespace stepc::exec {

using namespace mlir;
using train::parseIndexMap, train::parseNamedInputs, train::parseSpace;
using train::printIndexMap, train::printNamedInputs, train::printSpace;

namespace {

/// The rest of `<4x8xf32>`, after its opening bracket.
Type parseViewBody(AsmParser& parser) {
  Shape shape;
  Type element;
  SMLoc start = parser.getCurrentLocation();
  if (parser.parseDimensionList(shape, /*allowDynamic=*/false) || parser.parseType(element) ||
      parser.parseGreater()) {
    return {};
  }
  return parser.getChecked<ViewType>(start, parser.getContext(), ArrayRef(shape), element);
}

/// `<4xf32>, <f32>`, which may be empty.
ParseResult parseViewTypes(OpAsmParser& parser, SmallVectorImpl<Type>& types) {
  if (failed(parser.parseOptionalLess())) return success();
  while (Type type = parseViewBody(parser)) {
    types.push_back(type);
    if (failed(parser.parseOptionalComma())) return success();
    if (parser.parseLess()) break;
  }
  return failure();
}

/// The generated parser would insist on an optional type's full name.
ParseResult parseViewType(OpAsmParser& parser, Type& type) {
  ViewType view;
  if (parser.parseCustomTypeWithFallback(view)) return failure();
  type = view;
  return success();
}

void printViewType(OpAsmPrinter& printer, Operation*, Type type) {
  cast<ViewType>(type).print(printer);
}

void printViewTypes(OpAsmPrinter& printer, Operation*, TypeRange types) {
  llvm::interleaveComma(types, printer, [&](Type type) { cast<ViewType>(type).print(printer); });
}

}  // namespace
}  // namespace stepc::exec

// clang-format off
#include "dialects/exec/dialect.cc.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/exec/types.cc.inc"
#include "dialects/exec/interfaces.cc.inc"
#define GET_OP_CLASSES
#include "dialects/exec/ops.cc.inc"
#define GET_OP_CLASSES
#include "dialects/exec/transfer_ops.cc.inc"
// clang-format on

namespace stepc::exec {

void ExecDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/exec/types.cc.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/exec/ops.cc.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "dialects/exec/transfer_ops.cc.inc"
      >();
  addOperations<AttentionOp, AttentionGradOp>();
}

Type ViewType::parse(AsmParser& parser) {
  return parser.parseLess() ? Type() : parseViewBody(parser);
}

void ViewType::print(AsmPrinter& printer) const {
  printer << '<';
  for (int64_t extent : getShape()) printer << extent << 'x';
  printer << getElementType() << '>';
}

LogicalResult ViewType::verify(function_ref<InFlightDiagnostic()> emitError,
                               ArrayRef<int64_t> shape, Type element) {
  if (!train::isElementType(element)) return emitError() << "a view cannot hold " << element;
  if (!isWithinLimits(shape)) {
    return emitError() << "a view has at most " << kMaxRank << " dimensions and 2^40 elements";
  }
  return success();
}

void ProgramOp::getAsmBlockArgumentNames(Region& region, OpAsmSetValueNameFn setName) {
  train::nameInputs(getInputNames(), region, setName);
}

void MatmulOp::getEffects(SmallVectorImpl<MemoryEffects::EffectInstance>& effects) {
  for (OpOperand& operand : (*this)->getOpOperands()) {
    bool isWritten = &operand == &getOutMutable() || isOneOf(operand, getPreActivationMutable());
    if (!isWritten || getAccumulate()) effects.emplace_back(MemoryEffects::Read::get(), &operand);
    if (isWritten) effects.emplace_back(MemoryEffects::Write::get(), &operand);
  }
}

}  // namespace stepc::exec
