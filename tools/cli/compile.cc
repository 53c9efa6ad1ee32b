// `stepc compile` and `stepc check`.

#include <filesystem>

#include "compiler/check.h"
#include "compiler/compiler.h"
#include "llvm/Support/FormatVariadic.h"
#include "runtime/support/files.h"
#include "tools/cli/commands.h"
#include "tools/cli/progress_line.h"

namespace stepc::cli {

using llvm::LogicalResult;

namespace {

LogicalResult withSource(const std::string& path, llvm::function_ref<LogicalResult(Source)> use) {
  absl::StatusOr<std::string> text = readFile(path == "-" ? "/dev/stdin" : path);
  if (!text.ok()) return fail(text.status().message());
  return use({*text, path == "-" ? llvm::StringRef("<stdin>") : path});
}

llvm::FailureOr<CompiledStep> compileWithProgress(Source source, const PipelineOptions& options) {
  ProgressLine line("compiling");
  return compile(source, options, line.diagnostics(), line.progress());
}

}  // namespace

LogicalResult compileFile(const std::string& input, std::string output,
                          const PipelineOptions& options) {
  if (output.empty()) {
    if (input == "-") return fail("name the artifact with -o");
    output = std::filesystem::path(input).filename().replace_extension(".stepc");
  }
  if (std::error_code ignored; std::filesystem::equivalent(input, output, ignored)) {
    return fail("the artifact would overwrite its source, " + input);
  }
  return withSource(input, [&](Source source) {
    llvm::FailureOr<CompiledStep> step = compileWithProgress(source, options);
    if (failed(step)) return llvm::failure();
    absl::Status written = writeFileAtomically(output, step->artifact);
    if (!written.ok()) return fail(written.message());
    llvm::errs() << "wrote " << output << " (cache " << (step->missReason ? "miss" : "hit")
                 << ")\n";
    return llvm::success();
  });
}

LogicalResult checkFile(const std::string& input, const PipelineOptions& options, uint64_t seed) {
  return withSource(input, [&](Source source) {
    ProgressLine line("checking");
    auto print = [&](llvm::StringRef pass, llvm::StringRef verdict) {
      line.interrupt(
          [&] { (llvm::outs() << llvm::formatv("{0,-24}{1}\n", pass, verdict)).flush(); });
    };
    CheckData data;
    data.seed = seed;
    return check(source, options, data, print, line.diagnostics(), line.progress());
  });
}

}  // namespace stepc::cli
