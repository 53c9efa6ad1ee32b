#include "compiler/codegen/lowering.h"

#include <mutex>
#include <utility>

#include "compiler/codegen/builder.h"
#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include "mlir/Conversion/ArithToLLVM/ArithToLLVM.h"
#include "mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h"
#include "mlir/Conversion/FuncToLLVM/ConvertFuncToLLVM.h"
#include "mlir/Conversion/LLVMCommon/TypeConverter.h"
#include "mlir/Conversion/MathToLLVM/MathToLLVM.h"
#include "mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h"
#include "mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h"
#include "mlir/Dialect/ControlFlow/IR/ControlFlow.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/Dialect/Vector/Transforms/LoweringPatterns.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/Iterators.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/DialectConversion.h"

namespace stepc::codegen {
namespace {

namespace LLVM = mlir::LLVM;

/// Each op, and the function for f64. That for f32 ends in "f".
constexpr std::pair<llvm::StringRef, llvm::StringRef> kLibraryFunctions[] = {
    {"arith.remf", "fmod"},  {"math.cos", "cos"},   {"math.erf", "erf"},     {"math.exp", "exp"},
    {"math.expm1", "expm1"}, {"math.log", "log"},   {"math.log1p", "log1p"}, {"math.powf", "pow"},
    {"math.sin", "sin"},     {"math.tanh", "tanh"}, {"math.atan2", "atan2"}};

void replaceByCalls(mlir::Operation* op, mlir::SymbolTable& symbols, const llvm::Twine& stem) {
  mlir::Value result = op->getResult(0);
  mlir::Type type = mlir::getElementTypeOrSelf(result);
  std::string name = (stem + (type.isF32() ? "f" : "")).str();
  auto callee = symbols.lookup<LLVM::LLVMFuncOp>(name);
  if (!callee) {
    llvm::SmallVector<mlir::Type> parameters(op->getNumOperands(), type);
    callee = mlir::OpBuilder(op->getContext())
                 .create<LLVM::LLVMFuncOp>(op->getLoc(), name,
                                           LLVM::LLVMFunctionType::get(type, parameters));
    symbols.insert(callee);
  }
  Builder builder(op->getLoc(), op);
  llvm::SmallVector<mlir::Value> lanes;
  for (int64_t lane : llvm::seq(lanesOf(result))) {
    auto arguments = llvm::map_to_vector(
        op->getOperands(), [&](mlir::Value operand) { return builder.lane(operand, lane); });
    lanes.push_back(builder.create<LLVM::CallOp>(callee, arguments).getResult());
  }
  result.replaceAllUsesWith(builder.fromLanes(lanes));
  op->erase();
}

/// Both at once, since LLVM's registry has no lock and lld also fills it.
void initializeBackEnds() {
  LLVMInitializeNVPTXTargetInfo();
  LLVMInitializeNVPTXTarget();
  LLVMInitializeNVPTXTargetMC();
  LLVMInitializeNVPTXAsmPrinter();
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
}

}  // namespace

void registerEmittedDialects(mlir::DialectRegistry& registry) {
  registry.insert<mlir::arith::ArithDialect, mlir::cf::ControlFlowDialect, mlir::func::FuncDialect,
                  LLVM::LLVMDialect, mlir::math::MathDialect, mlir::scf::SCFDialect,
                  mlir::vector::VectorDialect>();
  mlir::registerBuiltinDialectTranslation(registry);
  mlir::registerLLVMDialectTranslation(registry);
}

void loadDialects(mlir::MLIRContext& context, const mlir::DialectRegistry& registry) {
  context.appendDialectRegistry(registry);
  for (llvm::StringRef name : registry.getDialectNames()) context.getOrLoadDialect(name);
}

void callMathLibrary(mlir::Operation* module, llvm::StringRef prefix) {
  mlir::SymbolTable symbols(module);
  module->walk([&](mlir::Operation* op) {
    for (auto [opName, function] : kLibraryFunctions) {
      if (op->getName().getStringRef() != opName) continue;
      return replaceByCalls(op, symbols, prefix + function);
    }
  });
}

std::vector<std::string> mathLibraryFunctions() {
  std::vector<std::string> names;
  for (auto [opName, function] : kLibraryFunctions) {
    names.insert(names.end(), {function.str(), function.str() + "f"});
  }
  return names;
}

void removeRedundantOps(mlir::Operation* module) {
  // Users come first, so that whole chains go.
  module->walk<mlir::WalkOrder::PostOrder, mlir::ReverseIterator>([](mlir::Operation* op) {
    if (op->getNumResults() > 0 && mlir::isOpTriviallyDead(op)) op->erase();
  });
  mlir::IRRewriter rewriter(module->getContext());
  mlir::DominanceInfo dominance;
  mlir::eliminateCommonSubExpressions(rewriter, dominance, module);
}

std::unique_ptr<llvm::Module> lowerToLlvm(mlir::Operation* module,
                                          const llvm::TargetMachine& machine,
                                          llvm::LLVMContext& context) {
  mlir::LLVMTypeConverter converter(module->getContext());
  mlir::RewritePatternSet patterns(module->getContext());
  mlir::populateSCFToControlFlowConversionPatterns(patterns);
  mlir::arith::populateArithToLLVMConversionPatterns(converter, patterns);
  mlir::cf::populateControlFlowToLLVMConversionPatterns(converter, patterns);
  mlir::populateFuncToLLVMConversionPatterns(converter, patterns);
  mlir::populateMathToLLVMConversionPatterns(converter, patterns);
  mlir::vector::populateVectorBroadcastLoweringPatterns(patterns);
  mlir::populateVectorToLLVMConversionPatterns(converter, patterns);
  mlir::ConversionTarget target(*module->getContext());
  target.addLegalDialect("llvm");
  target.addLegalOp(module->getName());
  if (llvm::failed(mlir::applyFullConversion(module, target, std::move(patterns)))) return nullptr;
  auto lowered = mlir::translateModuleToLLVMIR(module, context, "kernels");
  if (!lowered) return nullptr;
  lowered->setTargetTriple(machine.getTargetTriple());
  lowered->setDataLayout(machine.createDataLayout());
  return lowered;
}

std::unique_ptr<llvm::TargetMachine> createMachine(llvm::StringRef triple,
                                                   llvm::StringRef processor,
                                                   llvm::StringRef features) {
  static std::once_flag once;
  std::call_once(once, initializeBackEnds);
  std::string error;
  const llvm::Target* target = llvm::TargetRegistry::lookupTarget(llvm::Triple(triple), error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      llvm::Triple(triple), processor, features, options, llvm::Reloc::PIC_));
}

std::string runBackEnd(llvm::Module& module, llvm::TargetMachine& machine,
                       llvm::CodeGenFileType type) {
  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  llvm::legacy::PassManager passes;
  passes.add(llvm::createTargetTransformInfoWrapperPass(machine.getTargetIRAnalysis()));
  machine.addPassesToEmitFile(passes, stream, nullptr, type);
  passes.run(module);
  return std::string(code);
}

}  // namespace stepc::codegen
