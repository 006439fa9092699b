// Preloaded into the daemon, to kill it halfway through one of SQLite's writes. Each write takes
// one byte off the file that $FUSE names, and the one that finds it empty is the last.

#include <csignal>
#include <cstdlib>
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

namespace {

bool fuse_has_burnt_down() {
  const char* path = std::getenv("FUSE");
  struct stat fuse{};
  if (!path || stat(path, &fuse) != 0) return false;
  return fuse.st_size == 0 ? unlink(path) == 0 : truncate(path, fuse.st_size - 1) != 0;
}

}  // namespace

extern "C" ssize_t pwrite64(int file, const void* bytes, size_t size, off64_t offset) {
  static auto* const real = reinterpret_cast<decltype(pwrite64)*>(dlsym(RTLD_NEXT, "pwrite64"));
  if (fuse_has_burnt_down()) {
    real(file, bytes, size / 2, offset);
    kill(getpid(), SIGKILL);
  }
  return real(file, bytes, size, offset);
}
