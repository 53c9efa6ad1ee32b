#include "compiler/command_summary.h"

#include "dialects/exec/access.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace stepc {

using namespace mlir;

namespace {

constexpr size_t kMaxNames = 4;

std::string extentsOf(ArrayRef<int64_t> shape) {
  return shape.empty() ? "1" : llvm::formatv("{0:$[x]}", llvm::iterator_range(shape)).str();
}

/// As BLAS has it: the batch, m, n and k, and whether each operand is transposed.
std::string labelOf(exec::MatmulOp op) {
  Shape extents(shapeOf(op.getOut()));
  extents.push_back(shapeOf(op.getLhs()).back());
  auto order = [](Value view) {
    return exec::isStoredByRows(exec::placeOf(view).layout) ? 'N' : 'T';
  };
  return llvm::formatv("matmul {0} {1}{2}", extentsOf(extents), order(op.getLhs()),
                       order(op.getRhs()));
}

/// Names a launch or a group by the source's ops that its arithmetic came from.
std::string labelOfLaunches(Operation* command, const SourcePositions& positions,
                            SymbolTableCollection& symbols) {
  llvm::SetVector<exec::KernelOp> kernels;
  int64_t launches = 0;
  command->walk([&](exec::LaunchOp launch) {
    kernels.insert(symbols.lookupNearestSymbolFrom<exec::KernelOp>(launch, launch.getKernelAttr()));
    ++launches;
  });
  llvm::SetVector<StringRef> names;
  for (exec::KernelOp kernel : kernels) {
    for (Operation& op : kernel.getBody()->without_terminator()) {
      StringRef name = positions.opNameAt(op.getLoc());
      if (!name.empty() && op.getNumOperands() > 0) names.insert(name);
    }
  }
  std::string label = llvm::join(names.getArrayRef().take_front(kMaxNames), "+");
  if (names.size() > kMaxNames) label += "+...";
  if (names.empty()) label = "kernel";
  if (launches != 1) return llvm::formatv("{0}, {1} kernels", label, launches);
  return label + " " + extentsOf(exec::KernelOp(kernels.front()).getSpace());
}

}  // namespace

CommandSummary summarize(Operation* command, const SourcePositions& positions,
                         SymbolTableCollection& symbols) {
  CommandSummary summary{command->getName().stripDialect().str(),
                         estimateCommandWork(command, symbols)};
  // It is written as a command for each gap and each slot.
  if (isa<exec::CoalesceTensorOp>(command)) return {summary.label, {}};
  auto views = llvm::make_filter_range(
      command->getOperands(), [](Value operand) { return isa<exec::ViewType>(operand.getType()); });
  if (auto matmul = dyn_cast<exec::MatmulOp>(command)) {
    summary.label = labelOf(matmul);
  } else if (isa<exec::LaunchOp, exec::GroupOp>(command)) {
    summary.label = labelOfLaunches(command, positions, symbols);
    summary.work.flops /= kFlopsPerAddition;
  } else if (!views.empty()) {
    summary.label += " " + extentsOf(shapeOf(*views.begin()));
  }
  if (llvm::any_of(command->getResultTypes(), llvm::IsaPred<exec::CompletionType>)) {
    summary.work.bytes = 0;
    for (Value view : views) summary.work.bytes += static_cast<double>(byteCount(view));
  }
  return summary;
}

}  // namespace stepc
