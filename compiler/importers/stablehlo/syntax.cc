#include "compiler/importers/stablehlo/syntax.h"

#include <optional>

#include "dialects/support/limits.h"
#include "dialects/support/shape.h"
#include "llvm/ADT/StringExtras.h"
#include "mlir/Dialect/Func/IR/FuncOps.h"
#include "mlir/IR/DialectImplementation.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

ParseResult refuseCustomForm(OpAsmParser& parser, OperationState&) {
  return parser.emitError(
      parser.getNameLoc(),
      "cannot be read: stepc takes StableHLO in MLIR's generic form. In JAX, print it with "
      "`lowered.compiler_ir().operation.get_asm(print_generic_op_form=True)`, or convert this file "
      "with `stablehlo-opt --mlir-print-op-generic`");
}

class StandIn : public Dialect {
 public:
  StandIn(StringRef name, MLIRContext* context, TypeID id) : Dialect(name, context, id) {
    allowUnknownOperations();
    allowUnknownTypes();
  }

  Attribute parseAttribute(DialectAsmParser& parser, Type type) const override {
    return OpaqueAttr::get(StringAttr::get(getContext(), getNamespace()),
                           parser.getFullSymbolSpec(), type ? type : NoneType::get(getContext()));
  }

  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override {
    return ParseOpHook(refuseCustomForm);
  }
};

/// The last four are never converted, but their ops and types can then be refused by name.
constexpr StringLiteral kStandIns[] = {"stablehlo", "chlo",  "sdy",  "mhlo",
                                       "vhlo",      "check", "quant"};

/// The number of elements, if the text starts as `"> : tensor<3x4xi1>` does.
std::optional<int64_t> booleanCount(StringRef text) {
  for (StringRef token : {"\"", ">", ":", "tensor<"}) {
    text = text.ltrim();
    if (!text.consume_front(token)) return std::nullopt;
  }
  Shape shape;
  while (!text.starts_with("i1>")) {
    if (text.consumeInteger(10, shape.emplace_back()) || !text.consume_front("x"))
      return std::nullopt;
  }
  return isWithinLimits(shape) ? std::optional(elementCount(shape)) : std::nullopt;
}

std::string packedHex(StringRef bytes) {
  std::string packed(llvm::divideCeil(bytes.size(), 8), '\0');
  for (auto [position, byte] : llvm::enumerate(bytes))
    packed[position / 8] = static_cast<char>(packed[position / 8] | (byte != 0) << position % 8);
  return llvm::toHex(packed);
}

}  // namespace

void registerSourceDialects(DialectRegistry& registry) {
  static SelfOwningTypeID ids[std::size(kStandIns)];
  registry.insert<func::FuncDialect>();
  for (auto [name, own] : llvm::zip_equal(kStandIns, ids)) {
    TypeID id = own;
    registry.insert(id, name, [name = name, id](MLIRContext* context) {
      return context->getOrLoadDialect(
          name, id, [&] { return std::make_unique<StandIn>(name, context, id); });
    });
  }
}

void packBooleans(std::string& text) {
  constexpr StringLiteral kOpening = "dense<\"0x";
  for (size_t start = 0; (start = text.find(kOpening, start)) != std::string::npos;) {
    start += kOpening.size();
    StringRef digits = StringRef(text).drop_front(start).take_while(llvm::isHexDigit);
    std::optional<int64_t> count = booleanCount(StringRef(text).drop_front(start + digits.size()));
    if (!count || std::ssize(digits) != 2 * *count) continue;
    std::string packed = packedHex(llvm::fromHex(digits)) + '"';
    packed.resize(digits.size() + 1, ' ');
    text.replace(start, packed.size(), packed);
  }
}

bool isStablehloBytecode(StringRef bytes) {
  return bytes.starts_with("ML\xEFR") &&
         (bytes.contains_insensitive("stablehlo") || bytes.contains("vhlo"));
}

void reportVersioned(Location location) {
  emitError(location,
            "stepc reads StableHLO as text in MLIR's generic form, and no version of its "
            "bytecode or of VHLO. Convert a portable artifact with `stablehlo-translate "
            "--deserialize --mlir-print-op-generic`");
}

}  // namespace stepc::stablehlo
