#include "dialects/train/step_ops.h"

#include <string>

#include "dialects/train/registration.h"
#include "dialects/train/syntax.h"
#include "dialects/train/verification.h"
#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/DenseSet.h"
#include "llvm/ADT/StringExtras.h"

namespace stepc::train {

using namespace mlir;

namespace {

ParseResult parseMeshAxes(OpAsmParser& parser, ArrayAttr& names, DenseI64ArrayAttr& sizes) {
  Builder& builder = parser.getBuilder();
  SmallVector<Attribute> strings;
  SmallVector<int64_t> numbers;
  auto parseAxis = [&]() -> ParseResult {
    std::string name;
    if (parser.parseKeywordOrString(&name) || parser.parseEqual()) return failure();
    strings.push_back(builder.getStringAttr(name));
    return parser.parseInteger(numbers.emplace_back());
  };
  if (parser.parseCommaSeparatedList(parseAxis)) return failure();
  names = builder.getArrayAttr(strings);
  sizes = builder.getDenseI64ArrayAttr(numbers);
  return success();
}

void printMeshAxes(OpAsmPrinter& printer, Operation*, ArrayAttr names, DenseI64ArrayAttr sizes) {
  llvm::ListSeparator comma;
  for (auto [name, size] : llvm::zip(names.getAsValueRange<StringAttr>(), sizes.asArrayRef())) {
    printer << StringRef(comma);
    printer.printKeywordOrString(name);
    printer << " = " << size;
  }
}

ParseResult parseStateType(OpAsmParser& parser, TypeAttr& typeAttr, Attribute& initial) {
  Type type;
  if (parser.parseColonType(type)) return failure();
  typeAttr = TypeAttr::get(type);
  if (failed(parser.parseOptionalEqual())) return success();
  return parser.parseAttribute(initial, type);
}

void printStateType(OpAsmPrinter& printer, Operation*, TypeAttr type, Attribute initial) {
  printer << ": " << type.getValue();
  if (!initial) return;
  printer << " = ";
  printer.printAttributeWithoutType(initial);
}

}  // namespace
}  // namespace stepc::train

#define GET_OP_CLASSES
#include "dialects/train/step_ops.cc.inc"

namespace stepc::train {

void registerStepOps(TrainDialect& dialect) {
  dialect.addOperations<
#define GET_OP_LIST
#include "dialects/train/step_ops.cc.inc"
      >();
}

namespace {

constexpr int64_t kMaxRanks = 1 << 20;

/// Whether `name` is printed and parsed unchanged as the name of a value.
bool isValueName(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) && llvm::all_of(name, [](char letter) {
    return llvm::isAlnum(letter) || StringRef("$._-").contains(letter);
  });
}

bool isTrainTensor(Type type) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor && isWithinLimits(tensor) && isElementType(tensor.getElementType()) &&
         !tensor.getEncoding();
}

LogicalResult verifyOnlyTrainOps(StepOp step) {
  WalkResult walk = step.walk([&](Operation* op) -> WalkResult {
    if (op->getDialect() == step->getDialect()) return WalkResult::advance();
    return op->emitOpError("cannot be in a step, which holds only train ops");
  });
  return failure(walk.wasInterrupted());
}

LogicalResult verifySingleCommits(StepOp step) {
  DenseMap<Attribute, CommitOp> commits;
  for (CommitOp commit : step.getOps<CommitOp>()) {
    auto [first, isNew] = commits.try_emplace(commit.getStateAttr(), commit);
    if (isNew) continue;
    InFlightDiagnostic error = commit.emitOpError()
                               << "commits " << commit.getStateAttr() << " a second time";
    error.attachNote(first->second.getLoc()) << "it is first committed here";
    return error;
  }
  return success();
}

}  // namespace

// train.mesh

SmallVector<MeshAxis> meshOf(Operation* op) {
  auto module = isa<ModuleOp>(op) ? llvm::cast<ModuleOp>(op) : op->getParentOfType<ModuleOp>();
  SmallVector<MeshAxis> axes;
  if (module && !module.getOps<MeshOp>().empty()) {
    MeshOp mesh = *module.getOps<MeshOp>().begin();
    // A verifier may ask before the mesh itself has been verified.
    if (mesh.getNamesAttr() && mesh.getSizesAttr()) {
      for (auto [name, size] : llvm::zip(mesh.getNames(), mesh.getSizes())) {
        if (auto text = dyn_cast<StringAttr>(name); text && size > 0) axes.push_back({text, size});
      }
    }
  }
  if (llvm::none_of(axes, [](MeshAxis axis) { return axis.name == kDataAxis; })) {
    axes.push_back({kDataAxis, 1});
  }
  return axes;
}

std::optional<int64_t> axisSize(Operation* op, StringRef axis) {
  for (MeshAxis candidate : meshOf(op)) {
    if (candidate.name == axis) return candidate.size;
  }
  return std::nullopt;
}

LogicalResult verifyMeshAxis(Operation* op, StringRef axis) {
  // The data axis always exists, which saves searching a module that has no mesh for each op.
  if (axis == kDataAxis || axisSize(op, axis)) return success();
  return op->emitOpError() << "names the axis \"" << axis << "\", which the mesh does not have";
}

