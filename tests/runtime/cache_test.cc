#include "runtime/cache/cache.h"

#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "runtime/support/files.h"
#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;
using testing::IsEmpty;

class CacheTest : public testing::Test {
 protected:
  Cache::Entry get(const std::string& key) {
    Cache::Entry entry = Cache(options_).getOrBuild(key, [&] { return bytes_; }).value();
    EXPECT_EQ(entry.bytes, bytes_);
    return entry;
  }

  /// Returns the child's id. It exits with whether `body` returned false.
  static pid_t inChild(const auto& body) {
    pid_t child = fork();
    if (child == 0) _exit(body() ? 0 : 1);
    return child;
  }

  static int awaitChild(pid_t child) {
    int status = -1;
    waitpid(child, &status, WUNTRACED);
    return status;
  }

  /// A child that gets `signal` while it builds.
  pid_t interruptedBuilder(int signal, const char* key = "ab") {
    pid_t child = inChild([&] {
      return Cache(options_).getOrBuild(key, [&] { return raise(signal), bytes_; }).ok();
    });
    EXPECT_NE(awaitChild(child), 0);
    return child;
  }

  const std::string bytes_ = ArtifactBuilder().bytes();
  const std::string root_ = freshDirectory();
  Cache::Options options_{.directory = root_ + "/deep/cache"};
};

TEST_F(CacheTest, MissesThenHitsInAPrivateDirectory) {
  EXPECT_FALSE(get("ab").hit);
  EXPECT_TRUE(get("ab").hit);
  EXPECT_FALSE(get("cd").hit);
  EXPECT_THAT(get("ef").warnings, IsEmpty());
  EXPECT_EQ(fs::status(options_.directory).permissions(), fs::perms::owner_all);
}

TEST_F(CacheTest, EightProcessesBuildOnce) {
  std::string log = root_ + "/builds";
  auto build = [&] {
    std::ofstream(log, std::ios::app) << "x";
    std::this_thread::sleep_for(100ms);
    return bytes_;
  };
  std::vector<pid_t> children(8);
  for (pid_t& child : children) {
    child = inChild([&] { return Cache(options_).getOrBuild("ab", build)->bytes == bytes_; });
  }
  for (pid_t child : children) EXPECT_EQ(awaitChild(child), 0);
  EXPECT_EQ(readFile(log).value(), "x");
}

TEST_F(CacheTest, EightThreadsBuildOnce) {
  std::atomic<int> builds = 0;
  auto build = [&] { return ++builds, std::this_thread::sleep_for(50ms), bytes_; };
  std::vector<std::jthread> threads(8);
  for (auto& thread : threads) {
    thread = std::jthread([&] { EXPECT_OK(Cache(options_).getOrBuild("ab", build)); });
  }
  threads.clear();
  EXPECT_EQ(builds, 1);
}

TEST_F(CacheTest, WaitersBuildTogetherIfNothingWasStoredAndLeaveANewLockAlone) {
  static constexpr int kWaiters = 3;
  options_.limitBytes = 0;
  auto await = [](const std::atomic<int>& count) {
    for (int tries = 0; count < kWaiters && tries < 10000; ++tries)
      std::this_thread::sleep_for(1ms);
    EXPECT_EQ(count, kWaiters);
  };
  fs::path lock = options_.directory / "ab.stepc-lock";
  std::atomic<int> waiting = 0, building = 0;
  auto follow = [&] {
    bool hasWaited = false;
    auto keepWaiting = [&] { return waiting += std::exchange(hasWaited, true) ? 0 : 1, true; };
    auto build = [&] {
      std::ofstream newcomers(lock, std::ios::app);
      return ++building, await(building), bytes_;
    };
    EXPECT_OK(Cache(options_).getOrBuild("ab", build, {nullptr, keepWaiting}));
  };
  std::vector<std::jthread> threads(kWaiters);
  EXPECT_OK(Cache(options_).getOrBuild("ab", [&] {
    for (auto& thread : threads) thread = std::jthread(follow);
    return await(waiting), bytes_;
  }));
  threads.clear();
  EXPECT_TRUE(fs::exists(lock));
}

TEST_F(CacheTest, ADeadBuilderHoldsNobodyUp) {
  interruptedBuilder(SIGKILL);
  EXPECT_FALSE(get("ab").hit);
}

TEST_F(CacheTest, AStoppedBuilderIsGivenUpOn) {
  pid_t child = interruptedBuilder(SIGSTOP);
  options_.patience = 50ms;
  EXPECT_FALSE(get("ab").hit);
  kill(child, SIGKILL);
  awaitChild(child);
}

TEST_F(CacheTest, AFailedBuildStoresNothing) {
  auto fail = []() -> absl::StatusOr<std::string> { return absl::InternalError("no good"); };
  EXPECT_THAT(Cache(options_).getOrBuild("ab", fail), failsWith("no good"));
  EXPECT_TRUE(fs::is_empty(options_.directory));
  EXPECT_THAT(Cache(options_).getOrBuild("../ab", fail), failsWith("not hexadecimal"));
}

TEST_F(CacheTest, AnEntryThatIsCutOrChangedAnywhereIsRebuilt) {
  get("ab");
  std::string path = fs::directory_iterator(options_.directory)->path();
  const std::string whole = readFile(path).value();
  for (size_t at = 0; at < whole.size(); at += at < 48 ? 3 : whole.size() / 8) {
    std::string changed = whole;
    changed[at] ^= 1;
    for (const std::string& damaged : {whole.substr(0, at), changed}) {
      std::ofstream(path, std::ios::binary) << damaged;
      Cache::Entry entry = get("ab");
      EXPECT_FALSE(entry.hit) << at;
      EXPECT_THAT(entry.warnings, ElementsAre(HasSubstr("replacing a cache entry"))) << at;
    }
  }
  EXPECT_TRUE(get("ab").hit);
}

