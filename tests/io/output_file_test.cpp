// A save respects what is at its path.

#if !defined(_WIN32) && !defined(WEFT_TEST_EMULATED)

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>
#include <csignal>
#include <filesystem>
#include <string>
#include <thread>
#include <vector>

#include "support/checks.hpp"
#include "support/files.hpp"
#include "weft/io/npy.hpp"
#include "weft/io/safetensors.hpp"
#if defined(WEFT_TEST_NPZ)
#include "weft/io/npz.hpp"
#endif

namespace weft::test {
namespace {

using Save = void (*)(const std::string&);

Save each_format() {
  static const Tensor<int> saved = arange<int>(100000);
  static const std::vector<Save> saves {
    [](const std::string& path) { save_npy(path, saved); },
        [](const std::string& path) {
          save_safetensors(path, {{"t", saved}});
        },
#if defined(WEFT_TEST_NPZ)
        [](const std::string& path) {
          save_npz(path, {{"t", saved}});
        },
#endif
  };
  return GENERATE(from_range(saves));
}

std::string bytes_of_save(Save save) {
  const ScratchDirectory directory;
  save(directory / "t");
  return directory.read("t");
}

/// The wait status of `f` in a process of its own.
int status_of(FunctionRef<bool()> f) {
  const pid_t child = fork();
  if (child == 0) _exit(f() ? 0 : 1);
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

constexpr uid_t some_user = 4321;

/// Root may write to anything, so it becomes an ordinary user first.
bool succeeds_as_a_user(FunctionRef<bool()> f) {
  return status_of([&] { return (geteuid() != 0 || setuid(some_user) == 0) && f(); }) == 0;
}

struct stat status_at(const std::string& path) {
  struct stat status {};
  stat(path.c_str(), &status);
  return status;
}

TEST_CASE("a read-only file is not replaced") {
  const Save save = each_format();
  const ScratchDirectory directory;
  const std::string path = directory.write("t", "old");
  chmod((directory / "").c_str(), 0777);
  chmod(path.c_str(), 0444);
  CHECK(succeeds_as_a_user(
      [&] { return WEFT_ERROR(IoError, save(path)).ends_with("Permission denied"); }));
  CHECK(directory.read("t") == "old");
}

TEST_CASE("a file keeps its owner") {
  const Save save = each_format();
  const ScratchDirectory directory;
  const std::string path = directory.write("t", std::string(1000000, 'x'));
  chmod((directory / "").c_str(), 0777);
  chmod(path.c_str(), 0666);
  CHECK(succeeds_as_a_user([&] { return save(path), true; }));
  CHECK(status_at(path).st_uid == geteuid());
  CHECK(directory.read("t") == bytes_of_save(save));
  CHECK(directory.entries() == 1);

  if (chown(path.c_str(), some_user, some_user + 1) != 0) return;
  chmod(path.c_str(), 0640);
  save(path);
  CHECK(status_at(path).st_uid == some_user);
  CHECK(status_at(path).st_gid == some_user + 1);
  CHECK((status_at(path).st_mode & 0777U) == 0640);
}

TEST_CASE("a link is followed, though its target does not exist yet") {
  const Save save = each_format();
  const ScratchDirectory directory;
  std::filesystem::create_symlink("second", directory / "first");
  std::filesystem::create_symlink("target", directory / "second");
  save(directory / "first");
  CHECK(std::filesystem::is_symlink(directory / "first"));
  CHECK(directory.read("target") == bytes_of_save(save));
  std::filesystem::create_symlink("loop", directory / "loop");
  CHECK_THROWS_AS(save(directory / "loop"), IoError);
}

TEST_CASE("a pipe and the standard output are written in place") {
  const Save save = each_format();
  const ScratchDirectory directory;
  mkfifo((directory / "pipe").c_str(), 0600);
  std::string piped;
  std::thread reader([&] { piped = directory.read("pipe"); });
  save(directory / "pipe");
  reader.join();
  CHECK(piped == bytes_of_save(save));

  std::fflush(nullptr);
  CHECK(status_of([&] {
          dup2(open((directory / "out").c_str(), O_WRONLY | O_CREAT, 0600), STDOUT_FILENO);
          std::fputs("before", stdout);
          save("/dev/stdout");
          return std::fputs("after", stdout) >= 0 && std::fflush(stdout) == 0;
        }) == 0);
  CHECK(directory.read("out") == "before" + piped + "after");
}

#if defined(__linux__)
TEST_CASE("a save that is killed leaves nothing") {
  const Save save = each_format();
  const ScratchDirectory directory;
  const std::string path = directory.write("t", "old");
  const int probe = open((directory / "").c_str(), O_RDWR | O_TMPFILE, 0600);
  const bool has_unnamed_files = probe >= 0 && close(probe) == 0;
  for (const std::string& target : {path, directory / "new"}) {
    const int status = status_of([&] {
      const rlimit tiny{1000, 1000};
      setrlimit(RLIMIT_FSIZE, &tiny);
      std::signal(SIGXFSZ, [](int) { std::raise(SIGKILL); });
      return save(target), true;
    });
    CHECK(WIFSIGNALED(status));
    CHECK(directory.read("t") == "old");
    if (has_unnamed_files) CHECK(directory.entries() == 1);
  }
}
#endif

}  // namespace
}  // namespace weft::test

#else

#include "support/files.hpp"
#include "weft/io/npy.hpp"

TEST_CASE("a save replaces a file, and leaves no other") {
  const weft::test::ScratchDirectory directory;
  weft::save_npy(directory.write("t", "old"), weft::Tensor<int>{1});
  CHECK(weft::load_npy<int>(directory / "t").item() == 1);
  CHECK(directory.entries() == 1);
}

#endif
