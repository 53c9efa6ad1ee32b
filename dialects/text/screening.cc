#include "dialects/text/screening.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/SmallVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "mlir/IR/BuiltinAttributes.h"
#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Location.h"

namespace stepc {

using llvm::StringRef;

namespace {

constexpr size_t kMaxTextBytes = size_t{1} << 31;
/// Of brackets of any kind.
constexpr size_t kMaxNesting = 64;
/// MLIR takes quadratic time over a number or a shape.
constexpr size_t kMaxWordBytes = 4096;
/// MLIR gives every literal the full width of its type, which may be two megabytes.
constexpr uint64_t kMaxIntegerBits = 1024;

/// With aliases written out. A traceback is a chain of them, with two brackets for each frame.
constexpr size_t kMaxAliasNesting = 256;
/// Aliases that each repeat the last grow exponentially, and a diagnostic prints them in full.
constexpr size_t kMaxAliasGrowth = 1024;

/// Why a text is refused.
using Objection = std::optional<std::string>;

struct Refusal {
  /// 0 if it is about the whole text.
  unsigned line;
  unsigned column;
  std::string message;
};

constexpr StringRef kAffineOperators[] = {"+", "-", "*", "mod", "floordiv", "ceildiv"};

bool isSigil(char c) { return c == '%' || c == '#' || c == '!' || c == '^' || c == '@'; }
bool isWordCharacter(char c) { return llvm::isAlnum(c) || c == '_' || c == '$' || c == '.'; }
bool isCloser(char c) { return c == ')' || c == ']' || c == '}' || c == '>'; }
bool isAtom(char first) { return first == '"' || isSigil(first) || isWordCharacter(first); }

/// Whether `digits` is a number above `limit`, however long.
bool exceeds(StringRef digits, uint64_t limit) {
  if (digits.empty() || !llvm::all_of(digits, llvm::isDigit)) return false;
  uint64_t value = 0;
  return digits.getAsInteger(10, value) || value > limit;
}

/// Whether `word` is, or is a shape that ends in, an integer type of absurd width.
bool isTooWide(StringRef word) {
  if (!llvm::isAlnum(word.front()) || !word.contains('i')) return false;
  StringRef type = word.substr(word.rfind('x') + 1);
  return (type.consume_front("i") || type.consume_front("si") || type.consume_front("ui")) &&
         exceeds(type, kMaxIntegerBits);
}

/// Splits text where MLIR's lexer does, as far as brackets and aliases are concerned.
class Tokens {
 public:
  explicit Tokens(StringRef text) : rest_(text) {}

  /// Empty at the end.
  StringRef next() {
    while (true) {
      rest_ = rest_.drop_while([](char c) { return llvm::isSpace(c) || c == '\0'; });
      if (!rest_.starts_with("//")) break;
      rest_ = rest_.drop_until([](char c) { return c == '\n' || c == '\r'; });
    }
    StringRef token = rest_.take_front(rest_.empty() ? 0 : nextSize());
    rest_ = rest_.drop_front(token.size());
    return token;
  }

  StringRef peek() const { return Tokens(*this).next(); }

 private:
  size_t nextSize() const {
    char first = rest_.front();
    if (!isAtom(first)) return rest_.starts_with("->") ? 2 : 1;
    size_t size = 1;
    if (first == '"') {
      while (size < rest_.size() && rest_[size] != '"' && rest_[size] != '\n') {
        size += rest_[size] == '\\' ? 2 : 1;
      }
      return size + 1;
    }
    auto continues = [&](char c) { return isWordCharacter(c) || (c == '-' && isSigil(first)); };
    while (size < rest_.size() && continues(rest_[size])) ++size;
    return size;
  }

  StringRef rest_;
};

/// Follows how deep the parser's recursion would be.
class Nesting {
 public:
  size_t depth() const { return open_.size(); }

  void note(StringRef token, StringRef previous) {
    char first = token.front();
    if (first == '(' || first == '[' || first == '{') {
      open_.push_back(Level::Bracket);
    } else if (first == '<') {
      open_.push_back(previous.starts_with("affine_") ? Level::Affine : Level::Angle);
    } else if (first == ',' || first == '>') {
      while (isInside(Level::Operator)) open_.pop_back();
      if (first == '>' && !isInside(Level::Bracket) && !open_.empty()) open_.pop_back();
    } else if (isCloser(first)) {
      // An angle that is still open was a comparison.
      while (!open_.empty() && open_.pop_back_val() != Level::Bracket) continue;
    } else if (llvm::is_contained(open_, Level::Affine) &&
               llvm::is_contained(kAffineOperators, token)) {
      open_.push_back(Level::Operator);
    }
  }

