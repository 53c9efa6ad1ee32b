#include "compiler/importers/stablehlo/converter.h"

#include "compiler/importers/stablehlo/numbers.h"
#include "llvm/Support/SaveAndRestore.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

constexpr size_t kMostDepth = 128;
/// A GPT's step takes about 4000 for each layer.
constexpr int64_t kMostWork = int64_t{1} << 22;

bool areScalars(TypeRange types) {
  return llvm::all_of(types, [](Type type) { return llvm::cast<ShapedType>(type).getRank() == 0; });
}

bool areEmpty(ValueRange values) {
  return llvm::all_of(values, [](Value value) { return elementCount(value) == 0; });
}

Exprs emptyResults(SourceOp& op) {
  return llvm::map_to_vector<2>(op->getResults(), [&](Value result) {
    return train::full(op.builder(), shapeOf(result), signless(getElementTypeOrSelf(result)), 0);
  });
}

std::string describe(TypeRange types) {
  std::string text;
  llvm::raw_string_ostream stream(text);
  llvm::interleaveComma(types, stream);
  return "(" + text + ")";
}

std::string describe(ArrayRef<Expr> values) {
  return describe(llvm::map_to_vector(values, [](Expr each) { return each.value().getType(); }));
}

}  // namespace

Location positionOf(Location location, Location fallback) {
  auto range = location->findInstanceOf<FileLineColRange>();
  if (!range) return fallback;
  return FileLineColLoc::get(range.getFilename(), range.getStartLine(), range.getStartColumn());
}

Location positionOf(func::FuncOp function) {
  Location unknown = UnknownLoc::get(function.getContext());
  return positionOf(function.getLoc(), positionOf(function.back().back().getLoc(), unknown));
}

func::FuncOp calleeOf(Operation* op, SymbolTable& functions) {
  auto name =
      op->getAttrOfType<FlatSymbolRefAttr>(isa<func::CallOp>(op) ? "callee" : "decomposition");
  return name ? functions.lookup<func::FuncOp>(name.getAttr()) : nullptr;
}

bool isReturn(Operation* op) {
  return llvm::is_contained({"func.return", "stablehlo.return", "sdy.return"},
                            op->getName().getStringRef());
}

Converter::Converter(const Rules& rules, SymbolTable& functions, Location location, Block& target)
    : rules_(rules), functions_(functions), builder_(location, &target, target.end()) {
  builder_.setListener(this);
}

FailureOr<Exprs> Converter::run(Region& region, ArrayRef<Expr> arguments) {
  if (failed(checkEntry(region, arguments))) return failure();
  Block& block = region.front();
  frames_.emplace_back().region = &region;
  for (auto [argument, value] : llvm::zip_equal(block.getArguments(), arguments))
    frames_.back().values[argument] = value;
  Location caller = builder_.getLoc();
  for (Operation& op : llvm::drop_end(block)) {
    builder_.setLoc(positionOf(op.getLoc(), caller));
    if (failed(convert(&op))) return failure();
  }
  builder_.setLoc(caller);
  FailureOr<Exprs> results = operandsOf(&block.back());
  frames_.pop_back();
  return results;
}

FailureOr<Exprs> Converter::runPointwise(Region& region, ArrayRef<Expr> arguments) {
  llvm::SaveAndRestore mode(isPointwise_, true);
  return run(region, arguments);
}

void Converter::notifyOperationInserted(Operation* op, OpBuilder::InsertPoint) {
  work_ += 1 + op->getNumOperands();
}

LogicalResult Converter::checkEntry(Region& region, ArrayRef<Expr> arguments) {
  auto error = [&] { return emitError(builder_.getLoc()); };
  auto function = dyn_cast<func::FuncOp>(region.getParentOp());
  std::string name =
      function ? "@" + function.getName().str() : "a region of " + nameOf(region.getParentOp());
  if (!region.hasOneBlock() || region.front().empty() || !isReturn(&region.front().back()))
    return error() << name << " must be one block that ends in a return";
  if (llvm::any_of(frames_, [&](const Frame& frame) { return frame.region == &region; }))
    return error() << name << " calls itself, and recursion is not supported";
  if (frames_.size() == kMostDepth)
    return error() << "calls and regions are nested more than " << kMostDepth << " deep";
  TypeRange declared(region.getArguments());
  if (!fits(arguments, declared) || (isPointwise_ && !areScalars(declared)))
    return error() << name << " takes " << describe(declared) << ", not " << describe(arguments);
  if (isPointwise_ && !areScalars(region.front().back().getOperandTypes()))
    return error() << name << " must return scalars";
  return success();
}

LogicalResult Converter::convert(Operation* op) {
  notifyOperationInserted(op, {});
  if (work_ > kMostWork) {
    return emitError(builder_.getLoc(),
                     "the program is too large once its calls are inlined and its loops unrolled");
  }
  FailureOr<Exprs> operands = operandsOf(op);
  if (failed(operands)) return failure();
  SourceOp source(op, std::move(*operands), *this);
  Exprs results = applyRule(source);
  if (source.hasFailed()) return failure();
  if (!fits(results, op->getResultTypes())) {
    source.expect(
        false, "it gives " + describe(results) + ", not " + describe(TypeRange(op->getResults())));
    return failure();
  }
  for (auto [result, value] : llvm::zip_equal(op->getResults(), results))
    frames_.back().values[result] = value;
  return success();
}

Exprs Converter::applyRule(SourceOp& op) {
  auto found = rules_.find(nameOf(op.operator->()));
  if (!op.expect(found != rules_.end(), "it must end its block")) return {};
  const Rule& rule = found->second;
  if (!op.expect(rule.operands == Rule::kVariadic || rule.operands == std::ssize(op.operands()),
                 "it takes " + Twine(rule.operands) + " operands")) {
    return {};
  }
  if (isPointwise_ && !(rule.reach == Rule::kPointwise && areScalars(op->getOperandTypes()) &&
                        areScalars(op->getResultTypes()))) {
    return op.refuse("is not supported in a body, which may hold only elementwise ops on scalars");
  }
  // No op has an effect beside its results.
  return areEmpty(op->getResults()) ? emptyResults(op) : rule.convert(op);
}

FailureOr<Exprs> Converter::operandsOf(Operation* op) {
  Exprs operands;
  for (Value operand : op->getOperands()) {
    Region* region = operand.getParentRegion();
    const auto* frame =
        llvm::find_if(frames_, [&](const Frame& each) { return each.region == region; });
    Value value = frame == frames_.end() ? Value() : frame->values.lookup(operand);
    if (!value) return emitError(builder_.getLoc()) << nameOf(op) << " uses a value too early";
    operands.emplace_back(builder_, value);
  }
  return operands;
}

bool Converter::fits(ArrayRef<Expr> values, TypeRange declared) const {
  return std::ranges::equal(values, llvm::to_vector(declared), [&](Expr value, Type type) {
    return value.elementType() == signless(getElementTypeOrSelf(type)) &&
           (isPointwise_ || value.shape() == llvm::cast<ShapedType>(type).getShape());
  });
}

}  // namespace stepc::stablehlo
