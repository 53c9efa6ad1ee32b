#include "compiler/importers/paddle/program.h"

#include <cmath>
#include <utility>

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/JSON.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Diagnostics.h"

namespace stepc::paddle {

using namespace mlir;

namespace {

constexpr int64_t kFirstVersion = 1;
constexpr int64_t kLastVersion = 4;

/// A place in a document, which need not be there or hold what is asked of it.
class Node {
 public:
  explicit Node(const llvm::json::Value* value = nullptr) : value_(value) {}

  Node operator[](StringRef key) const {
    const llvm::json::Object* object = value_ ? value_->getAsObject() : nullptr;
    return Node(object ? object->get(key) : nullptr);
  }
  Node at(size_t index) const { return Node(index < size() ? &(*array())[index] : nullptr); }
  size_t size() const { return array() ? array()->size() : 0; }
  auto items() const {
    return llvm::map_range(llvm::seq(size()), [self = *this](size_t i) { return self.at(i); });
  }

  const llvm::json::Array* array() const { return value_ ? value_->getAsArray() : nullptr; }
  std::optional<bool> boolean() const { return value_ ? value_->getAsBoolean() : std::nullopt; }
  std::optional<int64_t> integer() const { return value_ ? value_->getAsInteger() : std::nullopt; }
  std::optional<double> number() const { return value_ ? value_->getAsNumber() : std::nullopt; }
  std::optional<StringRef> string() const { return value_ ? value_->getAsString() : std::nullopt; }
  StringRef tag() const { return (*this)["#"].string().value_or(""); }

 private:
  const llvm::json::Value* value_;
};

/// A tag starts with its dialect's number.
std::string opName(StringRef tag) {
  auto [dialect, name] = tag.split('.');
  StringRef prefix = llvm::StringSwitch<StringRef>(dialect)
                         .Case("0", "builtin.")
                         .Case("2", "cf.")
                         .Case("3", "custom_op.")
                         .Case("4", "pd_dist.")
                         .Default("");
  return dialect == "1" || !prefix.empty() ? (prefix + name).str() : tag.str();
}

class Reader {
 public:
  Reader(StringRef name, MLIRContext& context) : name_(name), builder_(&context) {}

  std::optional<Program> read(StringRef text) {
    llvm::Expected<llvm::json::Value> document = llvm::json::parse(text);
    if (!document) {
      error() << "the JSON is truncated or damaged: " << toString(document.takeError());
      return std::nullopt;
    }
    Node root(&*document);
    if (failed(checkHeader(root["base_code"]))) return std::nullopt;
    Node regions = root["program"]["regions"];
    Node blocks = regions.at(0)["blocks"];
    Node ops = blocks.at(0)["ops"];
    if (regions.size() != 1 || blocks.size() != 1 || !ops.array()) {
      error() << "a Paddle program must have one region with one block of ops";
      return std::nullopt;
    }
    Program program{locate(name_), {}, root["stepc_update"].string().value_or("").str()};
    for (Node node : ops.items()) {
      Op& op = program.ops.emplace_back(locate(node, program.ops.size()));
      if (node.tag() == "p" ? readParameter(node, op) : readOp(node, op)) continue;
      emitError(op.location) << "the op is not written as Paddle writes one";
      return std::nullopt;
    }
    return program;
  }

 private:
  InFlightDiagnostic error() { return emitError(locate(name_)); }

  LogicalResult checkHeader(Node header) {
    if (header["magic"].string() != "pir")
      return error() << "this JSON is not a Paddle program, whose base_code has the magic \"pir\"";
    std::optional<int64_t> version = header["version"].integer();
    if (!version || *version < kFirstVersion || *version > kLastVersion) {
      return error() << "the program has the unknown version "
                     << (version ? std::to_string(*version) : "(none)")
                     << " of Paddle's format; stepc reads versions " << kFirstVersion << " to "
                     << kLastVersion;
    }
    if (header["trainable"].boolean() == true) return success();
    return error() << "the program was saved with trainable=False, so it does not say which of "
                      "its values stop gradients";
  }

  Location locate(const Twine& file, int64_t line = 0) {
    return FileLineColLoc::get(builder_.getStringAttr(file), static_cast<unsigned>(line),
                               line == 0 ? 0 : 1);
  }

  /// Paddle saves no source lines, but `stepc.paddle` adds them.
  Location locate(Node op, size_t index) {
    Node source = op["stepc_source"];
    if (std::optional<StringRef> file = source.at(0).string())
      return locate(*file, source.at(1).integer().value_or(0));
    return locate(name_ + ", op " + Twine(index));
  }

