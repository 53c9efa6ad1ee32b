#include "tests/fuzz/token_mutator.h"

#include <array>
#include <fstream>
#include <iterator>
#include <random>
#include <span>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "tests/fuzz/target.h"
#include "tests/fuzz/tokens.h"

namespace stepc::fuzz {
namespace {

constexpr std::string_view kEdges[] = {
    "17",         "65536",         "2147483647",          "2147483648",
    "4294967296", "1099511627776", "9223372036854775807", "-9223372036854775808",
    "0.5",        "1.0e308",       "18446744073709551615"};

std::vector<std::string>& dictionary() {
  static std::vector<std::string> words;
  return words;
}

/// Tokens of one kind can stand for each other: numbers, words, strings, and those of one sigil.
char kindOf(std::string_view token) {
  if (token.empty()) return ' ';
  if (absl::ascii_isdigit(token.back()) && !absl::ascii_isalpha(token.front()) &&
      (token.front() == '-' || absl::ascii_isdigit(token.front()))) {
    return '0';
  }
  if (token.size() == 1) return ' ';
  return absl::ascii_isalpha(token.front()) ? 'a' : token.front();
}

/// Strings with the same beginning, such as the names of ops, and words such as "f32" and "i1".
bool areAlike(std::string_view a, std::string_view b) {
  if (kindOf(a) != kindOf(b)) return false;
  if (kindOf(a) == '"') return a.substr(0, 3) == b.substr(0, 3);
  return kindOf(a) != 'a' || (absl::ascii_isdigit(a.back()) == absl::ascii_isdigit(b.back()) &&
                              absl::ascii_isupper(a.front()) == absl::ascii_isupper(b.front()));
}

class Mutator {
 public:
  Mutator(std::string_view text, std::string_view donor, unsigned seed)
      : tokens_(text), donor_(donor), random_(seed) {}

  std::string run() {
    static constexpr std::array kMutations = {&Mutator::changeNumber, &Mutator::changeNumber,
                                              &Mutator::changeWord,   &Mutator::changeWord,
                                              &Mutator::changeEvery,  &Mutator::dropItem,
                                              &Mutator::addItem,      &Mutator::replaceItem};
    (this->*kMutations[below(kMutations.size())])();
    return tokens_.text();
  }

 private:
  size_t below(size_t limit) { return limit == 0 ? 0 : random_() % limit; }

  /// The place of a token that suits, or the size if none does.
  size_t pick(const Tokens& tokens, auto suits) {
    std::vector<size_t> places;
    for (size_t i = 0; i < tokens.size(); ++i) {
      if (suits(i)) places.push_back(i);
    }
    return places.empty() ? tokens.size() : places[below(places.size())];
  }

  std::string otherThan(std::string_view token) {
    if (kindOf(token) == '0') {
      if (below(4) == 0) return std::string(kEdges[below(std::size(kEdges))]);
      return absl::StrCat(static_cast<int>(below(below(4) == 0 ? 64 : 7)) - 1);
    }
    for (int tries = below(2) == 0 && !dictionary().empty() ? 32 : 0; tries > 0; --tries) {
      const std::string& word = dictionary()[below(dictionary().size())];
      if (areAlike(word, token) || below(128) == 0) return word;
    }
    bool isFussy = below(4) != 0;
    return std::string(donor_[pick(donor_, [&](size_t i) {
      return isFussy ? areAlike(donor_[i], token) : kindOf(donor_[i]) == kindOf(token);
    })]);
  }

  void change(size_t place) { tokens_.replace({place, place + 1}, otherThan(tokens_[place])); }

  void changeNumber() {
    change(pick(tokens_, [&](size_t i) { return kindOf(tokens_[i]) == '0'; }));
  }

  /// The keys of JSON and the names of results are left to the mutations of items.
  void changeWord() {
    change(pick(tokens_, [&](size_t i) {
      char kind = kindOf(tokens_[i]);
      std::string_view next = tokens_[i + 1];
      return kind != ' ' && kind != '0' && next != ":" && next != "=" && next != "<";
    }));
  }

  /// Changes an extent or a type everywhere, which keeps a program consistent.
  void changeEvery() {
    std::string old(tokens_[pick(tokens_, [&](size_t i) {
      return kindOf(tokens_[i]) != ' ' && tokens_[i + 1] != ":" && tokens_[i + 1] != "<";
    })]);
    std::string replacement = otherThan(old);
    for (size_t i = 0; i < tokens_.size(); ++i) {
      if (tokens_[i] == old) tokens_.replace({i, i + 1}, replacement);
    }
  }

