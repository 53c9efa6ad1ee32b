#include "runtime/artifact/format.h"

#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "flatbuffers/flatbuffers.h"
#include "runtime/artifact/validation.h"
#include "runtime/support/status.h"

namespace stepc::artifact {
namespace {

// As in PNG, the first and last bytes show a file that was treated as text.
constexpr std::string_view kMagic = "\x89STEPC\r\n";

/// Little-endian, as FlatBuffers is.
struct Header {
  std::array<char, kMagic.size()> magic;
  uint64_t version;
  uint64_t payloadBytes;
  uint64_t checksum;
};

uint64_t checksumOf(std::string_view payload) {
  return XXH3_64bits(payload.data(), payload.size());
}

template <typename... Pieces>
absl::Status damaged(const Pieces&... pieces) {
  return absl::DataLossError(absl::StrCat("the artifact is ", pieces...));
}

absl::StatusOr<std::string_view> payloadOf(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) {
    return invalidArgument("not a stepc artifact; `stepc compile` makes one");
  }
  if (bytes.size() < sizeof(Header)) return damaged("truncated inside its header");
  Header header;
  std::memcpy(&header, bytes.data(), sizeof header);
  if (header.version == 0 || header.version > kFormatVersion) {
    return failedPrecondition("the artifact has format version ", header.version,
                              ", and this stepc reads up to version ", kFormatVersion);
  }
  std::string_view payload = bytes.substr(sizeof header);
  if (payload.size() != header.payloadBytes) {
    return damaged(payload.size() < header.payloadBytes ? "truncated" : "too long", ": it has ",
                   payload.size(), " bytes after its header, not ", header.payloadBytes);
  }
  if (checksumOf(payload) != header.checksum) return damaged("corrupt: its checksum is wrong");
  return payload;
}

/// FlatBuffers' verifier aligns a vector's length, but not elements that are wider than that. These
/// find every such vector of the schema.
struct Alignment {
  template <typename... Parts>
  static bool holds(const Parts*... parts) {
    return ((parts == nullptr || of(*parts)) && ...);
  }

  template <typename Element>
  static bool of(const flatbuffers::Vector<Element>& vector) {
    return vector.empty() || reinterpret_cast<uintptr_t>(vector.Data()) % alignof(int64_t) == 0;
  }
  template <typename Table>
  static bool of(const flatbuffers::Vector<flatbuffers::Offset<Table>>& tables) {
    return std::all_of(tables.begin(), tables.end(), [](const Table* table) { return of(*table); });
  }

  static bool of(const Artifact& a) {
    return holds(a.states(), a.inputs(), a.results(), a.programs(), a.stage_arena_bytes());
  }
  static bool of(const State& state) { return holds(state.tensor()); }
  static bool of(const Tensor& tensor) { return holds(tensor.shape()); }
  static bool of(const Program& program) { return holds(program.commands()); }
  static bool of(const Command& c) {
    return holds(c.action_as_Launch(), c.action_as_Matmul(), c.action_as_Attention(),
                 c.action_as_ReduceScatter(), c.action_as_AllGather());
  }
  static bool of(const Launch& launch) { return holds(launch.operands()); }
  static bool of(const Matrix& matrix) { return holds(matrix.strides()); }
  static bool of(const Matmul& m) { return holds(m.batch(), m.lhs(), m.rhs(), m.out()); }
  static bool of(const Attention& a) {
    return holds(a.batch(), a.query(), a.key(), a.value(), a.output(), a.mask(),
                 a.output_gradient(), a.query_gradient(), a.key_gradient(), a.value_gradient());
  }
  static bool of(const ReduceScatter& scatter) { return holds(scatter.parts()); }
  static bool of(const AllGather& gather) { return holds(gather.parts()); }
};

}  // namespace

std::string serialize(const ArtifactT& artifact) {
  flatbuffers::FlatBufferBuilder builder;
  builder.Finish(Artifact::Pack(builder, &artifact));
  std::string_view payload(reinterpret_cast<const char*>(builder.GetBufferPointer()),
                           builder.GetSize());
  Header header{{}, kFormatVersion, payload.size(), checksumOf(payload)};
  kMagic.copy(header.magic.data(), kMagic.size());
  return absl::StrCat(std::string_view(reinterpret_cast<const char*>(&header), sizeof header),
                      payload);
}

absl::StatusOr<std::unique_ptr<ArtifactT>> parse(std::string_view bytes) {
  STEPC_ASSIGN_OR_RETURN(std::string_view payload, payloadOf(bytes));
  if (payload.size() >= FLATBUFFERS_MAX_BUFFER_SIZE) return damaged("larger than 2 GiB");
  // FlatBuffers reads in place, and the caller's bytes may have any alignment.
  std::vector<uint8_t> aligned(payload.begin(), payload.end());
  flatbuffers::Verifier::Options options;
  // As many as fit. More would have to be shared, and unpacking copies each for every user.
  options.max_tables = payload.size() / sizeof(flatbuffers::soffset_t);
  flatbuffers::Verifier verifier(aligned.data(), aligned.size(), options);
  if (!VerifyArtifactBuffer(verifier) || !Alignment::holds(GetArtifact(aligned.data()))) {
    return damaged("malformed");
  }
  std::unique_ptr<ArtifactT> artifact = UnPackArtifact(aligned.data());
  STEPC_RETURN_IF_ERROR(withContext(validate(*artifact), "the artifact is invalid"));
  return artifact;
}

}  // namespace stepc::artifact
