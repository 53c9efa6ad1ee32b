// The subcommands of `stepc`. Each prints its own errors.

#ifndef STEPC_TOOLS_CLI_COMMANDS_H_
#define STEPC_TOOLS_CLI_COMMANDS_H_

#include <cstdint>
#include <string>
#include <vector>

#include "compiler/session.h"

namespace stepc::cli {

void printDiagnostic(Severity severity, const std::string& message);
llvm::LogicalResult fail(const llvm::Twine& message);

llvm::LogicalResult compileFile(const std::string& input, std::string output,
                                const PipelineOptions& options);

struct CheckRequest {
  uint64_t seed = 0;
  /// Files for `stepc-run`. What they lack is made up.
  std::vector<std::string> states;
  std::string data;
};
llvm::LogicalResult checkFile(const std::string& input, const PipelineOptions& options,
                              const CheckRequest& request);

struct ReportRequest {
  std::string artifact;
  bool asJson = false;
  bool asHtml = false;
  /// Empty for standard output.
  std::string output;
  /// If either is given, the prediction is made again for them.
  std::string link;
  int64_t ranks = 0;
};
llvm::LogicalResult report(const ReportRequest& request);

llvm::LogicalResult listCache();
llvm::LogicalResult clearCache();

/// Collective, under MPI.
llvm::LogicalResult calibrate(const std::string& output);

}  // namespace stepc::cli

#endif  // STEPC_TOOLS_CLI_COMMANDS_H_
