#include "runtime/collectives/mpi_communicator.h"

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <string_view>
#include <thread>
#include <utility>
#include <vector>

#include "absl/debugging/leak_check.h"
#include "absl/status/status.h"
#include "runtime/collectives/mpi_channel.h"
#include "runtime/collectives/mpi_messages.h"
#include "runtime/collectives/mpi_session.h"
#include "runtime/support/memory.h"
#include "runtime/support/status.h"

namespace stepc {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr auto kDepartureCheckInterval = 250ms;

/// Decides how long to rest between polls. MPI moves data only while it is polled, and has no way
/// to sleep until there is some; but a poll takes the core from the step's own work.
class PollPacer {
 public:
  void noteProgress() { lastProgress_ = lastSign_ = Clock::now(); }

  /// A poll that finished no message but took unusually long has moved part of one. Just after a
  /// rest it may only have found the caches cold.
  void notePoll(bool finishedMessage, Clock::duration took) {
    quickestPoll_ = std::min(quickestPoll_, took);
    if (!finishedMessage && took <= 2 * quickestPoll_ + 3us) return;
    lastSign_ = Clock::now();
    if (finishedMessage || !justRested_) lastProgress_ = lastSign_;
  }

  Clock::duration rest(bool stepIsBlocked) {
    Clock::time_point now = Clock::now();
    justRested_ = now - lastSign_ >= 10us && (!stepIsBlocked || now - lastProgress_ >= 2ms);
    if (!justRested_) return {};
    // A stage may wait long for another. It then leaves the core alone, and is only a little late.
    if (stepIsBlocked) return std::min<Clock::duration>((now - lastProgress_) / 64, 2ms);
    return std::clamp<Clock::duration>((now - lastSign_) / 4, 500us, 2ms);
  }

 private:
  /// When data last moved, and when it last may have.
  Clock::time_point lastProgress_, lastSign_;
  Clock::duration quickestPoll_ = 1s;
  bool justRested_ = false;
};

/// The thread that makes every MPI call. Since any of them might never return, others wait for it
/// only with a time limit.
class ProgressThread {
 public:
  absl::Status open(Seconds timeout) {
    thread_ = std::thread([this] { main(); });
    std::unique_lock lock(mutex_);
    if (!changed_.wait_for(lock, timeout, [&] { return session_ || exited_; })) {
      return failure_ = timedOut("MPI did not start", timeout);
    }
    return failure_;
  }

  /// Returns whether everything ended in order. If not, MPI may still use this object's memory.
  bool close(Seconds timeout) {
    std::unique_lock lock(mutex_);
    closing_ = true;
    work_.notify_one();
    bool exited = changed_.wait_for(lock, failure_.ok() ? timeout : 0s, [&] { return exited_; });
    bool orderly = exited && failure_.ok();
    lock.unlock();
    exited ? thread_.join() : thread_.detach();
    return orderly;
  }

  const MpiSession& session() const { return *session_; }

  int64_t heldBytes() const {
    size_t bytes = 0;
    for (const auto& channel : channels_) bytes += MpiChannel::scratchBytes(channel->group());
    return static_cast<int64_t>(bytes);
  }

  absl::Status prepare(const Group& group, int tickets) {
    while (std::ssize(transfers_) < tickets) transfers_.emplace_back();
    if (channelOf(group)) return absl::OkStatus();
    STEPC_ASSIGN_OR_RETURN(Memory scratch, Memory::allocate(MpiChannel::scratchBytes(group)));
    std::lock_guard lock(mutex_);
    channels_.push_back(std::make_unique<MpiChannel>(*session_, group, std::move(scratch)));
    return absl::OkStatus();
  }

  absl::Status start(const Group& group, const Collective& collective, int ticket) {
    Transfer& transfer = transfers_[ticket];
    transfer.collective = collective;
    if (collective.isMessage()) {
      transfer.carrier = &*messages_;
      transfer.peerRank = group.ranks[collective.peer];
    } else {
      transfer.carrier = channelOf(group);
    }
    transfer.done = false;
    {
      std::lock_guard lock(mutex_);
      if (!failure_.ok()) return failure_;
      submitted_.push(transfer);
    }
    work_.notify_one();
    return absl::OkStatus();
  }

  absl::Status wait(int ticket, Seconds timeout) {
    const Transfer& transfer = transfers_[ticket];
    if (transfer.done) return absl::OkStatus();
    std::unique_lock lock(mutex_);
    awaited_ = &transfer;
    work_.notify_one();
    changed_.wait_for(lock, timeout, [&] { return transfer.done || exited_; });
    awaited_ = nullptr;
    if (transfer.done) return absl::OkStatus();
    if (failure_.ok()) failure_ = timedOut("it did not finish", timeout);
    // Once the thread has stopped, this process no longer touches the caller's buffers.
    work_.notify_one();
    changed_.wait_for(lock, 1s, [&] { return exited_; });
    return failure_;
  }

 private:
  MpiChannel* channelOf(const Group& group) const {
    for (const auto& channel : channels_) {
      if (channel->group() == group) return channel.get();
    }
    return nullptr;
  }

