#include "tools/run/train.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <system_error>
#include <utility>

#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "runtime/artifact/elements.h"
#include "runtime/artifact/format.h"
#include "runtime/artifact/mesh.h"
#include "runtime/artifact/tensors.h"
#include "runtime/device/faults.h"
#include "runtime/executor/devices.h"
#include "runtime/executor/executor.h"
#include "runtime/support/files.h"
#include "runtime/support/status.h"
#include "tools/run/batches.h"
#include "tools/run/job.h"
#include "tools/run/placement.h"
#include "tools/run/progress.h"
#include "tools/run/safetensors.h"
#include "tools/run/state.h"
#include "tools/run/tensor_set.h"

namespace stepc::run {
namespace {

namespace fs = std::filesystem;
using Artifact = std::shared_ptr<const artifact::ArtifactT>;

constexpr Seconds kTimeToSave = std::chrono::hours(1);

absl::StatusOr<Artifact> loadArtifact(const std::string& path) {
  STEPC_ASSIGN_OR_RETURN(std::string bytes, readFile(path));
  auto artifact = artifact::parse(bytes);
  if (!artifact.ok()) return withContext(artifact.status(), "'", path, "'");
  return *std::move(artifact);
}

bool isSameFile(const std::string& a, const std::string& b) {
  auto resolve = [](const std::string& path) {
    std::error_code error;
    fs::path resolved = fs::weakly_canonical(fs::absolute(path, error), error);
    return error ? fs::path(path) : resolved;
  };
  return !a.empty() && !b.empty() && a != "/dev/null" && resolve(a) == resolve(b);
}

/// An output may be "-". Whichever goes to standard output has that to itself.
Options withStandardOutput(Options options) {
  for (std::string* output : {&options.save, &options.results, &options.profile}) {
    if (*output == "-") *output = "/dev/stdout";
    struct stat named{}, standard{};
    if (stat(output->c_str(), &named) != 0 || fstat(STDOUT_FILENO, &standard) != 0) continue;
    if (named.st_dev == standard.st_dev && named.st_ino == standard.st_ino) options.quiet = true;
  }
  return options;
}

/// Only the state may be saved over a file that the run reads: the one that it came from.
absl::Status checkOutputs(const Options& options) {
  std::vector<std::string> taken = {options.artifact, options.data};
  for (const std::string& output : {options.save, options.results, options.profile}) {
    for (const std::string& other : taken) {
      if (isSameFile(output, other)) {
        return invalidArgument("will not overwrite '", output,
                               "', which the run has another use for");
      }
    }
    if (!output.empty()) STEPC_RETURN_IF_ERROR(checkWritable(output));
    taken.push_back(output);
    taken.insert(taken.end(), options.states.begin(), options.states.end());
  }
  return absl::OkStatus();
}

class Training {
 public:
  Training(const Options& options, Artifact artifact, Job& job)
      : options_(options), artifact_(std::move(artifact)), job_(job) {}

  ~Training() {
    if (!job_.communicator() || job_.communicator()->health().ok()) return;
    states_.abandon();
    inputs_.abandon();
    results_.abandon();
  }

  absl::Status run() {
    STEPC_RETURN_IF_ERROR(job_.settle(load()));
    STEPC_RETURN_IF_ERROR(job_.settle(placeState()));
    STEPC_RETURN_IF_ERROR(job_.settle(createExecutor()));
    absl::Status status = runSteps();
    if (!status.ok() && !isFault(status)) return status;
    STEPC_ASSIGN_OR_RETURN(gathered_,
                           gatherState(*artifact_, *executor_, job_, !options_.save.empty()));
    // A fault is the same on every rank, so the first speaks for all. The others wait for it to
    // save, since the launcher would end the job if they left.
    if (!isFirstRank()) return job_.settle(absl::OkStatus(), kTimeToSave);
    if (status.ok()) status = writeResults();
    // The state goes last, so that an error leaves its file as it was.
    if (!status.ok()) return job_.settle(rescueState(status), kTimeToSave);
    return job_.settle(options_.save.empty() ? status : saveState(options_.save), kTimeToSave);
  }

