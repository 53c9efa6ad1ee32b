#include "compiler/checking/unrounded.h"

#include <optional>
#include <type_traits>

#include "dialects/exec/ops.h"
#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/AttrTypeSubElements.h"

namespace stepc {

using namespace mlir;

namespace {

bool isNarrow(Type element) { return element.isF16() || element.isBF16(); }

APFloat widen(APFloat number) {
  bool isInexact = false;
  number.convert(APFloat::IEEEsingle(), APFloat::rmNearestTiesToEven, &isInexact);
  return number;
}

/// No buffer has more than doubled, so those that were apart stay apart.
void spreadArena(ModuleOp module) {
  module.walk([](Operation* op) {
    TypeSwitch<Operation*>(op)
        .Case<exec::AllocOp, exec::CoalesceTensorOp>([](auto buffer) {
          if (std::optional<int64_t> offset = buffer.getOffset()) buffer.setOffset(2 * *offset);
          if constexpr (std::is_same_v<decltype(buffer), exec::AllocOp>) {
            if (std::optional<int64_t> stride = buffer.getStride()) buffer.setStride(2 * *stride);
          }
        })
        .Case([](exec::ProgramOp program) {
          if (std::optional<int64_t> bytes = program.getArenaBytes()) {
            program.setArenaBytes(2 * *bytes);
          }
        });
  });
}

}  // namespace

OwningOpRef<ModuleOp> unroundedCopy(ModuleOp module) {
  Type f32 = Float32Type::get(module.getContext());
  bool hasNarrow = false;
  AttrTypeReplacer replacer;
  replacer.addReplacement([&](FloatType type) -> std::optional<Type> {
    if (!isNarrow(type)) return std::nullopt;
    hasNarrow = true;
    return f32;
  });
  replacer.addReplacement([&](FloatAttr number) -> std::optional<Attribute> {
    if (!isNarrow(number.getType())) return std::nullopt;
    return FloatAttr::get(f32, widen(number.getValue()));
  });
  replacer.addReplacement([&](DenseFPElementsAttr elements) -> std::optional<Attribute> {
    if (!isNarrow(elements.getElementType())) return std::nullopt;
    return elements.mapValues(f32,
                              [](const APFloat& number) { return widen(number).bitcastToAPInt(); });
  });
  OwningOpRef<ModuleOp> copy = module.clone();
  replacer.recursivelyReplaceElementsIn(*copy, /*replaceAttrs=*/true, /*replaceLocs=*/false,
                                        /*replaceTypes=*/true);
  if (!hasNarrow) return nullptr;
  spreadArena(*copy);
  return copy;
}

HostTensor unrounded(const HostTensor& tensor) {
  if (!isNarrow(tensor.elementType())) return tensor;
  HostTensor wide(tensor.shape(), Float32Type::get(tensor.elementType().getContext()));
  for (int64_t i = 0; i < tensor.size(); ++i) wide.setReal(i, tensor.real(i));
  return wide;
}

}  // namespace stepc
