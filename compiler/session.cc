#include "compiler/session.h"

#include "compiler/source_positions.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Pass/PassManager.h"
#include "passes/registration.h"

namespace stepc {

using namespace mlir;

namespace {

Severity severityOf(const Diagnostic& diagnostic) {
  if (diagnostic.getSeverity() == DiagnosticSeverity::Error) return Severity::Error;
  return diagnostic.getSeverity() == DiagnosticSeverity::Warning ? Severity::Warning
                                                                 : Severity::Remark;
}

std::string withPosition(StringRef position, const Twine& message) {
  return (position.empty() ? message : position + ": " + message).str();
}

}  // namespace

Session::Session(DiagnosticHandler handler) : handler_(std::move(handler)) {
  DialectRegistry registry;
  registerDialects(registry);
  context_.appendDialectRegistry(registry);
  context_.loadAllAvailableDialects();
  context_.printOpOnDiagnostic(false);
  context_.getDiagEngine().registerHandler([this](Diagnostic& diagnostic) { receive(diagnostic); });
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
  source.text.consume_front("\xEF\xBB\xBF");
  // The lexer needs a copy that ends in a null.
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(source.text, source.name),
                             SMLoc());
  module_ = parseSourceFile<ModuleOp>(sources, ParserConfig(&context_));
  return success(static_cast<bool>(module_));
}

LogicalResult Session::runPipeline(const PipelineOptions& options,
                                   function_ref<Next(StringRef, PipelineStage::Purpose)> after) {
  llvm::Expected<std::vector<PipelineStage>> stages = buildPipeline(options);
  if (!stages) return fail(toString(stages.takeError()));
  for (PipelineStage& stage : *stages) {
    StringRef name = stage.pass->getArgument();
    PassManager manager(&context_);
    manager.addPass(std::move(stage.pass));
    if (failed(manager.run(*module_))) return failure();
    if (Next next = after(name, stage.purpose); next != Next::Continue)
      return success(next == Next::Stop);
  }
  return success();
}

}  // namespace stepc