 private:
  /// In an affine map or set, the parser also recurses at each operator.
  enum class Level : char { Bracket, Angle, Affine, Operator };

  bool isInside(Level level) const { return !open_.empty() && open_.back() == level; }

  llvm::SmallVector<Level, kMaxNesting + 1> open_;
};

/// Follows what the text would be with its aliases written out.
class Aliases {
 public:
  explicit Aliases(size_t textBytes) : room_(kMaxAliasGrowth * textBytes) {}

  /// `depth` is that before the token.
  Objection note(StringRef token, StringRef previous, const Tokens& rest, size_t depth) {
    char first = token.front();
    // A definition has no terminator: it ends where one thing directly follows another.
    if (depth == 0 && isAtom(first) && !previous.empty() &&
        (isAtom(previous.front()) || isCloser(previous.front()))) {
      if (!name_.empty()) known_[std::exchange(name_, {})] = current_;
    }
    Extent extent{.depth = 0, .bytes = token.size()};
    if (first == '#' || first == '!') {
      if (depth == 0 && rest.peek() == "=") {
        name_ = token;
        current_ = {};
        return std::nullopt;
      }
      if (auto found = known_.find(token); found != known_.end()) extent = found->second;
    }
    current_.depth = std::max(current_.depth, depth + extent.depth);
    current_.bytes += extent.bytes;
    if (depth + extent.depth > kMaxAliasNesting) {
      return llvm::formatv("with aliases written out, brackets are nested more than {0} deep",
                           kMaxAliasNesting)
          .str();
    }
    if (extent.bytes > room_) {
      return llvm::formatv("with aliases written out, the text is more than {0} times as long",
                           kMaxAliasGrowth)
          .str();
    }
    room_ -= extent.bytes;
    return std::nullopt;
  }

 private:
  struct Extent {
    size_t depth = 0;
    size_t bytes = 0;
  };

  llvm::StringMap<Extent> known_;
  /// Of the definition under way, if any.
  StringRef name_;
  Extent current_;
  size_t room_;
};

Objection checkWord(StringRef word, StringRef previous, size_t textBytes) {
  if (word.size() > kMaxWordBytes) {
    return llvm::formatv("a name, a number or a shape is longer than {0} characters", kMaxWordBytes)
        .str();
  }
  if (isTooWide(word))
    return llvm::formatv("'{0}' is wider than any integer of stepc's", word).str();
  // MLIR makes room for that many results before it looks whether there are.
  if (previous.starts_with("%") && word.front() == '#' && exceeds(word.drop_front(), textBytes)) {
    return llvm::formatv("{0} has no result {1}", previous, word).str();
  }
  return std::nullopt;
}

Objection checkWhole(StringRef text) {
  if (text.size() > kMaxTextBytes) return "the text is larger than 2 GiB";
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()})) {
    return "the text is UTF-16; save it as UTF-8";
  }
  if (text.starts_with("ML\xEFR")) return "this is MLIR's bytecode; print it as text first";
  if (text.take_front(64).contains('\0')) return "this is a binary file, and not a program's text";
  return std::nullopt;
}

std::optional<Refusal> screen(StringRef text) {
  if (Objection objection = checkWhole(text)) return Refusal{0, 0, *std::move(objection)};
  Tokens tokens(text);
  Nesting nesting;
  Aliases aliases(text.size());
  for (StringRef previous, token; !(token = tokens.next()).empty(); previous = token) {
    Objection objection = aliases.note(token, previous, tokens, nesting.depth());
    if (!objection && token.front() != '"') {
      objection = checkWord(token, previous, text.size());
    }
    nesting.note(token, previous);
    if (nesting.depth() > kMaxNesting) {
      objection = llvm::formatv("brackets are nested more than {0} deep", kMaxNesting).str();
    }
    if (!objection) continue;
    StringRef before = text.take_front(token.begin() - text.begin());
    return Refusal{static_cast<unsigned>(before.count('\n') + 1),
                   static_cast<unsigned>(before.size() - before.rfind('\n')),
                   *std::move(objection)};
  }
  return std::nullopt;
}

}  // namespace

llvm::Error screenText(StringRef text) {
  std::optional<Refusal> refusal = screen(text);
  if (!refusal) return llvm::Error::success();
  if (refusal->line == 0) return llvm::createStringError(refusal->message);
  return llvm::createStringError(
      llvm::formatv("{0}:{1}: {2}", refusal->line, refusal->column, refusal->message));
}

llvm::LogicalResult screenText(StringRef text, StringRef name, mlir::MLIRContext* context) {
  std::optional<Refusal> refusal = screen(text);
  if (!refusal) return llvm::success();
  return mlir::emitError(mlir::FileLineColLoc::get(context, name, refusal->line, refusal->column),
                         refusal->message);
}

}  // namespace stepc
