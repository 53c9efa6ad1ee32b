#include "compiler/report/report_page.h"

#include <cstdint>

#include "compiler/report/page_data.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Base64.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/SHA256.h"

namespace stepc {
namespace {

using llvm::StringRef;

constexpr uint8_t kStyle[] = {
#include "compiler/report/page_style.inc"
};
constexpr uint8_t kScript[] = {
#include "compiler/report/page_script.inc"
};

constexpr const char* kPage = R"(<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src '{0}'; script-src '{1}'; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>stepc report</title>
<style>{2}</style>
<main></main>
<noscript>This page draws itself with JavaScript. Without --html, stepc report prints text.</noscript>
<script type="application/json" id="data">{3}</script>
<script type="module">{4}</script>
</html>
)";

/// What a content security policy calls this style or script, and no other.
std::string policyHash(llvm::ArrayRef<uint8_t> text) {
  return "sha256-" + llvm::encodeBase64(llvm::SHA256::hash(text));
}

/// JSON has a `<` only inside strings, and without one nothing can end a script element.
std::string withoutMarkup(const llvm::json::Value& value) {
  std::string text;
  for (char character : llvm::formatv("{0}", value).str()) {
    text += character == '<' ? StringRef("\\u003c") : StringRef(&character, 1);
  }
  return text;
}

}  // namespace

std::string reportPage(const llvm::json::Object& report, const artifact::ArtifactT& artifact) {
  return llvm::formatv(
      kPage, policyHash(kStyle), policyHash(kScript), llvm::toStringRef(llvm::ArrayRef(kStyle)),
      withoutMarkup(pageData(report, artifact)), llvm::toStringRef(llvm::ArrayRef(kScript)));
}

}  // namespace stepc
