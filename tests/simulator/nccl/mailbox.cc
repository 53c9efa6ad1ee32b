#include "tests/simulator/nccl/mailbox.h"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <random>
#include <string_view>

#include "tests/simulator/machine/refusal.h"

namespace stepc::simulator::nccl {
namespace {

constexpr std::string_view kPrefix = "stepc-sim-nccl-";
constexpr size_t kNameLength = kPrefix.size() + 16;

std::string folderFor(const ncclUniqueId& id) {
  std::string_view name(id.internal, kNameLength);
  require(name.starts_with(kPrefix) &&
              name.find_first_not_of("0123456789abcdef", kPrefix.size()) == name.npos,
          ncclInvalidArgument, "the id is not from ncclGetUniqueId");
  for (const char* variable : {"TEST_TMPDIR", "TMPDIR"}) {
    if (const char* root = std::getenv(variable)) return absl::StrCat(root, "/", name);
  }
  return absl::StrCat("/tmp/", name);
}

}  // namespace

ncclUniqueId Mailbox::makeId() {
  std::random_device random;
  ncclUniqueId id = {};
  std::snprintf(id.internal, sizeof id.internal, "%s%08x%08x", kPrefix.data(), random(), random());
  return id;
}

Mailbox::Mailbox(const ncclUniqueId& id, int rank, int ranks)
    : folder_(folderFor(id)),
      rank_(rank),
      ranks_(ranks),
      sent_(kChannels * ranks),
      expected_(kChannels * ranks) {
  std::error_code error;
  std::filesystem::create_directory(folder_, error);
  if (error) decline(ncclSystemError, "cannot create ", folder_, ": ", error.message());
  require(std::filesystem::create_directory(absl::StrCat(folder_, "/joined-", rank), error),
          ncclInvalidUsage, "rank ", rank, " has joined under this id already");
}

Mailbox::~Mailbox() {
  std::error_code ignored;
  std::filesystem::create_directory(absl::StrCat(folder_, "/left-", rank_), ignored);
  for (int rank = 0; rank < ranks_; ++rank) {
    if (!std::filesystem::exists(absl::StrCat(folder_, "/left-", rank), ignored)) return;
  }
  std::filesystem::remove_all(folder_, ignored);
}

Mailbox::Ticket Mailbox::next(std::vector<uint64_t>& counts, Channel channel, int peer, int from,
                              int to) const {
  return absl::StrCat(folder_, "/", channel, "-", from, "-", to, "-",
                      counts[channel * ranks_ + peer]++);
}

Mailbox::Ticket Mailbox::send(Channel channel, int peer, const Message& message) {
  Ticket ticket = next(sent_, channel, peer, rank_, peer);
  std::string draft = ticket + ".draft";
  const auto& [bytes, written] = message.contents;
  std::ofstream file(draft, std::ios::binary);
  file << message.subject << '\n' << bytes.size() << '\n';
  file.write(reinterpret_cast<const char*>(bytes.data()), bytes.size());
  file.write(reinterpret_cast<const char*>(written.data()), written.size());
  file.close();
  require(file && std::rename(draft.c_str(), ticket.c_str()) == 0, CUDA_ERROR_UNKNOWN,
          "the simulator cannot write ", ticket);
  return ticket;
}

bool Mailbox::isDelivered(const Ticket& ticket) const { return access(ticket.c_str(), F_OK) != 0; }

Mailbox::Ticket Mailbox::expect(Channel channel, int peer) {
  return next(expected_, channel, peer, peer, rank_);
}

std::optional<Message> Mailbox::take(const Ticket& ticket) {
  std::ifstream file(ticket, std::ios::binary);
  if (!file) return std::nullopt;
  Message message;
  size_t size = 0;
  std::getline(file, message.subject) >> size;
  file.ignore();
  auto& [bytes, written] = message.contents = Contents::unwritten(size);
  file.read(reinterpret_cast<char*>(bytes.data()), size);
  file.read(reinterpret_cast<char*>(written.data()), size);
  require(file.good(), CUDA_ERROR_UNKNOWN, "the simulator cannot read ", ticket);
  std::remove(ticket.c_str());
  return message;
}

}  // namespace stepc::simulator::nccl
