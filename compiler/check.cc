#include "compiler/check.h"

#include <cmath>
#include <utility>

#include "compiler/checking/unrounded.h"
#include "interpreter/comparison.h"
#include "interpreter/signature.h"
#include "mlir/Pass/PassManager.h"

namespace stepc {

using namespace mlir;

namespace {

/// What these add only shows in a step that has a fault or overflows.
constexpr StringRef kSafeguards[] = {"check-indices", "scale-loss", "guard-state"};

LogicalResult runSilently(PipelineStage stage, ModuleOp module) {
  ScopedDiagnosticHandler silence(module.getContext(), [](Diagnostic&) { return success(); });
  PassManager manager(module.getContext());
  manager.addPass(std::move(stage.pass));
  return manager.run(module);
}

/// A copy in which gradients that the interpreter cannot take itself are spelled out, so that the
/// passes before `autodiff` are checked too. If that fails, the pipeline will say why.
OwningOpRef<ModuleOp> runnableCopy(ModuleOp module) {
  OwningOpRef<ModuleOp> copy = module.clone();
  for (PipelineStage& stage : llvm::cantFail(buildPipeline({}))) {
    if (!llvm::is_contained({"expand-minimize", "autodiff"}, stage.pass->getArgument())) continue;
    if (!findObstacle(*copy)) break;
    if (failed(runSilently(std::move(stage), *copy))) return module.clone();
  }
  return copy;
}

const HostTensor* lossOf(const RankOutcome& outcome) {
  if (outcome.results.empty()) return nullptr;
  const HostTensor& first = outcome.results.front();
  return first.isFloat() && first.shape().empty() ? &first : nullptr;
}

/// Each rank's loss and nothing else, or nothing if the step has no loss.
std::vector<RankOutcome> lossesOf(ArrayRef<RankOutcome> outcomes) {
  std::vector<RankOutcome> losses;
  for (const RankOutcome& outcome : outcomes) {
    if (const HostTensor* loss = lossOf(outcome))
      losses.emplace_back().results = {unrounded(*loss)};
  }
  return losses;
}

/// Whether only the gradients overflowed, and a smaller loss scale may mend that.
bool isSkippedForScale(const RankOutcome& outcome) {
  auto skipped = outcome.state.find("amp.skipped");
  const HostTensor* loss = lossOf(outcome);
  return skipped != outcome.state.end() && skipped->second.size() == 1 &&
         skipped->second.real(0) != 0 && (loss == nullptr || std::isfinite(loss->real(0)));
}

std::vector<RankData> unroundedData(std::vector<RankData> data) {
  for (RankData& rank : data) {
    for (HostTensor& input : rank.inputs) input = unrounded(input);
    for (auto& [name, state] : rank.state) state = unrounded(state);
  }
  return data;
}

auto cancelledBy(Session& session) {
  return [&session](Operation&, ValueFinder) { return session.continuePhase(); };
}

/// Passes add states, so only a finished copy of the program shows whether every name that is given
/// exists. If there can be none, the pipeline will say why.
LogicalResult verifyNames(Session& session, const PipelineOptions& options, const CheckData& data) {
  if (data.inputs.empty() && data.states.empty()) return success();
  std::optional<std::vector<PipelineStage>> stages =
      llvm::expectedToStdOptional(buildPipeline(options));
  if (!stages) return success();
  OwningOpRef<ModuleOp> copy = session.module().clone();
  for (PipelineStage& stage : *stages) {
    if (failed(session.continuePhase())) return failure();
    if (failed(runSilently(std::move(stage), *copy))) return success();
  }
  FailureOr<Signature> signature = signatureOf(*copy);
  return failed(signature) ? failure() : data.verifyAllUsed(*signature);
}

}  // namespace

FailureOr<std::string> Checker::judge(StringRef pass, PipelineStage::Purpose purpose) {
  // Until then a share's loss may be the mean of no labels, although the whole batch's is fine.
  bool isLastChance = pass == "accumulate" && !reference_;
  seesWholeBatch_ |= pass == "accumulate";
  OperationFingerPrint seen(session_.module());
  if (std::exchange(lastSeen_, seen) == seen && !isLastChance)
    return std::string("changes nothing");

  Duty duty = dutyOf(pass, purpose);
  if (duty == Duty::None) reference_.reset();
  OwningOpRef<ModuleOp> module = runnableCopy(session_.module());
  if (std::optional<Obstacle> obstacle = findObstacle(*module)) {
    reference_.reset();
    return "cannot be interpreted yet: " + obstacle->reason;
  }
  if (failed(prepareData(*module, duty))) return failure();
  FailureOr<Run> ran = run(pass, std::move(module));
  if (failed(ran)) return failure();
  if (const std::optional<Overflow>& overflow = ran->overflow) {
    if (duty == Duty::None && !seesWholeBatch_) {
      if (!earlyOverflow_) earlyOverflow_ = overflow;
      return std::string("gives numbers that are not finite");
    }
    return emitError(overflow->location)
           << (duty == Duty::None ? "" : ("after " + pass + ", ").str()) << overflow->description;
  }
  if (std::optional<Overflow> early = std::exchange(earlyOverflow_, std::nullopt)) {
    emitWarning(early->location) << "the passes up to " << pass
                                 << " are not checked, since before it " << early->description;
  }
  FailureOr<Trial> trial = widen(pass, std::move(ran->trial));
  if (failed(trial) || failed(compare(pass, *trial, duty))) return failure();
  if (duty == Duty::Keep && purpose != PipelineStage::Purpose::Completes) {
    bool isOwnJudge = pass == "autodiff" && referenceUsedAutodiff_;
    return std::string(isOwnJudge ? "runs, but gave the reference its gradients too"
                                  : "keeps the result");
  }
  reference_ = std::move(*trial);
  referenceUsedAutodiff_ = findObstacle(session_.module()).has_value();
  if (duty == Duty::Keep) return std::string("keeps the result");
  return std::string(duty == Duty::None ? "runs" : "keeps the result but for rounding") +
         ", and is the reference from here on";
}

Checker::Duty Checker::dutyOf(StringRef pass, PipelineStage::Purpose purpose) const {
  if (!reference_) return Duty::None;
  if (purpose == PipelineStage::Purpose::Rounds) return Duty::KeepButForRounding;
  bool keeps =
      purpose != PipelineStage::Purpose::Completes || llvm::is_contained(kSafeguards, pass);
  return keeps ? Duty::Keep : Duty::None;
}

LogicalResult Checker::prepareData(ModuleOp module, Duty duty) {
  FailureOr<Signature> signature = signatureOf(module);
  if (failed(signature)) return failure();
  auto isKnown = [&](train::StateOp state) {
    return data_.front().state.contains(state.getSymName());
  };
  if (duty != Duty::None && llvm::all_of(signature->states, isKnown)) return success();
  FailureOr<std::vector<RankData>> data = given_.forProgram(*signature, microBatches_);
  if (failed(data)) return failure();
  if (duty == Duty::None) data_ = *data;
  for (auto [old, fresh] : llvm::zip(data_, *data)) old.state.merge(fresh.state);
  return success();
}

FailureOr<Checker::Run> Checker::run(StringRef pass, OwningOpRef<ModuleOp> module) {
  OverflowTracer tracer;
  FailureOr<std::vector<RankOutcome>> outcomes =
      interpret(*module, data_, [&](Operation& op, ValueFinder find) {
        tracer.observe(op, find);
        return session_.continuePhase();
      });
  if (failed(outcomes)) return failToRun("after " + pass);
  std::optional<Overflow> overflow = tracer.conclude();
  if (overflow && isSkippedForScale(outcomes->front())) {
    warnOnce(overflow->location,
             overflow->description + "; such a step is skipped, and the loss scale halved");
    overflow.reset();
  }
  if (const std::optional<std::string>& fault = outcomes->front().fault) {
    if (!given_.inputs.empty()) return session_.fail("the step fails on this batch: " + *fault);
    warnOnce(module->getLoc(),
             "the updates are not checked, since the step fails on the made-up data: " + *fault);
  }
  return Run{{std::move(module), data_, std::move(*outcomes)}, overflow};
}

FailureOr<Trial> Checker::widen(StringRef pass, Trial trial) {
  OwningOpRef<ModuleOp> wide = unroundedCopy(*trial.module);
  if (!wide) return std::move(trial);
  std::vector<RankData> data = unroundedData(std::move(trial.data));
  FailureOr<std::vector<RankOutcome>> exact = interpret(*wide, data, cancelledBy(session_));
  if (failed(exact)) return failToRun("in f32 after " + pass);
  if (std::optional<std::string> difference = findDifference(
          lossesOf(*exact), lossesOf(trial.outcomes), Tolerance::ofNarrowestType(*trial.module))) {
    return session_.fail("after " + pass + ", the loss is far from f32's: " + *difference);
  }
  return Trial{std::move(wide), std::move(data), std::move(*exact)};
}

LogicalResult Checker::compare(StringRef pass, const Trial& trial, Duty duty) {
  if (duty == Duty::None) {
    // Only a NaN differs from itself, and in commands nothing else looks for one.
    std::optional<std::string> nan = findDifference(trial.outcomes, trial.outcomes);
    return nan ? session_.fail("the result is not a number after " + pass + ": " + *nan)
               : success();
  }
  // A step that has a fault is meant to change nothing, once it is guarded.
  bool hasFault =
      llvm::any_of(trial.outcomes, [](const RankOutcome& rank) { return rank.fault.has_value(); });
  if (hasFault && llvm::is_contained(kSafeguards, pass)) return success();
  // A pass that rounds also rounds constants, which widening cannot undo.
  ModuleOp narrowest = duty == Duty::Keep ? trial.module.get() : session_.module();
  auto drift = findDrift(*reference_, trial, narrowest, cancelledBy(session_));
  if (failed(drift)) return failToRun("after " + pass);
  return *drift ? session_.fail("the result differs after " + pass + ": " + **drift) : success();
}

LogicalResult Checker::failToRun(const Twine& when) const {
  return session_.isCancelled() ? failure() : session_.fail("the program does not run " + when);
}

void Checker::warnOnce(Location location, const Twine& message) {
  if (!std::exchange(hasWarned_, true)) emitWarning(location, message);
}

LogicalResult check(Source source, const PipelineOptions& options, const CheckData& data,
                    VerdictHandler verdicts, const DiagnosticHandler& handler,
                    const ProgressHandler& progress) {
  Session session(handler, progress);
  if (failed(session.startPhase("reading")) || failed(session.parse(source)) ||
      failed(verifyNames(session, options, data))) {
    return failure();
  }
  Checker checker(session, data, options.accumulate);
  LogicalResult ran =
      session.runPipeline(options, [&](StringRef pass, PipelineStage::Purpose purpose) {
        FailureOr<std::string> verdict = checker.judge(pass, purpose);
        if (failed(verdict)) return Session::Next::Fail;
        verdicts(pass, *verdict);
        return Session::Next::Continue;
      });
  if (failed(ran)) return failure();
  if (std::optional<Obstacle> obstacle = findObstacle(session.module())) return obstacle->report();
  return signatureOf(session.module());
}

}  // namespace stepc
