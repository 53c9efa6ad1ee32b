#include "tests/fuzz/tokens.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

namespace stepc::fuzz {
namespace {

bool isCloser(std::string_view token) {
  return token == ")" || token == "]" || token == "}" || token == ">";
}

size_t sizeOfFirst(std::string_view text) {
  auto sizeWhile = [&](auto continues) {
    return static_cast<size_t>(std::find_if_not(text.begin() + 1, text.end(), continues) -
                               text.begin());
  };
  char first = text.front();
  if (first == '"') return sizeWhile([](char c) { return c != '"'; }) + 1;
  if (text.starts_with("->")) return 2;
  if (absl::ascii_isdigit(first) || first == '-') {
    return sizeWhile([](char c) { return absl::ascii_isdigit(c) || c == '.'; });
  }
  if (first == 'x' || (absl::ascii_ispunct(first) && !absl::StrContains("%#!^@_", first))) {
    return 1;
  }
  if (first == '\n') return 1;
  return sizeWhile(
      [](char c) { return absl::ascii_isalnum(c) || c == '_' || c == '.' || c == '#'; });
}

}  // namespace

bool isOpener(std::string_view token) {
  return token == "(" || token == "[" || token == "{" || token == "<";
}

bool isSeparator(std::string_view token) { return token == "," || token == "\n"; }

Tokens::Tokens(std::string_view text) {
  while (!text.empty()) {
    if (text.starts_with("//")) {
      text.remove_prefix(std::min(text.find('\n'), text.size()));
    } else if (text.front() == ' ') {
      if (!tokens_.empty()) tokens_.back().isSpaced = tokens_.back().text != "\n";
      text.remove_prefix(1);
    } else {
      tokens_.push_back({std::string(text.substr(0, sizeOfFirst(text))), /*isSpaced=*/false});
      text.remove_prefix(tokens_.back().text.size());
    }
  }
}

std::string_view Tokens::operator[](size_t index) const {
  return index < size() ? std::string_view(tokens_[index].text) : std::string_view();
}

std::string Tokens::text(Span span) const {
  std::string text;
  for (size_t i = span.begin; i < std::min(span.end, size()); ++i) {
    if (i > span.begin && tokens_[i - 1].isSpaced) text += ' ';
    text += tokens_[i].text;
  }
  return text;
}

void Tokens::replace(Span span, std::string_view text) {
  span.end = std::min(span.end, size());
  if (span.begin >= span.end) return;
  tokens_[span.end - 1].text = std::string(text);
  for (size_t i = span.begin; i + 1 < span.end; ++i) tokens_[i] = {};
}

size_t Tokens::skip(size_t index) const {
  int depth = 0;
  do {
    std::string_view token = (*this)[index++];
    depth += static_cast<int>(isOpener(token)) - static_cast<int>(isCloser(token));
  } while (depth > 0 && index < size());
  return index;
}

Span Tokens::item(size_t begin) const {
  size_t end = begin;
  while (end < size() && !isSeparator((*this)[end]) && !isCloser((*this)[end])) end = skip(end);
  return {begin, end};
}

std::vector<Span> Tokens::items(size_t open) const {
  std::vector<Span> found;
  size_t end = open;
  do {
    Span span = item(end + 1);
    if (span.end > span.begin) found.push_back(span);
    end = span.end;
  } while (isSeparator((*this)[end]));
  return found;
}

}  // namespace stepc::fuzz