  static bool startsItem(const Tokens& tokens, size_t i) {
    return isOpener(tokens[i - 1]) || isSeparator(tokens[i - 1]) || tokens[i - 1] == ":";
  }

  Span anyItem() {
    return tokens_.item(pick(tokens_, [&](size_t i) { return startsItem(tokens_, i); }));
  }

  /// Mostly one that starts as `item` does.
  std::string itemLike(Span item) {
    bool isFussy = below(8) != 0;
    return donor_.text(donor_.item(pick(donor_, [&](size_t i) {
      return startsItem(donor_, i) && (!isFussy || areAlike(donor_[i], tokens_[item.begin]));
    })));
  }

  void dropItem() {
    Span item = anyItem();
    if (tokens_[item.end] == ",") {
      ++item.end;
    } else if (tokens_[item.begin - 1] == ",") {
      --item.begin;
    }
    tokens_.replace(item, "");
  }

  void addItem() {
    Span item = anyItem();
    std::string old = tokens_.text(item);
    std::string_view separator = tokens_[item.begin - 1] == "\n" ? "\n" : ",";
    tokens_.replace(item, absl::StrCat(old, separator, below(2) == 0 ? old : itemLike(item)));
  }

  void replaceItem() {
    Span item = anyItem();
    tokens_.replace(item, itemLike(item));
  }

  Tokens tokens_;
  const Tokens donor_;
  std::mt19937 random_;
};

/// MLIR's generic form repeats the type of every operand, and its parser refuses a mismatch before
/// any importer could see it. So each op is given the types that its operands now have.
std::string withOperandTypesMended(std::string_view text) {
  Tokens tokens(text);
  absl::flat_hash_map<std::string, std::string> types;
  auto typeAt = [&](size_t i) {
    return tokens.text({i, tokens[i + 1] == "<" ? tokens.skip(i + 1) : i + 1});
  };
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].starts_with('%') && tokens[i + 1] == ":") types[tokens[i]] = typeAt(i + 2);
    if (!tokens[i].starts_with('"') || tokens[i + 1] != "(") continue;
    size_t colon = i + 1;
    while (isOpener(tokens[colon])) colon = tokens.skip(colon);
    if (tokens[colon] != ":" || tokens[colon + 1] != "(") continue;

    size_t arrow = tokens.skip(colon + 1);
    if (tokens[i - 3] == ":") {
      int number = 0;
      for (Span result : tokens.items(arrow + 1)) {
        types[absl::StrCat(tokens[i - 4], "#", number++)] = tokens.text(result);
      }
    } else if (tokens[i - 1] == "=") {
      types[tokens[i - 2]] = typeAt(arrow + 1);
    }
    std::vector<std::string> operands;
    for (Span operand : tokens.items(i + 1)) operands.push_back(types[tokens.text(operand)]);
    tokens.replace({colon + 1, arrow}, absl::StrCat("(", absl::StrJoin(operands, ", "), ")"));
  }
  return tokens.text();
}

/// libFuzzer's format: a quoted word on each line.
void loadDictionary(std::string_view path) {
  std::ifstream file{std::string(path)};
  for (std::string line, word; std::getline(file, line);) {
    if (line.starts_with('"') && absl::CUnescape(line.substr(1, line.size() - 2), &word)) {
      dictionary().push_back(word);
    }
  }
}

}  // namespace

std::string mutateTokens(std::string_view text, std::string_view donor, unsigned seed) {
  std::minstd_rand random(seed);
  std::string result(text);
  if (random() % 16 == 0) {
    mutateBytes(result, /*growth=*/64);
    return result;
  }
  do {
    result = Mutator(result, donor, random()).run();
  } while (random() % 3 == 0);
  return absl::StrContains(result, "\"(%") ? withOperandTypesMended(result) : result;
}

}  // namespace stepc::fuzz

extern "C" int LLVMFuzzerInitialize(int* argc, char*** argv) {
  for (std::string_view argument : std::span(*argv, *argc)) {
    if (absl::ConsumePrefix(&argument, "-dict=")) stepc::fuzz::loadDictionary(argument);
  }
  return 0;
}