TEST_F(CacheTest, AnEntryCannotPassForAnother) {
  get("ab");
  fs::copy(options_.directory / "ab.stepc-cached", options_.directory / "cd.stepc-cached");
  EXPECT_FALSE(get("cd").hit);
}

TEST_F(CacheTest, AKillDuringASaveLeavesNoEntryAndHarmsNoOther) {
  get("ab");
  pid_t child = inChild([&] {
    // Passing the limit is fatal.
    rlimit tight{40, 40};
    setrlimit(RLIMIT_FSIZE, &tight);
    prctl(PR_SET_DUMPABLE, 0);
    return get("cd").hit;
  });
  EXPECT_EQ(WTERMSIG(awaitChild(child)), SIGXFSZ);
  EXPECT_TRUE(get("ab").hit);
  Cache::Entry entry = get("cd");
  EXPECT_FALSE(entry.hit);
  EXPECT_THAT(entry.warnings, IsEmpty());
}

TEST_F(CacheTest, ListsNotesAndClearsOnlyItsOwn) {
  Cache cache(options_);
  auto note = [](Cache::Miss miss) { return miss == Cache::Miss::kAbsent ? "absent" : "other"; };
  EXPECT_OK(cache.getOrBuild("ab", [&] { return bytes_; }, {note, nullptr}));
  interruptedBuilder(SIGKILL, "cd");
  std::ofstream(options_.directory / "model.stepc") << bytes_;
  ASSERT_EQ(cache.list().size(), 1U);
  EXPECT_EQ(cache.list().front().note, "absent");
  EXPECT_OK(cache.clear());
  EXPECT_TRUE(fs::remove(options_.directory / "model.stepc"));
  EXPECT_TRUE(fs::is_empty(options_.directory));
}

TEST_F(CacheTest, EvictsTheLeastRecentlyUsedAndOnlyItsOwn) {
  get("0a");
  options_.limitBytes = 2 * Cache(options_).list().front().bytes;
  std::ofstream(options_.directory / "model.stepc") << bytes_;
  for (const char* key : {"0b", "0a", "0c"}) {
    std::this_thread::sleep_for(20ms);  // File times are coarse.
    get(key);
  }
  EXPECT_TRUE(get("0a").hit);
  EXPECT_TRUE(get("0c").hit);
  EXPECT_FALSE(get("0b").hit);
  EXPECT_TRUE(fs::exists(options_.directory / "model.stepc"));
}

TEST_F(CacheTest, DistrustsADirectoryThatOthersCanWrite) {
  get("ab");
  fs::permissions(options_.directory, fs::perms::all);
  Cache::Entry entry = get("ab");
  EXPECT_FALSE(entry.hit);
  EXPECT_THAT(entry.warnings, ElementsAre(HasSubstr("other users can write")));
}

TEST_F(CacheTest, AReadOnlyCacheServesWhatItHasAndOnlyWarns) {
  get("ab");
  fs::permissions(options_.directory, fs::perms::owner_write, fs::perm_options::remove);
  pid_t child = inChild([&] {
    // Permissions do not stop root until it gives up its capabilities.
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3]{};
    syscall(SYS_capset, &header, none);
    return get("ab").hit &&
           testing::Value(get("cd").warnings, ElementsAre(HasSubstr("was not cached")));
  });
  EXPECT_EQ(awaitChild(child), 0);
  fs::permissions(options_.directory, fs::perms::owner_all);
}

TEST_F(CacheTest, AnUnwritablePlaceOnlyWarns) {
  options_.directory = "/proc/self/stepc";
  EXPECT_THAT(get("ab").warnings, ElementsAre(HasSubstr("compiling without the cache")));
}

TEST_F(CacheTest, AFullDiskOnlyWarns) {
  pid_t child = inChild([&] {
    std::signal(SIGXFSZ, SIG_IGN);
    rlimit tight{10, 10};
    setrlimit(RLIMIT_FSIZE, &tight);
    return testing::Value(get("ab").warnings, ElementsAre(HasSubstr("was not cached")));
  });
  EXPECT_EQ(awaitChild(child), 0);
  EXPECT_TRUE(fs::is_empty(options_.directory));
}

TEST_F(CacheTest, FollowsTheEnvironment) {
  auto use = [&] {
    return Cache::fromEnvironment().getOrBuild("ab", [&] { return bytes_; }).value();
  };
  unsetenv("XDG_CACHE_HOME");
  unsetenv("STEPC_CACHE_DIR");
  for (auto [variable, below] : {std::pair{"HOME", "/.cache/stepc"},
                                 {"XDG_CACHE_HOME", "/stepc"},
                                 {"STEPC_CACHE_DIR", ""}}) {
    std::string directory = freshDirectory();
    setenv(variable, directory.c_str(), /*replace=*/1);
    EXPECT_FALSE(use().hit);
    EXPECT_FALSE(fs::is_empty(directory + below));
  }
  setenv("STEPC_CACHE_LIMIT_MB", "lots", /*replace=*/1);
  EXPECT_THAT(use().warnings, ElementsAre(HasSubstr("STEPC_CACHE_LIMIT_MB='lots'")));
}

}  // namespace
}  // namespace stepc::test
