#include "compiler/importers/stablehlo/sharding_text.h"

#include <cstdint>

namespace stepc::stablehlo {

using namespace mlir;

namespace {

/// Each method says whether the text went on as it expected.
class Scanner {
 public:
  explicit Scanner(Attribute attribute) {
    auto opaque = dyn_cast_if_present<OpaqueAttr>(attribute);
    if (opaque && opaque.getDialectNamespace() == "sdy") rest_ = opaque.getAttrData();
  }

  bool take(StringRef token) {
    rest_ = rest_.ltrim();
    return rest_.consume_front(token);
  }

  bool quoted(StringRef& name) {
    return take("\"") && takeWhile([](char c) { return c != '"'; }, name) && take("\"");
  }

  bool symbol(StringRef& name) {
    return take("@") && takeWhile([](char c) { return c != ','; }, name);
  }

  bool number(int64_t& value) { return take("") && !rest_.consumeInteger(10, value); }

  bool list(StringRef open, StringRef close, function_ref<bool()> item) {
    if (!take(open)) return false;
    if (take(close)) return true;
    while (item()) {
      if (!take(",")) return take(close);
    }
    return false;
  }

  /// A `?` only leaves the choice of further axes open.
  bool names(AxisNames& names) {
    return list("{", "}", [&] { return take("?") || quoted(names.emplace_back()); });
  }

  bool sharding(Sharding& sharding) {
    AxisNames replicated;
    return take("<") && symbol(sharding.mesh) && take(",") &&
           list("[", "]", [&] { return names(sharding.dimensions.emplace_back()); }) &&
           (!take(",") || (take("replicated") && take("=") && names(replicated))) && take(">");
  }

 private:
  bool takeWhile(function_ref<bool(char)> belongs, StringRef& taken) {
    taken = rest_.take_while(belongs);
    return take(taken);
  }

  StringRef rest_;
};

}  // namespace

std::optional<Mesh> readMesh(Attribute attribute) {
  Scanner text(attribute);
  Mesh mesh;
  auto axis = [&] {
    train::MeshAxis& next = mesh.emplace_back();
    return text.quoted(next.name) && text.take("=") && text.number(next.size);
  };
  if (text.take("mesh<") && text.list("[", "]", axis) && text.take(">")) return mesh;
  return std::nullopt;
}

std::optional<AxisNames> readManualAxes(Attribute attribute) {
  Scanner text(attribute);
  AxisNames names;
  if (text.take("manual_axes") && text.names(names)) return names;
  return std::nullopt;
}

std::optional<SmallVector<Sharding>> readShardings(Attribute attribute) {
  Scanner text(attribute);
  SmallVector<Sharding> shardings;
  auto sharding = [&] { return text.sharding(shardings.emplace_back()); };
  if (text.take("sharding_per_value<") && text.list("[", "]", sharding)) return shardings;
  return std::nullopt;
}

}  // namespace stepc::stablehlo
