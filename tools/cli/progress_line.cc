#include "tools/cli/progress_line.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <utility>

#include "llvm/Support/FormatVariadic.h"
#include "tools/cli/commands.h"

namespace stepc::cli {
namespace {

using namespace std::chrono_literals;

constexpr auto kDelay = 500ms;
constexpr auto kInterval = 100ms;
constexpr const char* kErase = "\r\033[K";

/// A line that wraps cannot be erased.
size_t usableColumns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0 ? size.ws_col - 1 : 79;
}

}  // namespace

ProgressLine::ProgressLine(std::string activity) : activity_(std::move(activity)) {
  if (isatty(STDERR_FILENO) == 0 || llvm::StringRef(std::getenv("TERM")) == "dumb") return;
  painter_ = std::thread([this] { keepDrawing(); });
}

ProgressLine::~ProgressLine() {
  interrupt([&] { isOver_ = true; });
  over_.notify_one();
  if (painter_.joinable()) painter_.join();
}

ProgressHandler ProgressLine::progress() {
  return [this](const Progress& now) {
    std::scoped_lock lock(mutex_);
    progress_ = now;
    return true;
  };
}

DiagnosticHandler ProgressLine::diagnostics() {
  return [this](Severity severity, const std::string& message) {
    interrupt([&] { printDiagnostic(severity, message); });
  };
}

void ProgressLine::interrupt(llvm::function_ref<void()> print) {
  std::scoped_lock lock(mutex_);
  erase();
  print();
}

void ProgressLine::keepDrawing() {
  auto start = std::chrono::steady_clock::now();
  std::unique_lock lock(mutex_);
  for (auto pause = kDelay; !over_.wait_for(lock, pause, [&] { return isOver_; });
       pause = kInterval) {
    std::string count = llvm::formatv(" ({0}/{1})", progress_.done + 1, progress_.total);
    std::string line = llvm::formatv("stepc: {0}, {1} s: {2}{3}", activity_,
                                     (std::chrono::steady_clock::now() - start) / 1s,
                                     progress_.phase, progress_.total > 0 ? count : "");
    llvm::errs() << kErase + line.substr(0, usableColumns());
    isDrawn_ = true;
  }
}

void ProgressLine::erase() {
  if (std::exchange(isDrawn_, false)) llvm::errs() << kErase;
}

}  // namespace stepc::cli
