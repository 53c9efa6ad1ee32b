// Fuzzes the artifact's reader, its validation and its description. No code of an artifact is run.

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <random>
#include <string>
#include <type_traits>
#include <utility>

#include "runtime/api/description.h"
#include "runtime/artifact/communication.h"
#include "runtime/artifact/format.h"
#include "runtime/artifact/stage.h"
#include "tests/fuzz/target.h"

namespace stepc::fuzz {
namespace {

using Random = std::minstd_rand;

constexpr size_t kHeaderBytes = 32;

/// Mends the size and the checksum, with which the header ends.
void seal(std::string& bytes) {
  if (bytes.size() < kHeaderBytes) return;
  std::string_view payload = std::string_view(bytes).substr(kHeaderBytes);
  std::array<uint64_t, 2> fields = {payload.size(), XXH3_64bits(payload.data(), payload.size())};
  std::memcpy(&bytes[kHeaderBytes - sizeof fields], fields.data(), sizeof fields);
}

/// A FlatBuffer is full of offsets, which survive only if nothing moves.
void mutateInPlace(std::string& bytes, Random& random) {
  if (bytes.empty()) return;
  size_t begin = random() % bytes.size() / sizeof(int32_t) * sizeof(int32_t);
  std::string window = bytes.substr(begin, sizeof(int32_t) << random() % 5);
  size_t size = window.size();
  mutateBytes(window, /*growth=*/0);
  window.resize(size);
  bytes.replace(begin, size, window);
}

/// Drops, repeats or swaps entries.
template <typename Entry>
void reorder(std::vector<Entry>& table, Random& random) {
  if (table.empty()) return;
  auto one = table.begin() + random() % table.size();
  auto other = table.begin() + random() % table.size();
  if (random() % 2 == 0) {
    table.erase(one);
  } else if (random() % 2 == 0) {
    std::iter_swap(one, other);
  } else if constexpr (std::is_copy_constructible_v<Entry>) {
    table.insert(one, Entry(*other));
  } else {
    table.insert(one, std::make_unique<typename Entry::element_type>(**other));
  }
}

void mutateTables(artifact::ArtifactT& artifact, Random& random) {
  auto sometimes = [&](auto&... tables) {
    ((random() % 8 == 0 ? reorder(tables, random) : void()), ...);
  };
  sometimes(artifact.mesh, artifact.states, artifact.inputs, artifact.results, artifact.kernels,
            artifact.programs, artifact.schedule, artifact.stage_arena_bytes);
  for (auto& program : artifact.programs) sometimes(program->commands, program->commands);
  // Nothing looks inside these, so they would only draw mutations away from the tables.
  artifact.code.resize(std::min<size_t>(artifact.code.size(), 4));
  for (std::string& location : artifact.locations) location.resize(location.size() / 4);
  if (random() % 2 == 0) artifact.report = R"({"a": [1]})";
}

}  // namespace

void read(std::string_view bytes) {
  auto parsed = artifact::parse(bytes);
  if (!parsed.ok()) return require(!parsed.status().message().empty(), "a refusal has a reason");
  const artifact::ArtifactT& step = **parsed;
  require(describe(step).starts_with("{"), "a description is an object");
  for (int32_t role : {STEPC_STATE, STEPC_INPUT, STEPC_RESULT}) {
    for (size_t i = 0; i < tensorCount(step, role); ++i) {
      require(describeTensor(step, role, i).ok(), "a tensor has a description");
    }
  }
  for (int stage = 0; stage < artifact::stageCount(step); ++stage) {
    for (const auto& communication : artifact::communicationsOf(artifact::Stage(step, stage))) {
      require(!artifact::describe(communication, step).empty(), "a collective has a description");
    }
  }
  require(artifact::parse(artifact::serialize(step)).ok(), "what was read can be written and read");
}

std::string mutate(std::string_view input, std::string_view donor, unsigned seed) {
  Random random(seed);
  if (random() % 8 == 0) {
    if (auto parsed = artifact::parse(input); parsed.ok()) {
      mutateTables(**parsed, random);
      return artifact::serialize(**parsed);
    }
  }
  std::string bytes(input);
  if (random() % 32 == 0) {
    mutateBytes(bytes, /*growth=*/64);
    return bytes;
  }
  for (unsigned left = 1 + random() % 3; left > 0; --left) mutateInPlace(bytes, random);
  seal(bytes);
  return bytes;
}

}  // namespace stepc::fuzz
