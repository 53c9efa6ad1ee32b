#include "compiler/importers/paddle/importer.h"

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "compiler/importers/paddle/lowerings.h"
#include "compiler/importers/paddle/update.h"
#include "compiler/importers/paddle/variables.h"
#include "dialects/train/elementwise_ops.h"
#include "dialects/train/random_ops.h"
#include "dialects/train/shape_ops.h"
#include "dialects/train/training_ops.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "mlir/IR/Verifier.h"
#include "passes/support/precision_marks.h"

namespace stepc::paddle {

using namespace mlir;
using namespace train;

namespace {

/// An op whose name ends in an underscore is the plain one, with its result put in its first
/// operand.
const Lowering* loweringOf(StringRef name) {
  const Lowering* exact = findLowering(name);
  return exact || !name.consume_back("_") ? exact : findLowering(name);
}

bool hasFloats(Value value) { return isa<FloatType>(getElementTypeOrSelf(value)); }

bool agrees(Expr tensor, const Result& declared) {
  auto fits = [](int64_t extent, int64_t expected) {
    return expected == kDynamic || extent == expected;
  };
  return tensor.elementType() == declared.element &&
         std::ranges::equal(tensor.shape(), declared.shape, fits);
}

/// Builds a step with the forward pass, whose first result is the loss.
class StepBuilder {
 public:
  StepBuilder(const Program& program, ModuleOp module)
      : program_(program),
        builder_(ImplicitLocOpBuilder::atBlockEnd(program.location, module.getBody())) {
    step_ = builder_.create<StepOp>("train", builder_.getArrayAttr({}), IntegerAttr());
    builder_.createBlock(&step_.getRegion());
  }

  /// Null after an error.
  StepOp build() {
    if (failed(checkSupported())) return nullptr;
    for (const Op& op : program_.ops) {
      if (failed(import(op))) return nullptr;
    }
    builder_.setLoc(program_.location);
    if (failed(finish())) return nullptr;
    for (Operation& op : llvm::make_early_inc_range(llvm::reverse(*step_.getBody()))) {
      if (isOpTriviallyDead(&op)) op.erase();
    }
    return step_;
  }

 private:
  /// An op that computes nothing. Its counts of operands and results are checked, unless kAny.
  struct Structural {
    static constexpr size_t kAny = -1;

    StringLiteral name;
    size_t operands;
    size_t results;
    LogicalResult (StepBuilder::*import)(const Op&, Call&);
  };

  static const Structural* findStructural(StringRef name) {
    static constexpr Structural kOps[] = {
        {"assign_out_", 2, 1, &StepBuilder::importAssignment},
        {"builtin.combine", Structural::kAny, 1, &StepBuilder::importCombine},
        {"builtin.parameter", 0, 1, &StepBuilder::importParameter},
        {"builtin.split", 1, Structural::kAny, &StepBuilder::importSplit},
        {"data", 0, 1, &StepBuilder::importInput},
        {"feed", 0, 1, &StepBuilder::importInput},
        {"fetch", 1, Structural::kAny, &StepBuilder::importOutput},
        {"share_data_", 1, 1, &StepBuilder::importDetach},
    };
    const auto* found = llvm::find_if(kOps, [&](const Structural& op) { return op.name == name; });
    return found == std::end(kOps) ? nullptr : found;
  }

  LogicalResult checkSupported() const {
    llvm::MapVector<StringRef, Location> unknown;
    for (const Op& op : program_.ops) {
      if (!findStructural(op.name) && !loweringOf(op.name)) unknown.insert({op.name, op.location});
    }
    if (unknown.empty()) return success();
    auto names = llvm::make_first_range(unknown);
    InFlightDiagnostic error = emitError(unknown.front().second)
                               << "these Paddle ops are not supported: " << llvm::join(names, ", ");
    if (llvm::any_of(names, [](StringRef name) { return name.ends_with("_grad"); }))
      return error << "; stepc adds the backward pass, so save the program before minimize()";
    for (auto [name, location] : llvm::drop_begin(unknown))
      error.attachNote(location) << name << " is first used here";
    return error;
  }

