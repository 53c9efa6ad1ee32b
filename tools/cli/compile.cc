// `stepc compile` and `stepc check`.

#include <filesystem>

#include "compiler/check.h"
#include "compiler/compiler.h"
#include "llvm/Support/FormatVariadic.h"
#include "runtime/artifact/format.h"
#include "runtime/support/files.h"
#include "tools/cli/commands.h"
#include "tools/cli/progress_line.h"
#include "tools/cli/stored_data.h"

namespace stepc::cli {

using llvm::LogicalResult;

namespace {

LogicalResult withSource(const std::string& path, llvm::function_ref<LogicalResult(Source)> use) {
  absl::StatusOr<std::string> text = readFile(path == "-" ? "/dev/stdin" : path);
  if (!text.ok()) return fail(text.status().message());
  llvm::StringRef name = path == "-" ? llvm::StringRef("<stdin>") : path;
  if (artifact::parse(*text).ok()) {
    return fail(name + " is a compiled artifact, and this command wants a program's text");
  }
  return use({*text, name});
}

llvm::FailureOr<CompiledStep> compileWithProgress(Source source, const PipelineOptions& options) {
  ProgressLine line("compiling");
  return compile(source, options, line.diagnostics(), line.progress());
}

LogicalResult loadFiles(Source source, const PipelineOptions& options, const CheckRequest& request,
                        StoredData& stored) {
  if (request.states.empty() && request.data.empty()) return llvm::success();
  // The check will give the warnings.
  llvm::FailureOr<CompiledStep> step =
      compile(source, options, [](Severity severity, const std::string& message) {
        if (severity == Severity::Error) printDiagnostic(severity, message);
      });
  if (failed(step)) return llvm::failure();
  absl::Status loaded = stored.load(step->artifact, request.states, request.data);
  for (const std::string& warning : stored.warnings()) printDiagnostic(Severity::Warning, warning);
  return loaded.ok() ? llvm::success() : fail(loaded.message());
}

}  // namespace

LogicalResult compileFile(const std::string& input, std::string output,
                          const PipelineOptions& options) {
  if (output.empty()) {
    if (input == "-") return fail("name the artifact with -o");
    output = std::filesystem::path(input).filename().replace_extension(".stepc");
  }
  return withSource(input, [&](Source source) {
    if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored)) {
      return fail("the artifact would overwrite its source, " + input);
    }
    llvm::FailureOr<CompiledStep> step = compileWithProgress(source, options);
    if (failed(step)) return llvm::failure();
    absl::Status written = writeFileAtomically(output, step->artifact);
    if (!written.ok()) return fail(written.message());
    llvm::errs() << "wrote " << output << " (cache " << (step->missReason ? "miss" : "hit")
                 << ")\n";
    return llvm::success();
  });
}

LogicalResult checkFile(const std::string& input, const PipelineOptions& options,
                        const CheckRequest& request) {
  return withSource(input, [&](Source source) {
    StoredData stored;
    if (failed(loadFiles(source, options, request, stored))) return llvm::failure();
    ProgressLine line("checking");
    auto print = [&](llvm::StringRef pass, llvm::StringRef verdict) {
      line.interrupt(
          [&] { (llvm::outs() << llvm::formatv("{0,-24}{1}\n", pass, verdict)).flush(); });
    };
    CheckData data = stored.data();
    data.seed = request.seed;
    return check(source, options, data, print, line.diagnostics(), line.progress());
  });
}

}  // namespace stepc::cli
