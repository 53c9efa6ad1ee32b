// A plugin that keeps clang-tidy out of the system's headers. Otherwise it walks all of MLIR's, and
// reads all of the precompiled header, for every file: most of its time.

#include <memory>
#include <string>
#include <vector>

#include "clang/AST/ASTConsumer.h"
#include "clang/AST/ASTContext.h"
#include "clang/AST/Decl.h"
#include "clang/Basic/SourceManager.h"
#include "clang/Frontend/FrontendPluginRegistry.h"

namespace {

using namespace clang;

class ScopeNarrower : public ASTConsumer {
 public:
  bool HandleTopLevelDecl(DeclGroupRef group) override {
    for (Decl* declaration : group) {
      // An instantiation is reached through its template.
      auto* function = dyn_cast<FunctionDecl>(declaration);
      if (function && function->isTemplateInstantiation()) continue;
      const SourceManager& sources = declaration->getASTContext().getSourceManager();
      if (!sources.isInSystemHeader(declaration->getLocation())) own_.push_back(declaration);
    }
    return true;
  }

  void HandleTranslationUnit(ASTContext& context) override { context.setTraversalScope(own_); }

 private:
  std::vector<Decl*> own_;
};

class NarrowScope : public PluginASTAction {
  std::unique_ptr<ASTConsumer> CreateASTConsumer(CompilerInstance&, StringRef) override {
    return std::make_unique<ScopeNarrower>();
  }
  bool ParseArgs(const CompilerInstance&, const std::vector<std::string>&) override { return true; }
  ActionType getActionType() override { return AddBeforeMainAction; }
};

const FrontendPluginRegistry::Add<NarrowScope> kRegistration("narrow-scope", "");

}  // namespace