  LogicalResult import(const Op& op) {
    builder_.setLoc(op.location);
    // Paddle also unpacks the lists that only its backward pass uses, such as einsum's.
    if (op.name == "builtin.split" && op.operands.size() == 1 && !variables_.has(op.operands[0]))
      return success();
    SmallVector<Operand> operands;
    for (int64_t id : op.operands) {
      FailureOr<Operand> operand = read(op, id);
      if (failed(operand)) return failure();
      operands.push_back(std::move(*operand));
    }
    auto newKey = [this] { return newRandomKey(); };
    Call call(op, std::move(operands), builder_, known_, newKey);
    const Structural* structural = findStructural(op.name);
    if (!structural) return lower(op, call, *loweringOf(op.name));
    auto counts = [](size_t actual, size_t expected) {
      return expected == Structural::kAny || actual == expected;
    };
    return success(call.require(counts(op.operands.size(), structural->operands) &&
                                    counts(op.results.size(), structural->results),
                                "has the wrong number of operands or results") &&
                   succeeded((this->*structural->import)(op, call)) && !call.hasFailed() &&
                   succeeded(settle()));
  }

  FailureOr<Operand> read(const Op& op, int64_t id) {
    FailureOr<Operand> operand = variables_.read(op, id);
    used_.insert(id);
    if (failed(operand) || !stopped_.contains(id) || !hasGradient(*operand)) return operand;
    // Paddle passes the flag on to all that follows, whatever was written since.
    return emitError(op.location) << op.name << " uses a tensor that stops gradients, but was "
                                  << "assigned one that has a gradient; use concat or where";
  }

  LogicalResult lower(const Op& op, Call& call, const Lowering& lowering) {
    if (!call.require(!op.results.empty(), "has no result") || !call.matches(lowering.signature))
      return failure();
    const Result& first = op.results.front();
    if (!call.require(first.element || first.isList(),
                      "the type " + first.typeName + " is not supported"))
      return failure();
    if (!call.require(first.isList() == (lowering.kind == Lowering::Listing),
                      "has the wrong kind of result"))
      return failure();
    Exprs results = lowering.lower(call);
    if (call.hasFailed() ||
        failed(settle(lowering.kind == Lowering::Composite ? lowering.name : "")))
      return failure();
    if (first.isList()) return define(first, {results, /*isList=*/true});
    for (auto [tensor, declared] : llvm::zip(results, op.results)) {
      if (!tensor || declared.id == kAbsent) continue;
      if (!agrees(tensor, declared)) {
        return emitError(op.location) << op.name << " gives " << tensor.value().getType()
                                      << ", which is not the type that the program declares";
      }
      bool isInPlace =
          &declared == &first && StringRef(op.name).ends_with("_") && !op.operands.empty();
      if (failed(isInPlace ? write(op, op.operands.front(), tensor) : define(declared, {{tensor}})))
        return failure();
    }
    warnOfIdleDropout(op, call);
    return success();
  }

  /// Verifies and takes note of the ops that were built since the last call.
  LogicalResult settle(StringRef composite = "") {
    Block& body = *step_.getBody();
    for (auto next = settled_ ? ++settled_->getIterator() : body.begin(); next != body.end();
         ++next) {
      Operation* op = settled_ = &*next;
      if (failed(op->getName().verifyInvariants(op))) return failure();
      known_.learn(op);
      auto isVaried = [&](Value operand) { return varied_.contains(operand); };
      if (llvm::any_of(op->getOperands(), isVaried) && !isa<StopGradientOp>(op))
        varied_.insert_range(llvm::make_filter_range(op->getResults(), hasFloats));
      if (!composite.empty() && llvm::any_of(op->getOperands(), hasFloats) &&
          !isa<Viewing, CastOp, StopGradientOp>(op)) {
        op->setAttr(kPartOfMark, builder_.getStringAttr(composite));
      }
    }
    return success();
  }

  bool hasGradient(const Operand& operand) const {
    return llvm::any_of(operand.tensors, [&](Expr tensor) { return varied_.contains(tensor); });
  }

  Expr honourStop(const Result& declared, Expr tensor) {
    if (declared.stopsGradient) stopped_.insert(declared.id);
    return declared.stopsGradient && varied_.contains(tensor) ? detach(tensor) : tensor;
  }

