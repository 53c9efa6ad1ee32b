#include "compiler/compiler.h"

#include "compiler/artifact_writer.h"
#include "compiler/cache_note.h"
#include "compiler/report/report_builder.h"
#include "dialects/train/step_ops.h"
#include "llvm/ADT/StringExtras.h"
#include "runtime/artifact/format.h"
#include "runtime/cache/cache.h"

namespace stepc {

using namespace mlir;

namespace {

bool isStage(Operation* op) {
  auto step = dyn_cast<train::StepOp>(op);
  return (step ? step.getStage() : cast<exec::ProgramOp>(op).getStage()).has_value();
}

/// `verify-schedule` sees to it that stages make up one pipeline.
LogicalResult verifyOneStep(ModuleOp module) {
  Operation* first = nullptr;
  for (Operation& op : module.getOps()) {
    if (!isa<train::StepOp, exec::ProgramOp>(op)) continue;
    Operation* earlier = std::exchange(first, &op);
    if (earlier && !(isStage(earlier) && isStage(&op))) {
      InFlightDiagnostic error = op.emitError("an artifact holds one step, and this is a second");
      error.attachNote(earlier->getLoc()) << "the first is here";
      return error;
    }
  }
  return first ? success() : module.emitError("there is no train.step to compile");
}

FailureOr<std::string> build(Session& session, const PipelineOptions& options,
                             const SourcePositions& positions, const std::string& digest) {
  ReportBuilder report(session.module());
  auto note = [&](StringRef pass, PipelineStage::Purpose) {
    report.notePass(pass);
    return Session::Next::Continue;
  };
  if (failed(session.runPipeline(options, note, Session::Verify::AllButOptimisations)) ||
      failed(session.startPhase("generating code"))) {
    return failure();
  }
  auto stages = llvm::to_vector(session.module().getOps<exec::ProgramOp>());
  llvm::sort(stages, [](auto a, auto b) { return a.getStage() < b.getStage(); });
  artifact::ArtifactT artifact;
  artifact.digest = digest;
  FailureOr<CommandOps> commands = writeArtifact(stages, options, positions, artifact);
  if (failed(commands)) return failure();
  for (const Session::Notice& notice : session.notices()) {
    if (notice.severity == Severity::Remark) {
      report.noteRemark(notice.message);
      continue;
    }
    auto& warning = artifact.warnings.emplace_back(std::make_unique<artifact::WarningT>());
    warning->message = notice.message;
    warning->location = positions.numberOf(notice.location);
  }
  llvm::Expected<LinkProfile> link = LinkProfile::load(options.link);
  if (!link) return session.fail(toString(link.takeError()));
  artifact.report =
      report.finish(stages, *commands, artifact, *link, options.schedule, options.accumulate);
  return artifact::serialize(artifact);
}

/// Points a cached artifact at this source's lines, and repeats what its compilation warned of.
FailureOr<std::string> adopt(const std::string& cached, const Session& session,
                             const SourcePositions& positions) {
  absl::StatusOr<std::unique_ptr<artifact::ArtifactT>> parsed = artifact::parse(cached);
  if (!parsed.ok()) return session.fail(parsed.status().message());
  artifact::ArtifactT& artifact = **parsed;
  if (artifact.locations.size() != positions.table().size()) {
    return session.fail("the cache holds another program under this one's key");
  }
  artifact.locations = positions.table();
  for (const auto& warning : artifact.warnings) {
    session.report(Severity::Warning,
                   warning->location < 0 ? "" : artifact.locations[warning->location],
                   warning->message);
  }
  return artifact::serialize(artifact);
}

}  // namespace

FailureOr<CompiledStep> compile(Source source, const PipelineOptions& options,
                                const DiagnosticHandler& handler, const ProgressHandler& progress) {
  Session session(handler, progress);
  if (failed(session.startPhase("reading")) || failed(session.parse(source)) ||
      failed(verifyOneStep(session.module()))) {
    return failure();
  }
  SourcePositions positions(session.module());
  std::optional<CacheKey> key = CacheKey::of(session.module(), options);
  if (!key)
    return session.fail("the compiler must be linked with --build-id, which keys its cache");

  Cache cache = Cache::fromEnvironment();
  CacheNote note;
  bool wasReported = false;
  auto explain = [&](Cache::Miss miss) {
    note = CacheNote::ofMiss(miss, cache, *key, session.module(), options);
    return note.toLine();
  };
  auto keepWaiting = [&] {
    wasReported = failed(session.startPhase("waiting for another process"));
    return !wasReported;
  };
  auto make = [&]() -> absl::StatusOr<std::string> {
    FailureOr<std::string> built = build(session, options, positions, key->digest);
    wasReported = failed(built);
    if (failed(built)) return absl::InvalidArgumentError("the step does not compile");
    return std::move(*built);
  };
  absl::StatusOr<Cache::Entry> entry = cache.getOrBuild(key->name(), make, {explain, keepWaiting});
  if (!entry.ok()) return wasReported ? failure() : session.fail(entry.status().message());
  for (const std::string& warning : entry->warnings) session.report(Severity::Warning, "", warning);
  if (!entry->hit) return CompiledStep{std::move(entry->bytes), note.missReason};
  FailureOr<std::string> adopted = adopt(entry->bytes, session, positions);
  if (failed(adopted)) return failure();
  return CompiledStep{std::move(*adopted), std::nullopt};
}

FailureOr<std::string> printIr(Source source, const PipelineOptions& options,
                               std::optional<StringRef> after, const DiagnosticHandler& handler,
                               const ProgressHandler& progress) {
  Session session(handler, progress);
  if (failed(session.parse(source))) return failure();
  if (after) {
    // A pass that checks runs twice, and its last run is the one that is meant.
    std::vector<std::string> passes;
    llvm::Expected<std::vector<PipelineStage>> stages = buildPipeline(options);
    if (!stages) return session.fail(toString(stages.takeError()));
    for (const PipelineStage& stage : *stages) passes.push_back(stage.pass->getArgument().str());
    auto runs = llvm::count(passes, *after);
    if (runs == 0) {
      return session.fail("'" + *after + "' is not among the passes: " + llvm::join(passes, ", "));
    }
    if (failed(session.runPipeline(options, [&](StringRef pass, PipelineStage::Purpose) {
          return pass == *after && --runs == 0 ? Session::Next::Stop : Session::Next::Continue;
        }))) {
      return failure();
    }
  }
  std::string text;
  llvm::raw_string_ostream stream(text);
  session.module().print(stream, OpPrintingFlags().assumeVerified());
  return text;
}

}  // namespace stepc
