#include "runtime/profile/recorder.h"

#include <map>
#include <optional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "runtime/artifact/actions.h"

namespace stepc {
namespace {

/// The completion that the command takes or waits for.
std::optional<int> completionOf(const artifact::CommandT& command, const artifact::Task& task) {
  return artifact::visit(command.action, [&](const auto& action) -> std::optional<int> {
    if constexpr (requires { action.completion; }) {
      return static_cast<int>(artifact::completionIn(task, action));
    } else {
      return std::nullopt;
    }
  });
}

}  // namespace

Profile::Timeline Recorder::timeline(const artifact::ArtifactT& artifact) const {
  Profile::Timeline events;
  size_t step = 0;
  std::map<int, size_t> transfers;
  for (const auto& [command, task, time] : marks_) {
    if (!command) {
      step = events.size();
      events.push_back({Profile::kStep, Profile::kStep, "", 0, time, time});
      continue;
    }
    Profile::Event event{absl::AsciiStrToLower(EnumNameAction(command->action.type)),
                         command->label,
                         command->location < 0 ? "" : artifact.locations[command->location],
                         task.micro_batch(),
                         events[step].end,
                         time,
                         command->flops,
                         command->bytes};
    if (event.name.empty()) event.name = event.kind;
    events[step].end = time;
    std::optional<int> completion = completionOf(*command, task);
    if (completion && event.kind != Profile::kWait) {
      transfers[*completion] = events.size();
      events.push_back(event);
      events.back().kind = Profile::kTransfer;
      event.bytes = 0;
    } else if (completion && transfers.contains(*completion)) {
      Profile::Event& transfer = events[transfers[*completion]];
      transfer.end = time;
      event.name = absl::StrCat("wait for ", transfer.name);
    }
    events.push_back(std::move(event));
  }
  return events;
}

}  // namespace stepc
