#include "runtime/cuda/collectives.h"

#include <span>
#include <utility>

#include "runtime/artifact/mesh.h"
#include "runtime/artifact/stage.h"
#include "runtime/artifact/tensors.h"
#include "runtime/collectives/collective_stream.h"
#include "runtime/cuda/nccl_calls.h"

namespace stepc::cuda {

Collectives::Collectives(CudaContext& context, const StepRequest& request, Failure& failure)
    : context_(context),
      request_(request),
      failure_(failure),
      communications_(artifact::communicationsOf(request.stage)),
      watchdog_(failure) {
  for (int stage = 0; stage < artifact::stageCount(request.artifact); ++stage) {
    for (const auto& communication : artifact::communicationsOf({request.artifact, stage})) {
      if (communicates(communication, request.artifact)) axes_.insert(communication.axis);
    }
  }
}

absl::Status Collectives::planOrder() {
  STEPC_ASSIGN_OR_RETURN(auto orders, artifact::rehearse(request_.artifact));
  for (int index : orders[request_.stage.index()]) {
    const artifact::Communication& communication = communications_[index];
    if (!communicates(communication, request_.artifact)) continue;
    if (absl::Status status = checkNcclHas(communication); !status.ok()) {
      return failedPrecondition(artifact::locationPrefix(request_.artifact, communication.location),
                                status.message());
    }
    order_.push_back(index);
    completions_.try_emplace(communication.completion);
  }
  return absl::OkStatus();
}

absl::Status Collectives::setUp(Builtins& builtins) {
  if (!any()) return absl::OkStatus();
  STEPC_RETURN_IF_ERROR(planOrder());
  Gpu& gpu = context_.gpu();
  STEPC_ASSIGN_OR_RETURN(Nccl nccl, Nccl::load());
  session_.emplace(gpu.shared_from_this(), nccl, request_.timeout);
  // So that a collective does not queue behind the blocks of the work that it should overlap.
  STEPC_ASSIGN_OR_RETURN(stream_, gpu.createStream(Gpu::Priority::kHighest));
  for (auto& [number, completion] : completions_) {
    STEPC_ASSIGN_OR_RETURN(completion.ready, gpu.createEvent());
    STEPC_ASSIGN_OR_RETURN(completion.done, gpu.createEvent());
  }
  return watchdog_.setUp(context_, builtins);
}

absl::Status Collectives::connect(std::function<void()> releaseGraphs) {
  if (!any()) return absl::OkStatus();
  watchdog_.start([this](uint64_t finished, Seconds time) { return inspect(finished, time); },
                  [this, releaseGraphs = std::move(releaseGraphs)] {
                    using enum NcclSession::Ending;
                    releaseGraphs();
                    session_->close(failure_.status().ok() ? kFinish : kAbort);
                  });
  for (int axis : axes_) {
    Group group = groupAlong(request_.artifact, axis, request_.rank());
    STEPC_RETURN_IF_ERROR(failure_.note(withContext(
        session_->join(group, *request_.communicator), "rank ", request_.rank(), " on ",
        context_.gpu().name(), " cannot join axis '", request_.artifact.mesh[axis]->name, "'")));
  }
  communicators_ = context_.hold(&Holdings::communicators, axes_.size());
  return absl::OkStatus();
}

absl::Status Collectives::doLocalWork(const Collective& collective, int axis,
                                      CUstream compute) const {
  artifact::Coordinate own = artifact::coordinateOf(request_.artifact, request_.rank(), axis);
  bool scatters = collective.kind == Collective::Kind::kReduceScatter;
  for (const Part& part : collective.parts) {
    if (own.size == 1) {
      STEPC_TRY_CALL(
          context_.driver(), cuMemcpyDtoDAsync, deviceAddress(scatters ? part.piece : part.whole),
          deviceAddress(scatters ? part.whole : part.piece), part.data(0, 1).size(), compute);
    } else if (auto padding = part.padding(own.position, own.size); scatters && !padding.empty()) {
      STEPC_TRY_CALL(context_.driver(), cuMemsetD8Async, deviceAddress(padding.data()), 0,
                     padding.size(), compute);
    }
  }
  return absl::OkStatus();
}

absl::Status Collectives::startNext(Resolver resolve, CUstream compute) {
  const artifact::Communication& communication = communications_[started_++];
  Completion& completion = completions_[communication.completion];
  completion.collective = collectiveFor(communication, resolve, completion.parts);
  STEPC_RETURN_IF_ERROR(doLocalWork(completion.collective, communication.axis, compute));
  if (!communicates(communication, request_.artifact)) return absl::OkStatus();
  STEPC_TRY_CALL(context_.driver(), cuEventRecord, completion.ready.get(), compute);
  for (; issued_ < order_.size() && std::cmp_less(order_[issued_], started_); ++issued_) {
    STEPC_RETURN_IF_ERROR(issue(order_[issued_]));
  }
  return absl::OkStatus();
}

absl::Status Collectives::issue(size_t index) {
  const Driver& driver = context_.driver();
  int axis = communications_[index].axis;
  Completion& completion = completions_.at(communications_[index].completion);
  STEPC_TRY_CALL(driver, cuStreamWaitEvent, stream_.get(), completion.ready.get(), 0);
  STEPC_RETURN_IF_ERROR(watchdog_.tick(stream_.get()));
  artifact::Coordinate own = artifact::coordinateOf(request_.artifact, request_.rank(), axis);
  STEPC_RETURN_IF_ERROR(
      blameCollective(session_->issue(axis, own, completion.collective, stream_.get()),
                      request_.stage, index, request_.rank()));
  STEPC_RETURN_IF_ERROR(watchdog_.tick(stream_.get()));
  STEPC_TRY_CALL(driver, cuEventRecord, completion.done.get(), stream_.get());
  completion.pending = true;
  return absl::OkStatus();
}

absl::Status Collectives::wait(int64_t completion, CUstream compute) {
  Completion& held = completions_.at(completion);
  if (!std::exchange(held.pending, false)) return absl::OkStatus();
  STEPC_TRY_CALL(context_.driver(), cuStreamWaitEvent, compute, held.done.get(), 0);
  return absl::OkStatus();
}

absl::Status Collectives::inspect(uint64_t finished, Seconds time) {
  absl::Status status = session_->error();
  if (time >= request_.timeout) status.Update(timedOut("it did not finish", request_.timeout));
  return blameCollective(status, request_.stage, order_[finished % order_.size()], request_.rank());
}

void Collectives::close() {
  watchdog_.stop();
  communicators_ = {};
}

bool Collectives::isIdle() const {
  return !stream_ || context_.driver().cuStreamQuery(stream_.get()) != CUDA_ERROR_NOT_READY;
}

}  // namespace stepc::cuda