 private:
  bool isFirstRank() const { return job_.rank() == 0; }

  absl::Status load() {
    std::vector<std::string> warnings;
    absl::Status status = load(warnings);
    if (!isFirstRank()) return status;
    for (const std::string& text : warnings)
      absl::FPrintF(stderr, "stepc-run: warning: %s\n", text);
    return status;
  }

  absl::Status load(std::vector<std::string>& warnings) {
    if (isFirstRank()) STEPC_RETURN_IF_ERROR(checkOutputs(options_));
    STEPC_ASSIGN_OR_RETURN(inputs_, TensorSet::allocate(artifact_->inputs));
    STEPC_ASSIGN_OR_RETURN(results_, TensorSet::allocate(artifact_->results));
    if (options_.steps != 0) {
      int ranks = dataShare().size;
      STEPC_ASSIGN_OR_RETURN(batches_, Batches::open(options_.data, inputs_, ranks, warnings));
    }
    STEPC_ASSIGN_OR_RETURN(
        states_, loadState(*artifact_, job_.rank(), options_.states, options_.seed, warnings));
    return absl::OkStatus();
  }

  /// Ranks that differ only along other axes, as the stages of one pipeline do, get the same rows.
  artifact::Coordinate dataShare() const {
    return artifact::coordinateOf(*artifact_, job_.rank(), artifact::kDataAxis);
  }

  absl::Status placeState() {
    STEPC_ASSIGN_OR_RETURN(std::string_view kind, deviceKindFor(*artifact_));
    STEPC_ASSIGN_OR_RETURN(context_, createContext(kind));
    STEPC_ASSIGN_OR_RETURN(placedStates_, Placement::create(*context_, states_));
    return placedStates_.upload();
  }

  absl::Status createExecutor() {
    ExecutorOptions options{job_.communicator(), options_.threads, options_.timeoutSeconds,
                            context_};
    STEPC_ASSIGN_OR_RETURN(executor_, Executor::create(artifact_, options));
    StepBuffers own = executor_->ownBuffers();
    STEPC_ASSIGN_OR_RETURN(placedInputs_, Placement::create(*context_, inputs_, own.inputs));
    STEPC_ASSIGN_OR_RETURN(placedResults_, Placement::create(*context_, results_, own.results));
    STEPC_RETURN_IF_ERROR(executor_->bindState(placedStates_.buffers()));
    return executor_->broadcastState();
  }

  /// Waits for the step, so that a fault stops the run at the state just before it.
  absl::Status runStep() {
    STEPC_RETURN_IF_ERROR(placedInputs_.upload());
    STEPC_RETURN_IF_ERROR(executor_->run(placedInputs_.buffers(), placedResults_.buffers()));
    STEPC_RETURN_IF_ERROR(executor_->synchronize());
    return hasLoss() ? placedResults_.download(0) : absl::OkStatus();
  }

  absl::Status runSteps() {
    int64_t steps = options_.steps.value_or(batches_.steps());
    int share = dataShare().position;
    job_.catchInterrupts();
    std::optional<Progress> progress;
    if (isFirstRank() && !options_.quiet) progress.emplace(steps);
    bool isProfiling = false;
    while (stepsDone_ < steps) {
      // The first step touches its memory for the first time, so it is like no other.
      if (!options_.profile.empty() && stepsDone_ == std::min<int64_t>(1, steps - 1)) {
        STEPC_RETURN_IF_ERROR(executor_->startProfile());
        isProfiling = true;
      }
      batches_.copyTo(inputs_, stepsDone_, share);
      STEPC_RETURN_IF_ERROR(withContext(runStep(), "step ", stepsDone_ + 1));
      ++stepsDone_;
      if (progress) progress->stepDone(loss());
      STEPC_ASSIGN_OR_RETURN(bool stop, job_.shouldStop());
      if (stop) break;
    }
    if (progress) progress->summarize();
    if (isProfiling) {
      STEPC_ASSIGN_OR_RETURN(profile_, executor_->finishProfile());
    }
    return isFirstRank() && stepsDone_ > 0 ? warnIfSkipped() : absl::OkStatus();
  }