  void main() {
    absl::StatusOr<std::unique_ptr<MpiSession>> session = MpiSession::open();
    std::unique_lock lock(mutex_);
    failure_.Update(session.status());
    if (failure_.ok()) {
      session_ = *std::move(session);
      messages_.emplace(*session_);
      changed_.notify_all();
      serve(lock);
    }
    if (failure_.ok()) {
      lock.unlock();
      session_->close();
      lock.lock();
    }
    exited_ = true;
    changed_.notify_all();
  }

  /// Holds `lock` except while it polls or rests.
  void serve(std::unique_lock<std::mutex>& lock) {
    PollPacer pacer;
    while (failure_.ok() && !closing_) {
      while (Transfer* transfer = submitted_.front()) {
        submitted_.pop();
        transfer->carrier->enqueue(*transfer);
        pacer.noteProgress();
      }
      bool busy = pollCarriers(lock, pacer);
      if (awaited_ && awaited_->done) {
        awaited_ = nullptr;
        changed_.notify_all();
      }
      if (busy && awaited_) checkForDepartures(lock);
      if (submitted_.front() || closing_ || !failure_.ok()) continue;
      if (!busy) {
        work_.wait(lock);
      } else if (Clock::duration rest = pacer.rest(awaited_); rest.count() > 0) {
        work_.wait_for(lock, rest);
      } else if (awaited_) {
        // The rank that this one waits for may need the core.
        lock.unlock();
        std::this_thread::yield();
        lock.lock();
      }
    }
  }

  void checkForDepartures(std::unique_lock<std::mutex>& lock) {
    Clock::time_point now = Clock::now();
    if (now < nextDepartureCheck_) return;
    nextDepartureCheck_ = now + kDepartureCheckInterval;
    lock.unlock();
    absl::Status status = session_->checkForDepartures();
    lock.lock();
    failure_.Update(status);
  }

  /// These return whether there was any work.
  bool pollCarriers(std::unique_lock<std::mutex>& lock, PollPacer& pacer) {
    bool busy = poll(*messages_, lock, pacer);
    // NOLINTNEXTLINE(modernize-loop-convert): the vector may grow while the lock is released.
    for (size_t i = 0; i < channels_.size(); ++i) busy |= poll(*channels_[i], lock, pacer);
    return busy;
  }

  bool poll(MpiCarrier& carrier, std::unique_lock<std::mutex>& lock, PollPacer& pacer) {
    if (carrier.idle()) return false;
    lock.unlock();
    Clock::time_point start = Clock::now();
    absl::StatusOr<bool> finishedMessage = carrier.poll();
    pacer.notePoll(finishedMessage.value_or(false), Clock::now() - start);
    lock.lock();
    failure_.Update(finishedMessage.status());
    return true;
  }

  std::thread thread_;
  Clock::time_point nextDepartureCheck_;
  /// By ticket.
  std::deque<Transfer> transfers_;

  std::mutex mutex_;
  /// Wakes the progress thread.
  std::condition_variable work_;
  /// Wakes the thread that waits for it.
  std::condition_variable changed_;
  std::unique_ptr<MpiSession> session_;
  std::optional<MpiMessages> messages_;
  std::vector<std::unique_ptr<MpiChannel>> channels_;
  TransferQueue submitted_;
  const Transfer* awaited_ = nullptr;
  absl::Status failure_;
  bool closing_ = false;
  bool exited_ = false;
};

void shutDown(std::unique_ptr<ProgressThread> progress, Seconds timeout) {
  if (!progress->close(timeout)) absl::IgnoreLeak(progress.release());
}

class MpiCommunicator final : public Communicator {
 public:
  MpiCommunicator(std::unique_ptr<ProgressThread> progress, Seconds timeout)
      : Communicator(progress->session().rank(), progress->session().worldSize()),
        progress_(std::move(progress)),
        closingTimeout_(timeout) {}
  ~MpiCommunicator() override { shutDown(std::move(progress_), closingTimeout_); }

  int64_t heldBytes() const override { return progress_->heldBytes(); }

 private:
  absl::Status doPrepare(const Group& group, int tickets) override {
    return progress_->prepare(group, tickets);
  }
  absl::Status doStart(const Group& group, const Collective& collective, int ticket) override {
    return progress_->start(group, collective, ticket);
  }
  absl::Status doWait(int ticket, Seconds timeout) override {
    return progress_->wait(ticket, timeout);
  }

  std::unique_ptr<ProgressThread> progress_;
  Seconds closingTimeout_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Communicator>> createMpiCommunicator(double timeoutSeconds) {
  STEPC_ASSIGN_OR_RETURN(Seconds timeout, collectiveTimeout(timeoutSeconds));
  // A time limit that suits a step's collectives may be too short for loading and starting MPI.
  timeout = std::max<Seconds>(timeout, 10s);
  auto progress = std::make_unique<ProgressThread>();
  if (absl::Status status = progress->open(timeout); !status.ok()) {
    shutDown(std::move(progress), timeout);
    return status;
  }
  return std::make_unique<MpiCommunicator>(std::move(progress), timeout);
}

}  // namespace stepc