  LogicalResult define(const Result& declared, Operand contents) {
    // A list's flag only sums up those of its tensors.
    if (!contents.isList) contents.tensors = {honourStop(declared, contents.tensors.front())};
    variables_.define(declared.id, std::move(contents));
    return settle();
  }

  LogicalResult write(const Op& op, int64_t target, Expr tensor) {
    if (failed(variables_.write(op, target, honourStop(op.results.front(), tensor))))
      return failure();
    variables_.rename(op.results.front().id, target);
    return settle();
  }

  void warnOfIdleDropout(const Op& op, Call& call) {
    if (op.name != "dropout" || !program_.update.empty() || !call.flag("is_test", false) ||
        call.number(2) == 0 || std::exchange(hasWarned_, true)) {
      return;
    }
    emitWarning(op.location) << "dropout drops nothing, since the program was saved for inference, "
                                "as paddle.jit.save always does";
  }

  /// Of an input or a parameter. Null after an error.
  RankedTensorType declaredType(const Op& op, Call& call) {
    const Result& result = op.results.front();
    std::string name = "'" + call.text("name").str() + "'";
    bool isKnown =
        call.require(name != "''", "needs a name") &&
        call.require(static_cast<bool>(result.element),
                     name + " has the type " + result.typeName + ", which is not supported") &&
        call.require(
            !llvm::is_contained(result.shape, kDynamic),
            name + " has a dynamic shape; save the program with a number for each extent") &&
        call.allows(result.shape);
    return isKnown ? RankedTensorType::get(result.shape, result.element) : nullptr;
  }

  LogicalResult importInput(const Op& op, Call& call) {
    RankedTensorType type = declaredType(op, call);
    if (!type) return failure();
    inputNames_.push_back(call.text("name"));
    Expr input(builder_, step_.getBody()->addArgument(type, op.location));
    variables_.define(op.results.front().id, {{input}}, Variables::Access::ReadOnly);
    return success();
  }

  ReadOp declareAndRead(StateKind kind, StringRef name, RankedTensorType type,
                        Attribute initial = {}) {
    OpBuilder(step_).create<StateOp>(builder_.getLoc(), kind, name, type, initial);
    return builder_.create<ReadOp>(type, name);
  }

  LogicalResult importParameter(const Op& op, Call& call) {
    RankedTensorType type = declaredType(op, call);
    if (!type) return failure();
    bool isTrained = call.flag("trainable") && isa<FloatType>(type.getElementType());
    ReadOp read = declareAndRead(isTrained ? StateKind::Parameter : StateKind::Buffer,
                                 call.text("name"), type);
    if (isTrained) {
      varied_.insert(read);
    } else {
      buffers_.emplace_back(&op, read);
    }
    variables_.define(op.results.front().id, {{Expr(builder_, read)}},
                      isTrained ? Variables::Access::ReadOnly : Variables::Access::Buffer);
    return success();
  }

  LogicalResult importOutput(const Op&, Call& call) {
    if (call.matches("t")) outputs_.emplace(call.integer("col"), call[0]);
    return success();
  }

  LogicalResult importCombine(const Op& op, Call& call) {
    if (!call.matches(std::string(op.operands.size(), 't'))) return failure();
    Operand list{{}, /*isList=*/true};
    for (size_t operand : llvm::seq(op.operands.size())) list.tensors.push_back(call[operand]);
    return define(op.results.front(), list);
  }

  LogicalResult importSplit(const Op& op, Call& call) {
    if (!call.require(call.list(0).size() == op.results.size(), "needs a result for each tensor"))
      return failure();
    for (auto [tensor, declared] : llvm::zip(call.list(0), op.results)) {
      if (!call.require(agrees(tensor, declared), "a part is not of the type that is declared") ||
          failed(define(declared, {{tensor}}))) {
        return failure();
      }
    }
    return success();
  }

  LogicalResult importAssignment(const Op& op, Call& call) {
    return success(call.matches("tt") && succeeded(write(op, op.operands[1], call[0])));
  }

