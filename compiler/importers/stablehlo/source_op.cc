#include "compiler/importers/stablehlo/source_op.h"

#include "compiler/importers/stablehlo/converter.h"
#include "llvm/ADT/StringExtras.h"

namespace stepc::stablehlo {

using namespace mlir;

namespace {

/// An attribute of a dialect that is not linked, without the name of the dialect.
StringRef textOf(Attribute attribute) {
  auto opaque = dyn_cast_or_null<OpaqueAttr>(attribute);
  return opaque ? opaque.getAttrData() : "";
}

bool consumeToken(StringRef& text, StringRef token) {
  text = text.ltrim();
  return text.consume_front(token);
}

bool consumeNumber(StringRef& text, Shape& values) {
  text = text.ltrim();
  return !text.consumeInteger(10, values.emplace_back());
}

/// "3" or "[1, 2]".
bool consumeNumbers(StringRef& text, Shape& values) {
  values.clear();
  if (!consumeToken(text, "[")) return consumeNumber(text, values);
  if (consumeToken(text, "]")) return true;
  do {
    if (!consumeNumber(text, values)) return false;
  } while (consumeToken(text, ","));
  return consumeToken(text, "]");
}

bool parseFields(StringRef text, ArrayRef<SourceOp::Field> known) {
  text = text.split('<').second;
  while (!consumeToken(text, ">")) {
    auto [name, rest] = text.split('=');
    const auto* field = llvm::find_if(known, [&](auto each) { return each.name == name.trim(); });
    text = rest;
    if (field == known.end() || !consumeNumbers(text, *field->values)) return false;
    consumeToken(text, ",");
  }
  return true;
}

}  // namespace

std::string nameOf(Operation* op) {
  std::string name = op->getName().getStringRef().str();
  auto target = op->getAttrOfType<StringAttr>("call_target_name");
  return name == "stablehlo.custom_call" && target ? name + " @" + target.str() : name;
}

bool areAxes(ArrayRef<int64_t> axes, int64_t rank) {
  return std::ssize(axes) <= rank && llvm::all_of(axes, [&](int64_t axis) {
           return axis >= 0 && axis < rank && llvm::count(axes, axis) == 1;
         });
}

SourceOp::SourceOp(Operation* op, Exprs operands, Converter& converter)
    : op_(op), operands_(std::move(operands)), converter_(converter) {}

ImplicitLocOpBuilder& SourceOp::builder() const { return converter_.builder(); }

RankedTensorType SourceOp::operandType(size_t position) const {
  return llvm::cast<RankedTensorType>(op_->getOperand(position).getType());
}

RankedTensorType SourceOp::resultType(size_t position) const {
  return llvm::cast<RankedTensorType>(op_->getResult(position).getType());
}

bool SourceOp::expect(bool holds, const Twine& problem) {
  if (!holds) refuse("is malformed: " + problem);
  return !hasFailed_;
}

Exprs SourceOp::refuse(const Twine& reason) {
  if (!hasFailed_) emitError(builder().getLoc(), nameOf(op_) + " " + reason);
  return fail();
}

Exprs SourceOp::fail() {
  hasFailed_ = true;
  return {};
}

int64_t SourceOp::integer(StringRef name) {
  auto number = op_->getAttrOfType<IntegerAttr>(name);
  std::optional<int64_t> value = number ? number.getValue().trySExtValue() : std::nullopt;
  expect(value.has_value(), name + " must be an integer");
  return value.value_or(0);
}

int64_t SourceOp::axis(StringRef name, int64_t rank) {
  int64_t value = integer(name);
  return expect(areAxes(value, rank), name + " must be one of " + Twine(rank) + " axes") ? value
                                                                                         : 0;
}

Shape SourceOp::integers(StringRef name) {
  if (auto array = op_->getAttrOfType<DenseI64ArrayAttr>(name)) return Shape(array.asArrayRef());
  auto elements = op_->getAttrOfType<DenseIntElementsAttr>(name);
  // A splat could be of any length. The longest list is a padding, with two numbers for each axis.
  bool isList = elements && elements.getElementType().isSignlessInteger(64) &&
                isWithinLimits(elements.getType()) && elements.size() <= 2 * kMaxRank;
  if (!expect(isList, name + " must be a list of i64")) return {};
  return Shape(elements.getValues<int64_t>());
}

Shape SourceOp::integers(StringRef name, int64_t count, std::optional<int64_t> fallback) {
  if (fallback && !op_->getAttr(name)) return Shape(count, *fallback);
  Shape values = integers(name);
  auto isBounded = [](int64_t value) { return value >= -kMaxElements && value <= kMaxElements; };
  expect(std::ssize(values) == count, name + " must hold " + Twine(count) + " numbers");
  return expect(llvm::all_of(values, isBounded), name + " is out of range") ? values
                                                                            : Shape(count, 0);
}

Shape SourceOp::axes(StringRef name, int64_t rank) {
  Shape values = integers(name);
  bool isSound =
      expect(areAxes(values, rank), name + " must be distinct axes of " + Twine(rank) + " in all");
  return isSound ? values : Shape();
}

StringRef SourceOp::keyword(StringRef name) {
  Attribute attribute = op_->getAttr(name);
  StringRef word = llvm::getToken(textOf(attribute)).second.trim();
  expect(!attribute || !word.empty(), name + " must be a keyword");
  return word;
}

void SourceOp::fields(StringRef name, ArrayRef<Field> known) {
  expect(parseFields(textOf(op_->getAttr(name)), known), name + " cannot be read");
}

}  // namespace stepc::stablehlo
