#include "compiler/importers/paddle/call.h"

#include "dialects/train/verification.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"

namespace stepc::paddle {

using namespace mlir;

namespace {

std::string describe(ArrayRef<int64_t> shape) {
  return llvm::formatv("[{0}]", llvm::make_range(shape.begin(), shape.end()));
}

/// Like `train.cast`, whether the attribute is a boolean, an integer or a float.
bool setElement(HostTensor& tensor, int64_t position, Attribute value) {
  if (auto real = dyn_cast<FloatAttr>(value)) {
    tensor.setReal(position, real.getValueAsDouble());
  } else if (auto flag = dyn_cast<BoolAttr>(value)) {
    tensor.setReal(position, flag.getValue());
  } else if (auto whole = dyn_cast<IntegerAttr>(value)) {
    bool isBoolean = tensor.elementType().isInteger(1);
    tensor.setInteger(position, isBoolean ? whole.getInt() != 0 : whole.getInt());
  }
  return isa<FloatAttr, IntegerAttr>(value);
}

}  // namespace

bool Call::matches(StringRef signature) {
  if (!require(operands_.size() == signature.size(),
               llvm::formatv("expected {0} operands, not {1}", signature.size(), operands_.size())))
    return false;
  Shape joint;
  for (auto [index, letter] : llvm::enumerate(signature)) {
    bool isLeftOut = operands_[index].tensors.empty() && !operands_[index].isList;
    if (isLeftOut && llvm::isUpper(letter)) continue;
    if (!require(!isLeftOut, "operand " + Twine(index) + " is missing") ||
        !matches(index, llvm::toLower(letter), joint)) {
      return false;
    }
  }
  return true;
}

bool Call::matches(size_t operand, char letter, Shape& joint) {
  auto must = [&](bool condition, const Twine& what) {
    return require(condition, "operand " + Twine(operand) + " must " + what);
  };
  const auto& [tensors, isList] = operands_[operand];
  if (letter == 'k') {
    return must(llvm::all_of(tensors, [&](Expr tensor) { return known_.lookup(tensor); }),
                "be known when the step is compiled, but it depends on the data");
  }
  if (letter == 'l') {
    auto elements = llvm::map_range(tensors, [](Expr tensor) { return tensor.elementType(); });
    return must(isList && !tensors.empty() && llvm::all_equal(elements),
                "be a list of tensors of one type");
  }
  if (!must(!isList, "be a tensor")) return false;
  Type element = tensors.front().elementType();
  if (operand == 0) joint = Shape(tensors.front().shape());
  if (letter == 't') return true;
  if (letter == 'f') return must(isa<FloatType>(element), "hold floats");
  if (letter == 'b') return must(element.isInteger(1), "hold booleans");
  if (letter == 'i') return must(element.isInteger() && !element.isInteger(1), "hold integers");
  if (!must(element == (*this)[0].elementType(), "have the element type of the first"))
    return false;
  if (letter == 's') return true;
  std::optional<Shape> wider = train::broadcastShapes(joint, tensors.front().shape());
  if (!must(wider.has_value(), "broadcast against " + describe(joint))) return false;
  joint = *wider;
  return allows(joint);
}

Exprs Call::refuse(const Twine& reason) {
  if (!std::exchange(hasFailed_, true)) emitError(op_.location) << op_.name << ": " << reason;
  return {};
}

bool Call::require(bool condition, const Twine& reason) {
  if (!condition) refuse(reason);
  return condition;
}

Expr Call::operator[](size_t operand) const {
  return list(operand).empty() ? Expr() : list(operand).front();
}

Expr Call::scalar(size_t operand, Type element) {
  Expr tensor = (*this)[operand];
  if (!require(elementCount(tensor) == 1, "operand " + Twine(operand) + " must be one number"))
    return train::full(builder_, {}, element, 0);
  const HostTensor* known = known_.lookup(tensor);
  if (!known) return train::cast(reshape(tensor, {}), element);
  if (known->isFloat() || element.isInteger(1))
    return train::full(builder_, {}, element, known->real(0));
  HostTensor converted({}, element);
  converted.setInteger(0, known->integer(0));
  return train::constant(builder_, converted);
}

Integers Call::integers(size_t operand) {
  Integers values;
  HostTensor converted({}, builder_.getI64Type());
  for (Expr tensor : list(operand)) {
    const HostTensor& known = *known_.lookup(tensor);
    for (int64_t i : llvm::seq(known.size())) {
      // Paddle often holds an axis or a count in a float.
      if (known.isFloat()) converted.setReal(0, known.real(i));
      values.push_back(known.isFloat() ? converted.integer(0) : known.integer(i));
    }
  }
  return values;
}

int64_t Call::integer(size_t operand) {
  Integers values = integers(operand);
  bool isOne = require(values.size() == 1, "operand " + Twine(operand) + " must be one number");
  return isOne ? values.front() : 0;
}

double Call::number(size_t operand) {
  bool isOne = list(operand).size() == 1 && elementCount((*this)[operand]) == 1;
  if (!require(isOne, "operand " + Twine(operand) + " must be one number")) return 0;
  return known_.lookup((*this)[operand])->real(0);
}

template <typename Attr>
Attr Call::get(StringRef attribute, StringRef expected, bool isOptional) {
  Attribute found = op_.attributes.get(attribute);
  auto typed = dyn_cast_if_present<Attr>(found);
  require(typed || (!found && isOptional), "the attribute '" + attribute + "' must be " + expected);
  return typed;
}

Integers Call::integers(StringRef attribute) {
  Integers values;
  auto items = get<ArrayAttr>(attribute, "a list");
  for (Attribute item : items ? items.getValue() : ArrayRef<Attribute>()) {
    auto whole = dyn_cast<IntegerAttr>(item);
    if (require(static_cast<bool>(whole), "the attribute '" + attribute + "' must list integers"))
      values.push_back(whole.getInt());
  }
  return values;
}

int64_t Call::integer(StringRef attribute, std::optional<int64_t> otherwise) {
  auto whole = get<IntegerAttr>(attribute, "an integer", otherwise.has_value());
  return whole ? whole.getInt() : otherwise.value_or(0);
}

double Call::number(StringRef attribute, std::optional<double> otherwise) {
  if (auto whole = op_.attributes.getAs<IntegerAttr>(attribute))
    return static_cast<double>(whole.getInt());
  auto real = get<FloatAttr>(attribute, "a number", otherwise.has_value());
  return real ? real.getValueAsDouble() : otherwise.value_or(0);
}

bool Call::flag(StringRef attribute, std::optional<bool> otherwise) {
  auto flag = get<BoolAttr>(attribute, "true or false", otherwise.has_value());
  return flag ? flag.getValue() : otherwise.value_or(false);
}

StringRef Call::text(StringRef attribute) {
  auto text = get<StringAttr>(attribute, "a string");
  return text ? text.getValue() : "";
}

Expr Call::tensor(StringRef attribute, ArrayRef<int64_t> shape, Type element) {
  Attribute found = op_.attributes.get(attribute);
  auto list = dyn_cast_if_present<ArrayAttr>(found);
  ArrayRef<Attribute> items = list ? list.getValue() : ArrayRef(found);
  bool isWhole = found && allows(shape) && std::ssize(items) == elementCount(shape);
  HostTensor values(isWhole ? shape : ArrayRef<int64_t>(), element);
  for (int64_t i = 0; isWhole && i < values.size(); ++i) isWhole = setElement(values, i, items[i]);
  require(isWhole, "the attribute '" + attribute + "' must hold numbers that fill the shape " +
                       describe(shape));
  return train::constant(builder_, values);
}

int64_t Call::axis(int64_t axis, int64_t rank) {
  bool exists = require(axis >= -rank && axis < rank,
                        llvm::formatv("axis {0} is out of range for rank {1}", axis, rank));
  return !exists ? 0 : axis < 0 ? axis + rank : axis;
}

bool Call::allows(ArrayRef<int64_t> shape) {
  return require(isWithinLimits(shape), "no tensor can have the shape " + describe(shape));
}

bool Call::stretches(Expr tensor, ArrayRef<int64_t> shape) {
  return allows(shape) &&
         require(train::broadcastShapes(tensor.shape(), shape) == Shape(shape),
                 describe(tensor.shape()) + " does not broadcast to " + describe(shape));
}

}  // namespace stepc::paddle
