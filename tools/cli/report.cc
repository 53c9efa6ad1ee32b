// `stepc report`.

#include <filesystem>

#include "compiler/cache_note.h"
#include "compiler/report/prediction.h"
#include "compiler/report/report_page.h"
#include "compiler/report/report_text.h"
#include "llvm/Support/FormatVariadic.h"
#include "runtime/artifact/format.h"
#include "runtime/support/files.h"
#include "tools/cli/commands.h"

namespace stepc::cli {

using llvm::LogicalResult;
namespace json = llvm::json;

namespace {

LogicalResult predictAgain(const ReportRequest& request, json::Object& report) {
  llvm::Expected<Timeline> timeline = timelineFromJson(report["timeline"]);
  if (!timeline) return fail(toString(timeline.takeError()));
  if (timeline->collectives.empty()) {
    return fail("the step has no collectives to predict; compile it with --ranks 2 or more");
  }
  const json::Object* old = report.getObject("prediction");
  if (old == nullptr) return fail("the report has no prediction");
  llvm::Expected<LinkProfile> link = LinkProfile::load(
      request.link.empty() ? old->getString("profile").value_or("") : request.link);
  if (!link) return fail(toString(link.takeError()));
  int64_t ranks = request.ranks != 0 ? request.ranks : old->getInteger("ranks").value_or(1);
  report["prediction"] = describePrediction(std::move(*timeline), *link, ranks);
  return llvm::success();
}

LogicalResult deliver(const ReportRequest& request, const std::string& text) {
  if (request.output.empty()) {
    llvm::outs() << text;
    return llvm::success();
  }
  if (std::error_code ignored;
      std::filesystem::equivalent(request.artifact, request.output, ignored)) {
    return fail("the report would overwrite its artifact, " + request.artifact);
  }
  absl::Status written = writeFileAtomically(request.output, text);
  return written.ok() ? llvm::success() : fail(written.message());
}

}  // namespace

LogicalResult report(const ReportRequest& request) {
  absl::StatusOr<std::string> bytes = readFile(request.artifact);
  if (!bytes.ok()) return fail(bytes.status().message());
  absl::StatusOr<std::unique_ptr<artifact::ArtifactT>> artifact = artifact::parse(*bytes);
  if (!artifact.ok())
    return fail(llvm::Twine(request.artifact) + ": " + artifact.status().message());
  llvm::Expected<json::Value> value = json::parse((*artifact)->report);
  if (!value) return fail(request.artifact + ": " + toString(value.takeError()));
  json::Object* fields = value->getAsObject();
  if (fields == nullptr) return fail(request.artifact + " has no report");
  if ((!request.link.empty() || request.ranks != 0) && failed(predictAgain(request, *fields))) {
    return llvm::failure();
  }
  (*fields)["cache_miss_reason"] = findMissReason(Cache::fromEnvironment(), **artifact);
  return deliver(request, request.asJson   ? llvm::formatv("{0:2}\n", *value).str()
                          : request.asHtml ? reportPage(*fields, **artifact)
                                           : reportText(*fields));
}

}  // namespace stepc::cli
