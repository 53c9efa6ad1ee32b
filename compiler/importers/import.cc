#include "compiler/importers/import.h"

#include "dialects/exec/ops.h"
#include "dialects/text/screening.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/SourceMgr.h"
#include "mlir/Parser/Parser.h"

namespace stepc {

using namespace mlir;

namespace {

OwningOpRef<ModuleOp> importMlir(StringRef text, StringRef name, MLIRContext& context) {
  // The lexer needs a copy that ends in a null.
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(llvm::MemoryBuffer::getMemBufferCopy(text, name), SMLoc());
  return parseSourceFile<ModuleOp>(sources, ParserConfig(&context));
}

}  // namespace

StringRef dropByteOrderMark(StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  return text;
}

bool isMlir(StringRef text) {
  // Of all that starts with a brace, MLIR has only the section of resources.
  text = dropByteOrderMark(text).ltrim();
  return !text.starts_with("{") || text.starts_with("{-#");
}

OwningOpRef<ModuleOp> importProgram(StringRef text, StringRef name, MLIRContext& context) {
  text = dropByteOrderMark(text);
  if (failed(screenText(text, name, &context))) return nullptr;
  context.loadDialect<exec::ExecDialect, train::TrainDialect>();
  return importMlir(text, name, context);
}

}  // namespace stepc