  /// A run that overflows at every step shows a steady loss, and nothing else.
  absl::Status warnIfSkipped() const {
    for (size_t i = 0; i < states_.size(); ++i) {
      if (states_.tensor(i).name != "amp.skipped" || states_.buffers()[i].bytes != 1) continue;
      STEPC_RETURN_IF_ERROR(placedStates_.download(i));
      if (*static_cast<const char*>(states_.buffers()[i].data) == 0) break;
      absl::FPrintF(
          stderr, "stepc-run: warning: the last step was skipped: its gradients were not finite\n");
    }
    return absl::OkStatus();
  }

  bool hasLoss() const {
    if (results_.size() == 0) return false;
    return artifact::isFloat(results_.tensor(0).type) && results_.tensor(0).shape.empty();
  }

  std::optional<double> loss() const {
    if (!hasLoss()) return std::nullopt;
    return artifact::visitElementType(results_.tensor(0).type, [&]<typename T>() {
      return static_cast<double>(*static_cast<const T*>(results_.buffers()[0].data));
    });
  }

  absl::Status writeResults() const {
    if (profile_) {
      if (!options_.quiet) absl::PrintF("\n%s", toTable(*profile_));
      STEPC_RETURN_IF_ERROR(writeFileAtomically(options_.profile, toChromeTrace(*profile_)));
    }
    if (options_.results.empty()) return absl::OkStatus();
    STEPC_RETURN_IF_ERROR(placedResults_.download());
    return writeSafetensors(options_.results, results_.stored());
  }

  absl::Status saveState(const std::string& path) const {
    STEPC_RETURN_IF_ERROR(placedStates_.download());
    StoredTensors whole = states_.stored();
    whole.merge(gathered_.stored());
    return writeSafetensors(path, whole);
  }

  /// After a fault, or a failure to write the results, the last good step's state is kept, but not
  /// under the name that stands for a finished run.
  absl::Status rescueState(const absl::Status& fault) const {
    std::error_code ignored;
    bool special = options_.save == "/dev/stdout" || fs::is_other(options_.save, ignored);
    if (options_.save.empty() || special || stepsDone_ == 0) return fault;
    std::string path = options_.save + ".before-fault";
    if (!saveState(path).ok()) return fault;
    return {fault.code(), absl::StrCat(fault.message(), "\nThe state after step ", stepsDone_,
                                       " is in '", path, "'.")};
  }

  const Options& options_;
  Artifact artifact_;
  Job& job_;
  TensorSet states_, inputs_, results_;
  /// On the first rank, at the end: the states that `states_` does not have whole.
  TensorSet gathered_;
  Batches batches_;
  std::shared_ptr<Context> context_;
  Placement placedStates_, placedInputs_, placedResults_;
  std::unique_ptr<Executor> executor_;
  std::optional<Profile> profile_;
  int64_t stepsDone_ = 0;
};

}  // namespace

absl::Status train(const Options& options) {
  if (options.steps.value_or(0) < 0) return invalidArgument("--steps cannot be negative");
  if (options.steps == 0 && !options.results.empty()) {
    return invalidArgument("--results needs at least one step");
  }
  if (options.steps == 0 && !options.profile.empty()) {
    return invalidArgument("--profile needs at least one step");
  }
  STEPC_ASSIGN_OR_RETURN(Seconds timeout, collectiveTimeout(options.timeoutSeconds));
  STEPC_ASSIGN_OR_RETURN(Artifact artifact, loadArtifact(options.artifact));
  STEPC_ASSIGN_OR_RETURN(Job job, Job::join(artifact::worldSize(*artifact), timeout));
  return Training(withStandardOutput(options), artifact, job).run();
}

}  // namespace stepc::run
