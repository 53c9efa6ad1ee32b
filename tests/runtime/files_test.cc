#include "runtime/support/files.h"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <iterator>
#include <string>
#include <thread>

#include "tests/runtime/testing.h"

namespace stepc::test {
namespace {

namespace fs = std::filesystem;
using absl_testing::IsOkAndHolds;

auto fileCount(const std::string& directory) {
  return std::distance(fs::directory_iterator(directory), {});
}

TEST(Files, ReplacesAFileAndKeepsItsPermissions) {
  std::string directory = freshDirectory(), path = directory + "/file";
  ASSERT_OK(writeFileAtomically(path, "old and long"));
  fs::permissions(path, fs::perms::owner_all);
  ASSERT_OK(writeFileAtomically(path, "new"));
  EXPECT_THAT(readFile(path), IsOkAndHolds("new"));
  EXPECT_EQ(fs::status(path).permissions(), fs::perms::owner_all);
  EXPECT_EQ(fileCount(directory), 1);
}

TEST(Files, WritesThroughALinkEvenIfItDangles) {
  std::string directory = freshDirectory();
  fs::create_symlink("target", directory + "/link");
  ASSERT_OK(writeFileAtomically(directory + "/link", "bytes"));
  EXPECT_TRUE(fs::is_symlink(directory + "/link"));
  EXPECT_THAT(readFile(directory + "/target"), IsOkAndHolds("bytes"));
}

TEST(Files, WritesToAPipeAndToARedirectedStream) {
  int ends[2];
  ASSERT_EQ(pipe(ends), 0);
  EXPECT_OK(writeFileAtomically("/dev/fd/" + std::to_string(ends[1]), "piped"));
  close(ends[1]);
  EXPECT_THAT(readFile("/dev/fd/" + std::to_string(ends[0])), IsOkAndHolds("piped"));

  std::string path = freshDirectory() + "/log";
  FileDescriptor log(open(path.c_str(), O_WRONLY | O_CREAT, 0600));
  ASSERT_TRUE(log.writeAll("before "));
  EXPECT_OK(writeFileAtomically("/dev/fd/" + std::to_string(log.get()), "after"));
  EXPECT_THAT(readFile(path), IsOkAndHolds("before after"));
}

TEST(Files, WritesToASocketThatDoesNotBlock) {
  int ends[2];
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends), 0);
  FileDescriptor reader(ends[0]);
  fcntl(ends[1], F_SETFL, O_NONBLOCK);
  std::string link = freshDirectory() + "/stdout";
  fs::create_symlink("/dev/fd/" + std::to_string(ends[1]), link);
  const std::string sent(size_t{4} << 20, 'x');
  std::jthread writer([&] {
    EXPECT_OK(checkWritable(link));
    EXPECT_OK(writeFileAtomically(link, sent));
    close(ends[1]);
  });
  std::string received(sent.size(), '\0');
  recv(reader.get(), received.data(), received.size(), MSG_WAITALL);
  EXPECT_TRUE(received == sent);
}

TEST(Files, TheNameOfASocketIsNotWritable) {
  std::string path = freshDirectory() + "/socket";
  ASSERT_EQ(mknod(path.c_str(), S_IFSOCK | S_IRWXU, 0), 0);
  EXPECT_THAT(checkWritable(path), failsWith("No such device"));
}

TEST(Files, AFailedWriteChangesNothing) {
  std::string directory = freshDirectory(), path = directory + "/file";
  ASSERT_OK(writeFileAtomically(path, "old"));
  rlimit before{};
  getrlimit(RLIMIT_FSIZE, &before);
  rlimit tight{10, before.rlim_max};
  std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &tight);
  absl::Status status = writeFileAtomically(path, std::string(100, 'x'));
  setrlimit(RLIMIT_FSIZE, &before);
  EXPECT_THAT(status, failsWith("File too large"));
  EXPECT_THAT(readFile(path), IsOkAndHolds("old"));
  EXPECT_EQ(fileCount(directory), 1);
}

TEST(Files, ErrorsNameThePathAndTheCause) {
  std::string directory = freshDirectory();
  EXPECT_THAT(readFile(directory + "/none"), failsWith("/none': No such file"));
  EXPECT_THAT(readFile(directory), failsWith("Is a directory"));
  EXPECT_THAT(writeFileAtomically(directory, "x"), failsWith("Is a directory"));
  EXPECT_THAT(checkWritable(directory), failsWith("Is a directory"));
  EXPECT_THAT(checkWritable(directory + "/none/file"), failsWith("No such file"));
  EXPECT_OK(checkWritable(directory + "/file"));
  EXPECT_EQ(fileCount(directory), 0);
}

}  // namespace
}  // namespace stepc::test
