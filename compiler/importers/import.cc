#include "compiler/importers/import.h"

#include "compiler/importers/paddle/importer.h"
#include "compiler/importers/stablehlo/import.h"
#include "compiler/importers/stablehlo/syntax.h"
#include "dialects/exec/ops.h"
#include "dialects/text/screening.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "mlir/Parser/Parser.h"

namespace stepc {

using namespace mlir;

namespace {

OwningOpRef<ModuleOp> parseMlir(StringRef text, StringRef name, MLIRContext& context) {
  ScopedDiagnosticHandler suggestTruncation(&context, [&](Diagnostic& error) {
    // JAX defines its locations after the module.
    if (text.count('{') > text.count('}') || StringRef(error.str()).contains("never defined"))
      error << "; the file seems to be truncated";
    return failure();
  });
  std::string prepared = forMlirParser(text);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBuffer(prepared, name), SMLoc());
  return parseSourceFile<ModuleOp>(sources, ParserConfig(&context));
}

OwningOpRef<ModuleOp> importMlir(StringRef text, StringRef name, MLIRContext& context) {
  DialectRegistry registry;
  stablehlo::registerSourceDialects(registry);
  context.appendDialectRegistry(registry);
  OwningOpRef<ModuleOp> module = parseMlir(text, name, context);
  if (!module || failed(stablehlo::importStablehlo(*module))) return nullptr;
  return module;
}

}  // namespace

StringRef dropByteOrderMark(StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

std::string forMlirParser(StringRef text) {
  std::string prepared = dropByteOrderMark(text).str();
  stablehlo::packBooleans(prepared);
  return prepared;
}

bool isMlir(StringRef text) {
  if (stablehlo::isStablehloBytecode(text)) return false;
  // Of all that starts with a brace, MLIR has only the section of resources.
  text = dropByteOrderMark(text).ltrim();
  return !text.starts_with("{") || text.starts_with("{-#");
}

OwningOpRef<ModuleOp> importProgram(StringRef text, StringRef name, MLIRContext& context) {
  if (stablehlo::isStablehloBytecode(text)) {
    stablehlo::reportVersioned(FileLineColLoc::get(&context, name, 0, 0));
    return nullptr;
  }
  text = dropByteOrderMark(text);
  if (failed(screenText(text, name, &context))) return nullptr;
  context.loadDialect<exec::ExecDialect, train::TrainDialect>();
  return isMlir(text) ? importMlir(text, name, context) : paddle::importJson(text, name, context);
}

}  // namespace stepc
