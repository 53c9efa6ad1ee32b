#include "compiler/importers/stablehlo/import.h"

#include <string>

#include "compiler/importers/stablehlo/collectives.h"
#include "compiler/importers/stablehlo/converter.h"
#include "compiler/importers/stablehlo/numbers.h"
#include "compiler/importers/stablehlo/screening.h"
#include "compiler/importers/stablehlo/sharding.h"
#include "compiler/importers/stablehlo/signature.h"
#include "compiler/importers/stablehlo/syntax.h"
#include "dialects/train/layer_ops.h"
#include "dialects/train/step_ops.h"
#include "dialects/train/unsigned_marks.h"
#include "mlir/IR/Verifier.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

Rules allRules() {
  Rules rules;
  addBitRules(rules);
  addCollectiveRules(rules);
  addControlFlowRules(rules);
  addConvolutionRules(rules);
  addElementwiseRules(rules);
  addFunctionRules(rules);
  addIndexingRules(rules);
  addProductRules(rules);
  addReductionRules(rules);
  addShapeRules(rules);
  addShardingRules(rules);
  addSliceRules(rules);
  addSortingRules(rules);
  return rules;
}

/// `main`, or else the one public function. Null after an error.
func::FuncOp findEntry(ModuleOp module) {
  func::FuncOp entry = module.lookupSymbol<func::FuncOp>("main");
  auto candidates = llvm::filter_to_vector(module.getOps<func::FuncOp>(),
                                           [](func::FuncOp each) { return each.isPublic(); });
  if (!entry && candidates.size() == 1) entry = candidates.front();
  if (entry && !entry.isExternal()) return entry;
  emitError(module.getLoc(), "a StableHLO program needs a function @main with a body");
  return nullptr;
}

bool isUnsigned(Type type) { return getElementTypeOrSelf(type).isUnsignedInteger(); }

/// JAX does not say what a state is for. It is taken for a parameter if a result or a product
/// depends on it, and any other that holds floats for the optimizer's.
void inferStateKinds(train::StepOp step) {
  SymbolTable states(step->getParentOp());
  DenseSet<Operation*> forward;
  for (Operation& op : llvm::reverse(*step.getBody())) {
    bool isForward = isa<train::ReturnOp, train::MatmulOp>(op) || forward.contains(&op);
    for (Value operand : op.getOperands()) {
      if (isForward) forward.insert(operand.getDefiningOp());
    }
    auto read = dyn_cast<train::ReadOp>(op);
    if (!read || !isa<FloatType>(read.getType().getElementType())) continue;
    states.lookup<train::StateOp>(read.getState())
        .setKind(isForward ? train::StateKind::Parameter : train::StateKind::Optimizer);
  }
}

/// Builds a step with the inputs, states and results of a function.
class StepBuilder {
 public:
  StepBuilder(func::FuncOp main, SmallVector<Argument> arguments)
      : main_(main),
        arguments_(std::move(arguments)),
        top_(positionOf(main), main),
        step_(top_.create<train::StepOp>(main.getSymNameAttr(), top_.getArrayAttr({}), nullptr)) {
    step_.getRegion().emplaceBlock();
    top_.setInsertionPoint(step_);
  }

  LogicalResult build(const Rules& rules, SymbolTable& functions) {
    Converter converter(rules, functions, top_.getLoc(), *step_.getBody());
    FailureOr<Exprs> results = converter.run(main_.getBody(), bindArguments(converter.builder()));
    if (failed(results)) return failure();
    auto returned = main_.front().back().getOperandTypes();
    if (!llvm::equal(returned, main_.getResultTypes()))
      return emitError(top_.getLoc()) << "@" << main_.getName() << " returns other types";
    commitAndReturn(converter.builder(), *results);
    for (Operation& op : llvm::make_early_inc_range(llvm::reverse(*step_.getBody()))) {
      if (isOpTriviallyDead(&op)) op.erase();
    }
    return success();
  }

  train::StepOp step() const { return step_; }
  ArrayRef<Attribute> unsignedMarks() const { return unsignedMarks_; }

 private:
  Exprs bindArguments(ImplicitLocOpBuilder& body) {
    Exprs values;
    SmallVector<Attribute> inputNames;
    for (auto [argument, declared] : llvm::zip_equal(arguments_, main_.getArgumentTypes())) {
      auto type =
          llvm::cast<RankedTensorType>(declared).clone(signless(getElementTypeOrSelf(declared)));
      StringAttr name = top_.getStringAttr(argument.name);
      if (argument.next) {
        top_.create<train::StateOp>(train::StateKind::Buffer, name, type, nullptr);
        values.emplace_back(body, body.create<train::ReadOp>(type, name));
      } else {
        inputNames.push_back(name);
        values.emplace_back(body, step_.getBody()->addArgument(type, top_.getLoc()));
      }
      if (isUnsigned(declared))
        unsignedMarks_.push_back(argument.next ? Attribute(FlatSymbolRefAttr::get(name)) : name);
    }
    step_.setInputNamesAttr(top_.getArrayAttr(inputNames));
    return values;
  }

  void commitAndReturn(ImplicitLocOpBuilder& body, Exprs results) {
    for (const Argument& argument : arguments_) {
      if (!argument.next) continue;
      body.create<train::CommitOp>(argument.name, std::exchange(results[*argument.next], Expr()));
    }
    SmallVector<Value> returned;
    for (auto [result, declared] : llvm::zip_equal(results, main_.getResultTypes())) {
      if (!result) continue;
      if (isUnsigned(declared))
        unsignedMarks_.push_back(top_.getStringAttr(Twine(returned.size())));
      returned.push_back(result);
    }
    body.create<train::ReturnOp>(returned);
  }

  func::FuncOp main_;
  SmallVector<Argument> arguments_;
  /// Builds in the module.
  ImplicitLocOpBuilder top_;
  train::StepOp step_;
  SmallVector<Attribute> unsignedMarks_;
};

void eraseSource(ModuleOp module) {
  for (Operation& op : llvm::make_early_inc_range(module.getOps())) {
    if (isa_and_present<train::TrainDialect>(op.getDialect())) continue;
    op.dropAllUses();
    op.erase();
  }
  module->setDiscardableAttrs(ArrayRef<NamedAttribute>());
}

}  // namespace

LogicalResult importStablehlo(ModuleOp module) {
  for (Operation& op : module.getOps()) {
    if (op.getName().getDialectNamespace() != "vhlo") continue;
    reportVersioned(op.getLoc());
    return failure();
  }
  if (module.getOps<func::FuncOp>().empty()) return success();
  for (Operation& op : module.getOps()) {
    if (isa_and_present<train::TrainDialect>(op.getDialect()))
      return emitError(op.getLoc(), "a module cannot hold both StableHLO and train ops");
  }
  func::FuncOp main = findEntry(module);
  if (!main) return failure();
  Rules rules = allRules();
  SymbolTable functions(module);
  if (failed(screen(main, rules, functions)) || failed(declareMesh(module))) return failure();
  FailureOr<SmallVector<Argument>> arguments = readArguments(main);
  if (failed(arguments)) return failure();
  StepBuilder step(main, std::move(*arguments));
  if (failed(step.build(rules, functions))) return failure();
  eraseSource(module);
  inferStateKinds(step.step());
  keepOwnRows(step.step());
  if (!step.unsignedMarks().empty()) {
    module->setAttr(train::kUnsignedAttribute,
                    ArrayAttr::get(module.getContext(), step.unsignedMarks()));
  }
  return verify(module);
}

}  // namespace stepc::stablehlo
