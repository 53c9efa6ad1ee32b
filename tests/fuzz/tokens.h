// JSON or MLIR as a list of tokens, which need not be well formed.

#ifndef STEPC_TESTS_FUZZ_TOKENS_H_
#define STEPC_TESTS_FUZZ_TOKENS_H_

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace stepc::fuzz {

/// The tokens [begin, end).
struct Span {
  size_t begin;
  size_t end;
};

/// Comments and indentation are dropped. Each extent of a shape is a token, and so is a line break.
class Tokens {
 public:
  explicit Tokens(std::string_view text);

  size_t size() const { return tokens_.size(); }
  /// Empty past either end.
  std::string_view operator[](size_t index) const;
  std::string text(Span span) const;
  std::string text() const { return text({0, size()}); }

  /// Keeps the places of the other tokens.
  void replace(Span span, std::string_view text);

  /// The token after `index`, or after its closing bracket if it opens one.
  size_t skip(size_t index) const;
  /// From `begin` to the next comma or line break at its own depth, or to the end of its list.
  Span item(size_t begin) const;
  /// The items between the bracket at `open` and its partner.
  std::vector<Span> items(size_t open) const;

 private:
  struct Token {
    std::string text;
    bool isSpaced;
  };

  std::vector<Token> tokens_;
};

bool isOpener(std::string_view token);
bool isSeparator(std::string_view token);

}  // namespace stepc::fuzz

#endif  // STEPC_TESTS_FUZZ_TOKENS_H_