  LogicalResult importDetach(const Op& op, Call& call) {
    if (!call.matches("t")) return failure();
    const Result& result = op.results.front();
    variables_.share(result.id, {{varied_.contains(call[0]) ? detach(call[0]) : call[0]}},
                     op.operands[0]);
    return success();
  }

  Expr newRandomKey() {
    if (!seed_) {
      auto type = RankedTensorType::get({}, builder_.getI64Type());
      seed_ = declareAndRead(StateKind::Setting, "seed", type, builder_.getZeroAttr(type));
    }
    return make<RandomKeyOp>(builder_, {}, builder_.getI64Type(), seed_.getResult(), Value(),
                             randomOps_++);
  }

  /// `paddle.static.save` marks no outputs. The loss is then the one number that has a gradient and
  /// no user.
  LogicalResult findLoss() {
    for (const Op& op : program_.ops) {
      for (const Result& result : op.results) {
        if (used_.contains(result.id) || op.name == "builtin.parameter") continue;
        Expr tensor = variables_.tensorOf(result.id);
        if (tensor && varied_.contains(tensor) && elementCount(tensor) == 1)
          outputs_.emplace(0, tensor);
      }
    }
    if (outputs_.size() == 1) return success();
    return emitError(program_.location)
           << "the program fetches nothing, and ends in " << outputs_.size()
           << " numbers that depend on a parameter; it must end in one, the loss";
  }

  LogicalResult finish() {
    if (outputs_.empty() && failed(findLoss())) return failure();
    Expr loss = outputs_.begin()->second;
    if (elementCount(loss) != 1 || !hasFloats(loss)) {
      return emitError(loss.value().getLoc())
             << "the first output must be the loss, which is one float, but it is "
             << loss.value().getType();
    }
    if (!varied_.contains(loss))
      return emitError(loss.value().getLoc(), "the loss depends on no parameter that is trained");
    Values results = {reshape(loss, {})};
    for (const auto& [column, output] : llvm::drop_begin(outputs_)) results.push_back(output);
    for (auto [op, read] : buffers_) {
      Expr last = variables_.tensorOf(op->results.front().id);
      if (last && last.value() != read.getResult())
        builder_.create<CommitOp>(read.getState(), last);
    }
    if (seed_) builder_.create<CommitOp>(seed_.getState(), Expr(builder_, seed_) + 1);
    step_.setInputNamesAttr(builder_.getStrArrayAttr(inputNames_));
    builder_.create<ReturnOp>(results);
    return success();
  }

  const Program& program_;
  ImplicitLocOpBuilder builder_;
  StepOp step_;
  /// The last op that `settle` has seen.
  Operation* settled_ = nullptr;
  Variables variables_;
  KnownValues known_;
  /// The values that depend on a trained parameter.
  DenseSet<Value> varied_;
  /// The ids that some op takes, and those with the flag stop_gradient.
  std::set<int64_t> used_;
  std::set<int64_t> stopped_;
  SmallVector<StringRef> inputNames_;
  std::multimap<int64_t, Expr> outputs_;
  SmallVector<std::pair<const Op*, ReadOp>> buffers_;
  ReadOp seed_;
  int64_t randomOps_ = 0;
  bool hasWarned_ = false;
};

void appendMinimize(StepOp step) {
  Operation* end = step.getBody()->getTerminator();
  OpBuilder builder(end);
  builder.create<MinimizeOp>(step.getLoc(), end->getOperand(0), Optimizer::Adamw,
                             builder.getDictionaryAttr({}));
}

}  // namespace

OwningOpRef<ModuleOp> importJson(StringRef text, StringRef name, MLIRContext& context) {
  std::optional<Program> program = readProgram(text, name, context);
  if (!program) return nullptr;
  OwningOpRef<ModuleOp> module = ModuleOp::create(program->location);
  StepOp step = StepBuilder(*program, *module).build();
  if (!step) return nullptr;
  if (program->update.empty()) {
    appendMinimize(step);
  } else if (failed(appendUpdate(step, program->update))) {
    return nullptr;
  }
  return succeeded(verify(*module)) ? std::move(module) : nullptr;
}

}  // namespace stepc::paddle
