#include "dialects/train/dialect.h"

#include <cmath>

#include "dialects/train/elementwise_ops.h"
#include "dialects/train/reference.h"
#include "dialects/train/registration.h"
#include "dialects/train/syntax.h"
#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/DialectImplementation.h"
#include "mlir/Interfaces/FoldInterfaces.h"

// clang-format off
#include "dialects/train/dialect.cc.inc"
#include "dialects/train/enums.cc.inc"
#include "dialects/train/interfaces.cc.inc"
#define GET_ATTRDEF_CLASSES
#include "dialects/train/attributes.cc.inc"
#define GET_TYPEDEF_CLASSES
#include "dialects/train/types.cc.inc"
// clang-format on

namespace stepc::train {

using namespace mlir;

namespace {

/// The one value of all the elements of an op's result, where its interfaces tell it.
std::optional<HostTensor> uniformResult(Operation* op, ArrayRef<Attribute> constants) {
  Value result = op->getResult(0);
  if (elementCount(result) == 0) return HostTensor({}, getElementTypeOrSelf(result));
  if (auto reducing = dyn_cast<Reducing>(op); reducing && elementCount(reducing.getInput()) == 0) {
    return identityOf(reducing.getReduction(), getElementTypeOrSelf(result));
  }
  if (isa<Viewing>(op)) return splatValue(constants[0]);
  if (!isa<Pointwise>(op) || llvm::is_contained(constants, nullptr)) return std::nullopt;
  Tensors operands;
  for (Attribute constant : constants) {
    std::optional<HostTensor> value = splatValue(constant);
    if (!value) return std::nullopt;
    operands.push_back(*value);
  }
  // An importer's op is folded before it is verified, and has no value for a type that it lacks.
  Tensors results = llvm::cast<Evaluable>(op).evaluate(operands, {});
  return results.empty() ? std::nullopt : std::optional(results.front());
}

/// Folds what no op's own folder did: a result that is empty or a splat becomes a constant.
struct SplatFolder : DialectFoldInterface {
  using DialectFoldInterface::DialectFoldInterface;

  LogicalResult fold(Operation* op, ArrayRef<Attribute> constants,
                     SmallVectorImpl<OpFoldResult>& results) const override {
    if (op->getNumResults() != 1 || !isa<Evaluable>(op)) return failure();
    std::optional<HostTensor> value = uniformResult(op, constants);
    if (!value) return failure();
    results.push_back(splatAttr(op->getResult(0).getType(), *value));
    return success();
  }
};

}  // namespace

void TrainDialect::initialize() {
  registerAttributesAndTypes();
  registerActivationOps(*this);
  registerAttentionOps(*this);
  registerCollectiveOps(*this);
  registerElementwiseOps(*this);
  registerFp8Ops(*this);
  registerImageOps(*this);
  registerIndexingOps(*this);
  registerKernelOps(*this);
  registerLayerOps(*this);
  registerLoopOps(*this);
  registerProductOps(*this);
  registerRandomOps(*this);
  registerReductionOps(*this);
  registerShapeOps(*this);
  registerStageOps(*this);
  registerStepOps(*this);
  registerTrainingOps(*this);
  addInterfaces<SplatFolder>();
}

void TrainDialect::registerAttributesAndTypes() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialects/train/attributes.cc.inc"
      >();
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialects/train/types.cc.inc"
      >();
}

Operation* TrainDialect::materializeConstant(OpBuilder& builder, Attribute value, Type type,
                                             Location location) {
  auto typed = dyn_cast<TypedAttr>(value);
  if (!typed || typed.getType() != type) return nullptr;
  return builder.create<ConstantOp>(location, type, typed);
}

Attribute NormalAttr::parse(AsmParser& parser, Type) {
  SMLoc location = parser.getCurrentLocation();
  FloatAttr deviation;
  if (parser.parseLess() || parseNumber(parser, deviation) || parser.parseGreater()) return {};
  return parser.getChecked<NormalAttr>(location, parser.getContext(), deviation);
}

void NormalAttr::print(AsmPrinter& printer) const {
  printer << '<';
  printNumber(printer, nullptr, getDeviationAttr());
  printer << '>';
}

LogicalResult NormalAttr::verify(function_ref<InFlightDiagnostic()> emitError,
                                 FloatAttr attribute) {
  double deviation = attribute.getValueAsDouble();
  if (std::isfinite(deviation) && deviation >= 0) return success();
  return emitError() << "a deviation must be finite and at least 0, not " << deviation;
}

Attribute IndexMapAttr::parse(AsmParser& parser, Type) {
  IndexMapAttr map;
  if (parser.parseLess() || parseIndexMap(parser, map) || parser.parseGreater()) return {};
  return map;
}

void IndexMapAttr::print(AsmPrinter& printer) const {
  printer << '<';
  printIndexMap(printer, nullptr, *this);
  printer << '>';
}

}  // namespace stepc::train