LogicalResult MeshOp::verify() {
  if (getNames().empty() || getNames().size() != getSizes().size()) {
    return emitOpError() << "needs at least one axis and a size for each, but has "
                         << getNames().size() << " names and " << getSizes().size() << " sizes";
  }
  DenseSet<Attribute> seen;
  int64_t ranks = 1;
  for (auto [name, size] : llvm::zip(getNames(), getSizes())) {
    if (!seen.insert(name).second) return emitOpError() << "names the axis " << name << " twice";
    if (!llvm::isASCII(llvm::cast<StringAttr>(name)))
      return emitOpError() << "needs an ASCII name, not " << name;
    if (size < 1) return emitOpError() << "axis " << name << " cannot have size " << size;
    if (size > kMaxRanks / ranks) return emitOpError() << "has more than " << kMaxRanks << " ranks";
    ranks *= size;
  }
  for (Operation* op = (*this)->getPrevNode(); op; op = op->getPrevNode()) {
    if (!isa<MeshOp>(op)) continue;
    InFlightDiagnostic error = emitOpError("is the module's second mesh");
    error.attachNote(op->getLoc()) << "the first is here";
    return error;
  }
  return success();
}

// train.state, train.read and train.commit

RankedTensorType pieceType(ShapedType whole, int64_t ranks) {
  return RankedTensorType::get(pieceSize(whole.getNumElements(), ranks), whole.getElementType());
}

RankedTensorType StateOp::getHeldType() {
  return getSharded() ? pieceType(getType(), axisSize(*this, kDataAxis).value_or(1)) : getType();
}

LogicalResult StateOp::verify() {
  if (getSharded() && getKind() != StateKind::Optimizer) {
    return emitOpError() << "is a " << stringifyStateKind(getKind())
                         << ", but only optimizer state can be sharded";
  }
  Type element = getType().getElementType();
  if (getKind() == StateKind::Parameter && !isa<FloatType>(element)) {
    return emitOpError() << "is a parameter, so it must hold floats, not " << element;
  }
  Attribute initial = getInitialAttr();
  if (!initial || (isa<NormalAttr>(initial) && isa<FloatType>(element))) return success();
  auto elements = dyn_cast<DenseIntOrFPElementsAttr>(initial);
  if (elements && elements.getType() == getType()) return success();
  return emitOpError() << "initial value " << initial << " does not fit " << getType();
}

LogicalResult verifyStateUse(Operation* op, FlatSymbolRefAttr name, ShapedType type,
                             SymbolTableCollection& symbols) {
  auto state = symbols.lookupNearestSymbolFrom<StateOp>(op, name);
  if (!state) return op->emitOpError() << name << " is not a state";
  RankedTensorType held = state.getHeldType();
  if (held.getShape() == type.getShape() && held.getElementType() == type.getElementType()) {
    return success();
  }
  InFlightDiagnostic error = op->emitOpError() << "uses " << name << " as " << type;
  error.attachNote(state.getLoc())
      << (state.getSharded() ? "it is sharded into pieces of " : "it is declared as ") << held;
  return error;
}

LogicalResult ReadOp::verifySymbolUses(SymbolTableCollection& symbols) {
  return verifyStateUse(*this, getStateAttr(), getType(), symbols);
}

LogicalResult CommitOp::verifySymbolUses(SymbolTableCollection& symbols) {
  return verifyStateUse(*this, getStateAttr(), getValue().getType(), symbols);
}

// train.step

LogicalResult verifyInputNames(Operation* op, ArrayAttr names, Block& body) {
  if (names.size() != body.getNumArguments()) {
    return op->emitOpError() << "has " << body.getNumArguments() << " inputs but " << names.size()
                             << " names for them";
  }
  DenseSet<Attribute> seen;
  for (auto name : names.getAsRange<StringAttr>()) {
    if (!isValueName(name)) return op->emitOpError() << name << " is not a valid input name";
    if (!seen.insert(name).second) return op->emitOpError() << "has two inputs named " << name;
  }
  return success();
}

void StepOp::getAsmBlockArgumentNames(Region& region, OpAsmSetValueNameFn setName) {
  nameInputs(getInputNames(), region, setName);
}

LogicalResult verifyStage(Operation* op, std::optional<int64_t> stage) {
  if (!stage) return success();
  if (failed(verifyMeshAxis(op, kStageAxis))) return failure();
  int64_t stages = axisSize(op, kStageAxis).value_or(1);
  if (*stage >= 0 && *stage < stages) return success();
  return op->emitOpError() << "is stage " << *stage << ", but the mesh has " << stages << " stages";
}

LogicalResult StepOp::verify() { return verifyStage(*this, getStage()); }

LogicalResult StepOp::verifyRegions() {
  if (failed(verifyInputNames(*this, getInputNames(), *getBody()))) return failure();
  for (auto [name, type] : llvm::zip(getInputNames(), getBody()->getArgumentTypes())) {
    if (isTrainTensor(type)) continue;
    return emitOpError() << "input " << name << " must be a tensor of floats, integers or booleans "
                         << "(static shape, at most 16 dimensions and 2^40 elements), not " << type;
  }
  if (failed(verifyOnlyTrainOps(*this))) return failure();
  if (!isa<ReturnOp>(getBody()->back())) return emitOpError("must end with train.return");
  return verifySingleCommits(*this);
}

}  // namespace stepc::train