  /// `A` ends with the name, and `OA` is persistable, stop_gradient and trainable.
  bool readParameter(Node node, Op& op) {
    op.name = "builtin.parameter";
    std::optional<StringRef> name = node["A"].at(node["A"].size() - 1).string();
    std::optional<int64_t> stopsGradient = node["OA"].at(1).integer();
    std::optional<int64_t> isTrainable = node["OA"].at(2).integer();
    if (!name || !stopsGradient || !isTrainable) return false;
    bool isTrained = *isTrainable != 0 && *stopsGradient == 0;
    op.attributes = builder_.getDictionaryAttr(
        {builder_.getNamedAttr("name", builder_.getStringAttr(*name)),
         builder_.getNamedAttr("trainable", builder_.getBoolAttr(isTrained))});
    return readResult(node["O"], op.results.emplace_back());
  }

  bool readOp(Node node, Op& op) {
    op.name = opName(node.tag());
    for (Node operand : node["I"].items()) {
      if (!operand["%"].integer()) return false;
      op.operands.push_back(*operand["%"].integer());
    }
    for (Node result : node["O"].items()) {
      if (!readResult(result, op.results.emplace_back())) return false;
    }
    for (Node attribute : node["OA"].items()) {
      if (attribute["N"].string() != "stop_gradient") continue;
      for (auto [result, flag] : llvm::zip(op.results, attribute["AT"]["D"].items()))
        result.stopsGradient = flag["D"].boolean() == true;
    }
    NamedAttrList attributes;
    for (Node attribute : node["A"].items()) {
      StringRef name = attribute["N"].string().value_or("");
      if (name.empty()) return false;
      attributes.set(name, readAttribute(attribute["AT"]));
    }
    op.attributes = attributes.getDictionary(builder_.getContext());
    return !op.name.empty();
  }

  bool readResult(Node node, Result& result) {
    result.id = node["%"].integer().value_or(kAbsent);
    Node type = node["TT"];
    bool isTensor = type.tag() == "0.t_dtensor";
    result.typeName = (isTensor ? type["D"].at(0) : type).tag().split(".t_").second;
    if (result.isList()) result.length = static_cast<int64_t>(type["D"].size());
    if (!isTensor) return true;
    result.element = llvm::StringSwitch<Type>(result.typeName)
                         .Case("bool", builder_.getI1Type())
                         .Case("i8", builder_.getI8Type())
                         .Case("i16", builder_.getI16Type())
                         .Case("i32", builder_.getI32Type())
                         .Case("i64", builder_.getI64Type())
                         .Case("f16", builder_.getF16Type())
                         .Case("bf16", builder_.getBF16Type())
                         .Case("f32", builder_.getF32Type())
                         .Case("f64", builder_.getF64Type())
                         .Default(nullptr);
    for (Node extent : type["D"].at(1).items()) {
      if (!extent.integer()) return false;
      result.shape.push_back(*extent.integer());
    }
    return type["D"].at(1).array() != nullptr;
  }

  /// What no lowering could use becomes a unit attribute.
  Attribute readAttribute(Node node) {
    if (std::optional<StringRef> special = node["VD"].string()) {
      if (*special == "NaN") return builder_.getF64FloatAttr(std::nan(""));
      if (*special == "INF") return builder_.getF64FloatAttr(HUGE_VAL);
      if (*special == "-INF") return builder_.getF64FloatAttr(-HUGE_VAL);
    }
    Node data = node.tag().empty() ? node : node["D"];
    // A scalar is its type's name and its value.
    if (node.tag() == "1.a_scalar") return readAttribute(data.at(1));
    if (data.boolean()) return builder_.getBoolAttr(*data.boolean());
    if (data.string()) return builder_.getStringAttr(*data.string());
    bool isReal = node.tag().starts_with("0.a_f");
    if (!isReal && data.integer()) return builder_.getI64IntegerAttr(*data.integer());
    if (data.number()) return builder_.getF64FloatAttr(*data.number());
    if (!data.array()) return builder_.getUnitAttr();
    SmallVector<Attribute> items;
    for (Node item : data.items()) items.push_back(readAttribute(item));
    return builder_.getArrayAttr(items);
  }

  StringRef name_;
  Builder builder_;
};

}  // namespace

std::optional<Program> readProgram(StringRef text, StringRef name, MLIRContext& context) {
  return Reader(name, context).read(text);
}

}  // namespace stepc::paddle
