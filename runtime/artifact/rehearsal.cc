#include "runtime/artifact/rehearsal.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <optional>
#include <string>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "runtime/artifact/actions.h"
#include "runtime/artifact/communication.h"
#include "runtime/artifact/mesh.h"
#include "runtime/artifact/stage.h"
#include "runtime/support/status.h"

namespace stepc::artifact {
namespace {

/// Where the communications that need each other come together.
struct Meeting {
  /// The first that was found, and its stage.
  const Communication* first;
  int stage;
  int parties;
  int found = 0;
  int arrived = 0;
  /// Of the last arrival.
  int64_t time = 0;
};

/// What a stage does next, after `work` commands.
struct Cue {
  int64_t work;
  bool waits;
  int communication;
};

struct Player {
  std::vector<Communication> communications;
  /// By communication.
  std::vector<size_t> meetings;
  std::vector<Cue> cues;
  size_t nextCue = 0;
  int64_t clock = 0;
};

std::vector<Cue> cuesOf(const Stage& stage) {
  std::vector<Cue> cues;
  absl::flat_hash_map<int64_t, int> byCompletion;
  int started = 0;
  int64_t work = 0;
  stage.forEachCommand([&](const CommandT& command, const Task& task) {
    ++work;
    visit(command.action, [&]<typename Kind>(const Kind& action) {
      if constexpr (Communicating<Kind>) {
        byCompletion[completionIn(task, action)] = started;
        cues.push_back({std::exchange(work, 0), /*waits=*/false, started++});
      }
    });
    if (const WaitT* wait = command.action.AsWait()) {
      cues.push_back(
          {std::exchange(work, 0), /*waits=*/true, byCompletion[completionIn(task, *wait)]});
    }
  });
  return cues;
}

bool fits(const Communication& a, const Communication& b) {
  return a.type == b.type && a.count == b.count && a.reduction == b.reduction;
}

class Rehearsal {
 public:
  explicit Rehearsal(const ArtifactT& artifact)
      : artifact_(artifact), players_(stageCount(artifact)) {}

  absl::StatusOr<std::vector<CommunicationOrder>> run() {
    for (int stage = 0; stage < stages(); ++stage) STEPC_RETURN_IF_ERROR(enrol(stage));
    for (const Meeting& meeting : meetings_) {
      if (meeting.found == meeting.parties) continue;
      return invalidArgument(nameOf(*meeting.first, meeting.stage), " lacks a partner");
    }
    for (bool moved = true; std::exchange(moved, false);) {
      for (Player& player : players_) moved |= play(player);
    }
    std::vector<CommunicationOrder> orders;
    for (int stage = 0; stage < stages(); ++stage) {
      const Player& player = players_[stage];
      if (player.nextCue < player.cues.size()) {
        int awaited = player.cues[player.nextCue].communication;
        return invalidArgument("the stages deadlock at ",
                               nameOf(player.communications[awaited], stage));
      }
      orders.push_back(orderOf(player));
    }
    return orders;
  }

 private:
  /// A sending and a receiving stage, or kEveryStage.
  using Channel = std::pair<int, int>;
  static constexpr Channel kEveryStage{-1, -1};

  int stages() const { return static_cast<int>(players_.size()); }

  std::string nameOf(const Communication& communication, int stage) const {
    return absl::StrCat("stage ", stage, "'s ", describe(communication, artifact_));
  }

  /// Nothing for a collective within the stage, all of whose ranks are at the same command.
  std::optional<Channel> channelOf(const Communication& communication, int stage) const {
    if (communication.kind == Action::Send) return Channel{stage, communication.peer};
    if (communication.kind == Action::Receive) return Channel{communication.peer, stage};
    if (stages() > 1 && communication.axis == findAxis(artifact_, kStageAxis)) return kEveryStage;
    return std::nullopt;
  }

  /// The n-th use of a channel meets the other stages' n-th.
  absl::Status enrol(int index) {
    Stage stage(artifact_, index);
    Player& player = players_[index];
    player.communications = communicationsOf(stage);
    player.cues = cuesOf(stage);
    absl::flat_hash_map<Channel, int> uses;
    for (const Communication& communication : player.communications) {
      size_t number = meetings_.size();
      int parties = 1;
      if (std::optional<Channel> channel = channelOf(communication, index)) {
        number = byUse_.try_emplace({*channel, uses[*channel]++}, number).first->second;
        parties = channel == kEveryStage ? stages() : 2;
      }
      if (number == meetings_.size()) meetings_.push_back({&communication, index, parties});
      Meeting& meeting = meetings_[number];
      if (!fits(*meeting.first, communication)) {
        return invalidArgument(nameOf(*meeting.first, meeting.stage), " meets ",
                               nameOf(communication, index));
      }
      ++meeting.found;
      player.meetings.push_back(number);
    }
    return absl::OkStatus();
  }

  /// Goes on until the stage has to wait for another. Returns whether it moved.
  bool play(Player& player) {
    size_t first = player.nextCue;
    for (; player.nextCue < player.cues.size(); ++player.nextCue) {
      const Cue& cue = player.cues[player.nextCue];
      Meeting& meeting = meetings_[player.meetings[cue.communication]];
      if (cue.waits && meeting.arrived < meeting.parties) break;
      player.clock += cue.work;
      if (cue.waits) {
        player.clock = std::max(player.clock, meeting.time);
      } else {
        ++meeting.arrived;
        meeting.time = std::max(meeting.time, player.clock);
      }
    }
    return player.nextCue > first;
  }

  CommunicationOrder orderOf(const Player& player) const {
    CommunicationOrder order(player.communications.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](int communication) {
      size_t meeting = player.meetings[communication];
      return std::pair(meetings_[meeting].time, meeting);
    });
    return order;
  }

  const ArtifactT& artifact_;
  std::vector<Player> players_;
  std::vector<Meeting> meetings_;
  absl::flat_hash_map<std::pair<Channel, int>, size_t> byUse_;
};

}  // namespace

absl::StatusOr<std::vector<CommunicationOrder>> rehearse(const ArtifactT& artifact) {
  return Rehearsal(artifact).run();
}

}  // namespace stepc::artifact
