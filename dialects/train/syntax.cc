#include "dialects/train/syntax.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace stepc::train {

using namespace mlir;

namespace {

ParseResult parseIntegers(AsmParser& parser, SmallVectorImpl<int64_t>& values) {
  return parser.parseCommaSeparatedList(AsmParser::Delimiter::Square,
                                        [&] { return parser.parseInteger(values.emplace_back()); });
}

void printIntegers(AsmPrinter& printer, ArrayRef<int64_t> values) {
  printer << '[';
  llvm::interleaveComma(values, printer);
  printer << ']';
}

ParseResult parseTypes(AsmParser& parser, Type& result, ArrayRef<Type*> operands) {
  SMLoc location = parser.getCurrentLocation();
  if (parser.parseType(result)) return failure();
  auto function = dyn_cast<FunctionType>(result);
  if (!function) {
    for (Type* operand : operands) *operand = result;
    return success();
  }
  if (function.getNumInputs() != operands.size() || function.getNumResults() != 1) {
    return parser.emitError(location) << "expected the types of " << operands.size()
                                      << " operands and 1 result, not " << function;
  }
  for (auto [operand, type] : llvm::zip(operands, function.getInputs())) *operand = type;
  result = function.getResult(0);
  return success();
}

}  // namespace

ParseResult parseNumber(AsmParser& parser, FloatAttr& number) {
  bool negative = succeeded(parser.parseOptionalMinus());
  double value = 0;
  int64_t whole = 0;
  if (OptionalParseResult parsed = parser.parseOptionalInteger(whole); parsed.has_value()) {
    if (failed(*parsed)) return failure();
    value = static_cast<double>(whole);
  } else if (parser.parseFloat(value)) {
    return failure();
  }
  number = parser.getBuilder().getF64FloatAttr(negative ? -value : value);
  return success();
}

void printNumber(AsmPrinter& printer, Operation*, FloatAttr number) {
  std::array<char, 32> buffer;
  char* end = std::to_chars(buffer.begin(), buffer.end(), number.getValueAsDouble()).ptr;
  std::string text(buffer.begin(), end);
  // MLIR's lexer wants a point in every float.
  if (!llvm::is_contained(text, '.')) text.insert(std::min(text.find('e'), text.size()), ".0");
  printer << text;
}

ParseResult parseSignature(AsmParser& parser, Type& result, Type& input) {
  return parseTypes(parser, result, {&input});
}

ParseResult parseSignature(AsmParser& parser, Type& result, Type& lhs, Type& rhs) {
  return parseTypes(parser, result, {&lhs, &rhs});
}

void printSignature(OpAsmPrinter& printer, Operation* op, Type result, Type lhs, Type rhs) {
  if (lhs == result && (!rhs || rhs == result)) {
    printer << result;
  } else {
    printer.printFunctionalType(op);
  }
}

ParseResult parseIndexMap(AsmParser& parser, IndexMapAttr& map) {
  Shape strides;
  int64_t offset = 0;
  if (parseIntegers(parser, strides)) return failure();
  if (succeeded(parser.parseOptionalPlus()) && parser.parseInteger(offset)) return failure();
  map = IndexMapAttr::get(parser.getContext(), strides, offset);
  return success();
}

void printIndexMap(AsmPrinter& printer, Operation*, IndexMapAttr map) {
  printIntegers(printer, map.getStrides());
  if (map.getOffset() != 0) printer << " + " << map.getOffset();
}

ParseResult parseSpace(OpAsmParser& parser, DenseI64ArrayAttr& space, DenseI64ArrayAttr& reduced) {
  Shape extents;
  Shape axes;
  if (parseIntegers(parser, extents)) return failure();
  if (succeeded(parser.parseOptionalKeyword("reduce")) && parseIntegers(parser, axes)) {
    return failure();
  }
  space = parser.getBuilder().getDenseI64ArrayAttr(extents);
  reduced = parser.getBuilder().getDenseI64ArrayAttr(axes);
  return success();
}

void printSpace(OpAsmPrinter& printer, Operation*, DenseI64ArrayAttr space,
                DenseI64ArrayAttr reduced) {
  printIntegers(printer, space);
  if (reduced.empty()) return;
  printer << " reduce ";
  printIntegers(printer, reduced);
}

ParseResult parseNamedInputs(OpAsmParser& parser, ArrayAttr& names, Region& body) {
  SmallVector<OpAsmParser::Argument> arguments;
  if (parser.parseArgumentList(arguments, AsmParser::Delimiter::Paren, /*allowType=*/true) ||
      parser.parseRegion(body, arguments)) {
    return failure();
  }
  if (body.empty()) body.emplaceBlock();
  Builder& builder = parser.getBuilder();
  SmallVector<Attribute> strings;
  for (const OpAsmParser::Argument& argument : arguments) {
    StringRef name = argument.ssaName.name.drop_front();
    strings.push_back(builder.getStringAttr((llvm::isDigit(name.front()) ? "arg" : "") + name));
  }
  names = builder.getArrayAttr(strings);
  return success();
}

void printNamedInputs(OpAsmPrinter& printer, Operation*, ArrayAttr, Region& body) {
  printer << '(';
  llvm::interleaveComma(body.getArguments(), printer,
                        [&](BlockArgument argument) { printer.printRegionArgument(argument); });
  printer << ") ";
  printer.printRegion(body, /*printEntryBlockArgs=*/false);
}

void nameInputs(ArrayAttr names, Region& body, OpAsmSetValueNameFn setName) {
  for (auto [argument, name] : llvm::zip(body.getArguments(), names.getAsRange<StringAttr>())) {
    setName(argument, name);
  }
}

}  // namespace stepc::train
