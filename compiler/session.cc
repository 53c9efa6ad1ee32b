#include "compiler/session.h"

#include <cstdlib>

#include "compiler/importers/import.h"
#include "compiler/source_positions.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"
#include "mlir/Pass/PassManager.h"
#include "passes/registration.h"

namespace stepc {

using namespace mlir;

namespace {

using Clock = std::chrono::steady_clock;

/// A model has few distinct kernels, and each thread holds a back end and a heap of its own.
constexpr unsigned kMostThreads = 8;

constexpr std::chrono::milliseconds kProgressInterval{50};

llvm::ThreadPoolStrategy boundedThreads() {
  return {kMostThreads, /*UseHyperThreads=*/true, /*Limit=*/true};
}

/// The process's peak resident memory, without the pages of files such as the compiler's own code.
int64_t peakDataBytes() {
  auto status = llvm::MemoryBuffer::getFileAsStream("/proc/self/status");
  auto bytes = [&](StringRef field) {
    StringRef value = status ? (*status)->getBuffer().split(field).second.ltrim() : "";
    int64_t kib = 0;
    return value.consumeInteger(10, kib) ? 0 : kib * 1024;
  };
  return bytes("VmHWM:") - bytes("RssFile:");
}

Severity severityOf(const Diagnostic& diagnostic) {
  if (diagnostic.getSeverity() == DiagnosticSeverity::Error) return Severity::Error;
  return diagnostic.getSeverity() == DiagnosticSeverity::Warning ? Severity::Warning
                                                                 : Severity::Remark;
}

std::string withPosition(StringRef position, const Twine& message) {
  return (position.empty() ? message : position + ": " + message).str();
}

}  // namespace

Session::Session(DiagnosticHandler handler, ProgressHandler progress)
    : handler_(std::move(handler)),
      progressHandler_(std::move(progress)),
      threads_(boundedThreads()) {
  if (!StringRef(std::getenv("STEPC_COMPILE_COSTS")).empty())
    meter_ = Meter{Clock::now(), peakDataBytes()};
  DialectRegistry registry;
  registerDialects(registry);
  context_.appendDialectRegistry(registry);
  context_.loadAllAvailableDialects();
  context_.printOpOnDiagnostic(false);
  context_.getDiagEngine().registerHandler([this](Diagnostic& diagnostic) { receive(diagnostic); });
}

Session::~Session() { endPhase("finish"); }

void Session::endPhase(StringRef name) {
  if (!meter_) return;
  std::chrono::duration<double, std::milli> time = Clock::now() - meter_->phaseStart;
  double mib = static_cast<double>(peakDataBytes() - meter_->bytesAtStart) / (1 << 20);
  report(Severity::Remark, "",
         llvm::formatv("{0} took {1:f3} ms, with a peak so far of {2:f2} MiB", name, time.count(),
                       mib));
  meter_->phaseStart = Clock::now();
}

LogicalResult Session::startPhase(StringRef name) {
  if (name != progress_.phase) nextProgress_ = {};
  progress_.phase = name;
  return continuePhase();
}

LogicalResult Session::continuePhase() {
  if (!progressHandler_ || isCancelled_ || Clock::now() < nextProgress_)
    return failure(isCancelled_);
  nextProgress_ = Clock::now() + kProgressInterval;
  isCancelled_ = !progressHandler_(progress_);
  return isCancelled_ ? fail("cancelled") : success();
}

void Session::receive(Diagnostic& diagnostic) {
  std::string message = diagnostic.str();
  for (Diagnostic& note : diagnostic.getNotes()) {
    message += "\n" + withPosition(formatPosition(note.getLocation()), "note: " + note.str());
  }
  Severity severity = severityOf(diagnostic);
  if (severity != Severity::Error)
    notices_.push_back({severity, diagnostic.getLocation(), message});
  report(severity, formatPosition(diagnostic.getLocation()), message);
}

void Session::report(Severity severity, StringRef position, const Twine& message) const {
  handler_(severity, withPosition(position, message));
}

LogicalResult Session::fail(const Twine& message) const {
  report(Severity::Error, "", message);
  return failure();
}

LogicalResult Session::parse(Source source) {
  module_ = importProgram(source.text, source.name, context_);
  // The source is read before the cache is asked, so these need not be kept for a hit.
  notices_.clear();
  endPhase("parse");
  return success(static_cast<bool>(module_));
}

LogicalResult Session::runPipeline(const PipelineOptions& options,
                                   function_ref<Next(StringRef, PipelineStage::Purpose)> after,
                                   Verify verify) {
  llvm::Expected<std::vector<PipelineStage>> stages = buildPipeline(options);
  if (!stages) return fail(toString(stages.takeError()));
  progress_.total = static_cast<int>(stages->size()) + 1;  // Code generation follows.
  for (PipelineStage& stage : *stages) {
    StringRef name = stage.pass->getArgument();
    if (failed(startPhase(name))) return failure();
    PassManager manager(&context_);
    manager.enableVerifier(verify == Verify::EveryPass ||
                           stage.purpose != PipelineStage::Purpose::Optimises);
    manager.addPass(std::move(stage.pass));
    if (failed(manager.run(*module_))) return failure();
    Next next = after(name, stage.purpose);
    endPhase(name);
    ++progress_.done;
    if (next != Next::Continue) return success(next == Next::Stop);
  }
  // Only code generation is parallel. Until now the context has done without its locks.
  if (!context_.isMultithreadingEnabled()) context_.setThreadPool(threads_);
  return success();
}

}  // namespace stepc
