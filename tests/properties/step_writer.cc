#include "tests/properties/step_writer.h"

#include <algorithm>
#include <utility>

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

namespace stepc::properties {
namespace {

constexpr double kLargestBound = 40;
constexpr Range kSource = {3, true};

bool broadcastsTo(llvm::ArrayRef<int64_t> from, llvm::ArrayRef<int64_t> to) {
  return from.size() <= to.size() &&
         llvm::all_of(llvm::zip(llvm::reverse(from), llvm::reverse(to)), [](auto extents) {
           return std::get<0>(extents) == 1 || std::get<0>(extents) == std::get<1>(extents);
         });
}

template <typename Items, typename Function>
std::string joined(const Items& items, Function format) {
  return llvm::join(llvm::map_to_vector(items, format), ", ");
}

}  // namespace

std::string Tensor::type() const {
  std::string type = "tensor<";
  for (int64_t extent : shape) type += std::to_string(extent) + "x";
  return type + element + ">";
}

Shape allAxes(int64_t rank) { return llvm::to_vector_of<int64_t, 6>(llvm::seq(rank)); }

std::string listOf(llvm::ArrayRef<int64_t> numbers) {
  return "[" + joined(numbers, [](int64_t number) { return std::to_string(number); }) + "]";
}

std::string namesOf(llvm::ArrayRef<Tensor> tensors) {
  return joined(tensors, [](const Tensor& tensor) { return tensor.name; });
}

std::string typesOf(llvm::ArrayRef<Tensor> tensors) {
  return joined(tensors, [](const Tensor& tensor) { return tensor.type(); });
}

StepWriter::StepWriter(uint64_t seed, bool smooth)
    : engine_(seed),
      isSmooth_(smooth),
      real_(smooth || oneIn(6) ? "f64" : "f32"),
      maxElements_(smooth      ? 40
                   : oneIn(24) ? 40000
                               : 600),
      hasEmptyTensors_(oneIn(5)),
      commonExtent_(anyOf({0, 0, 0, 2, 3, 4})) {}

int64_t StepWriter::anyExtent() {
  if (commonExtent_ != 0 && !oneIn(12)) return commonExtent_;
  if (hasEmptyTensors_ && oneIn(10)) return 0;
  // Long axes have vector tails, and reductions that are worth splitting.
  if (maxElements_ > 10000 && oneIn(2)) return anyOf({64, 100, 129, 256, 8192, 20001});
  return oneIn(7) ? anyOf({8, 12, 16, 17, 33}) : anyOf({1, 2, 2, 3, 3, 4, 4, 5, 6});
}

Shape StepWriter::anyShape() {
  while (true) {
    Shape shape(anyOf({0, 1, 1, 2, 2, 2, 2, 3, 3, 4}));
    Shape nonEmpty;
    for (int64_t& extent : shape) nonEmpty.push_back(std::max<int64_t>(extent = anyExtent(), 1));
    if (fits(nonEmpty)) return shape;
  }
}

Shape StepWriter::anyPermutation(int64_t rank) {
  Shape axes = allAxes(rank);
  for (int64_t axis : llvm::seq(rank)) std::swap(axes[axis], axes[below(axis + 1)]);
  return axes;
}

Shape StepWriter::shrink(llvm::ArrayRef<int64_t> shape, bool mayDropAxes) {
  if (oneIn(2)) return Shape(shape);
  Shape smaller(shape.drop_front(mayDropAxes && oneIn(2) ? below(std::ssize(shape) + 1) : 0));
  for (int64_t& extent : smaller) {
    if (oneIn(3)) extent = 1;
  }
  return smaller;
}

const Tensor* StepWriter::find(llvm::function_ref<bool(const Tensor&)> matches) {
  std::vector<const Tensor*> found;
  for (const Tensor& tensor : llvm::reverse(offered_)) {
    if (matches(tensor)) found.push_back(&tensor);
  }
  if (found.empty()) return nullptr;
  return found[below(std::min<int64_t>(std::ssize(found), anyOf({1, 3, 1000})))];
}

Tensor StepWriter::pick(const std::string& element, int64_t minimumRank) {
  const Tensor* found = find([&](const Tensor& tensor) {
    return tensor.element == element && tensor.rank() >= minimumRank;
  });
  if (found && !oneIn(16)) return *found;
  Shape shape = anyShape();
  while (std::ssize(shape) < minimumRank) shape = anyShape();
  return source(shape, element);
}

Tensor StepWriter::pickAny(int64_t minimumRank) {
  return pick(oneIn(6) ? anyOf({"i64", "i64", "i1"}) : real_, minimumRank);
}

Tensor StepWriter::obtain(llvm::ArrayRef<int64_t> shape, const std::string& element, bool exact) {
  int64_t size = elementCount(shape);
  auto findIf = [&](auto hasShape) {
    return find([&](const Tensor& tensor) {
      return tensor.element == element && (!exact || tensor.range.isExact) && hasShape(tensor);
    });
  };
  const Tensor* found = findIf([&](const Tensor& t) { return llvm::ArrayRef(t.shape) == shape; });
  if (found && !oneIn(4)) return *found;
  found = findIf([&](const Tensor& t) { return t.size() == size; });
  if (found && oneIn(2)) return view("reshape {0}", *found, shape);
  found = findIf([&](const Tensor& t) { return broadcastsTo(t.shape, shape); });
  if (found && oneIn(3)) return view("broadcast {0}", *found, shape);
  found = findIf([&](const Tensor& t) { return t.size() > size; });
  if (!found || oneIn(2)) return source(shape, element);
  Tensor flat = view("reshape {0}", *found, {found->size()});
  std::string slice = "slice {0} axis 0 start " + std::to_string(below(flat.size() - size + 1));
  return view("reshape {0}", view(slice, flat, {size}), shape);
}

Tensor StepWriter::source(llvm::ArrayRef<int64_t> shape, const std::string& element) {
  if (oneIn(5)) return constant(shape, element);
  if (oneIn(2)) return input(shape, element);
  return state(element == real_ && !oneIn(4) ? "parameter" : "buffer", shape, element).value;
}

Tensor StepWriter::input(llvm::ArrayRef<int64_t> shape, const std::string& element) {
  inputs_.push_back({text("%x{0}_", inputs_.size()), Shape(shape), element, kSource});
  offer(inputs_.back());
  return inputs_.back();
}

Tensor StepWriter::scalar(int64_t value, const std::string& element) {
  Tensor result{"", {}, element, kSource};
  const char* format =
      element[0] == 'i' ? "constant dense<{0}> : {1}" : "constant dense<{0}.0> : {1}";
  return define(text(format, value, result.type()), {result})[0];
}

Tensor StepWriter::constant(llvm::ArrayRef<int64_t> shape, const std::string& element) {
  auto anyNumber = [&](int64_t = 0) -> std::string {
    if (element == "i1") return anyOf({"true", "false"});
    return element == real_ ? anyOf({"0.0", "0.0", "1.0", "-1.0", "0.5", "2.0", "-0.75"})
                            : std::to_string(below(5) - 1);
  };
  int64_t size = elementCount(shape);
  bool isSplat = size == 0 || size > 32 || oneIn(2);
  Tensor result{"", isSplat ? Shape(shape) : Shape{size}, element, kSource};
  std::string elements = isSplat ? anyNumber() : "[" + joined(llvm::seq(size), anyNumber) + "]";
  result = define(text("constant dense<{0}> : {1}", elements, result.type()), {result})[0];
  if (!isSplat) result = view("reshape {0}", result, shape);
  offer(result);
  return result;
}

StepWriter::State StepWriter::state(const std::string& kind, llvm::ArrayRef<int64_t> shape,
                                    const std::string& element, bool offered) {
  std::string symbol = text("@s{0}", states_.size());
  Tensor value{"", Shape(shape), element, kSource};
  value = define(text("read {0} : {1}", symbol, value.type()), {value})[0];
  states_.push_back({kind, symbol, value});
  if (offered) offer(value);
  return states_.back();
}

std::vector<Tensor> StepWriter::define(const std::string& syntax, std::vector<Tensor> results) {
  // The underscore keeps one name from being the start of another.
  for (Tensor& result : results) result.name = text("%v{0}_", valueCount_++);
  body_ +=
      text(results.empty() ? "  train.{1}\n" : "  {0} = train.{1}\n", namesOf(results), syntax);
  return results;
}

Tensor StepWriter::apply(const std::string& syntax, llvm::ArrayRef<Tensor> operands,
                         Tensor result) {
  std::string filled = syntax;
  for (auto [index, operand] : llvm::enumerate(operands)) {
    std::string blank = "{" + std::to_string(index) + "}";
    filled.replace(filled.find(blank), blank.size(), operand.name);
  }
  std::string signature = text(" : ({0}) -> {1}", typesOf(operands), result.type());
  return define(filled + signature, {std::move(result)})[0];
}

Tensor StepWriter::view(const std::string& syntax, const Tensor& input,
                        llvm::ArrayRef<int64_t> shape) {
  return apply(syntax, input, {"", Shape(shape), input.element, input.range});
}

void StepWriter::offer(Tensor value) {
  if (value.element != real_) {
    value.range = kSource;
  } else if (value.range.bound > kLargestBound) {
    Tensor scale = scalar(static_cast<int64_t>(value.range.bound / 4), real_);
    value = apply("div {0}, {1}", {value, scale}, {"", value.shape, real_, {4}});
  }
  offered_.push_back(std::move(value));
}

std::vector<Tensor> StepWriter::unused() const {
  llvm::StringRef body = body_;
  std::vector<Tensor> found;
  for (const Tensor& tensor : offered_) {
    if (body.count(tensor.name) == 1 && body.contains(tensor.name + " =")) found.push_back(tensor);
  }
  return found;
}

std::string StepWriter::finish(llvm::ArrayRef<Tensor> results) {
  define(results.empty() ? "return" : text("return {0} : {1}", namesOf(results), typesOf(results)),
         {});
  std::string module;
  for (const State& state : states_) {
    module += text("train.state {0} {1} : {2}\n", state.kind, state.symbol, state.value.type());
  }
  auto declare = [](const Tensor& input) { return input.name + ": " + input.type(); };
  return module + "train.step @step(" + joined(inputs_, declare) + ") {\n" + body_ + "}\n";
}

}  // namespace stepc::properties
