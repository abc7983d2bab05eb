#include "io/file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "tracecost/trace/error.h"

namespace tracecost::trace {
namespace {

// Repeats a system call until it has moved `size` bytes, or moves none.
template <typename Step>
size_t Transfer(size_t size, const std::string& name, std::string_view action, Step step) {
  size_t done = 0;
  while (done < size) {
    const ssize_t moved = step(done);
    if (moved == 0) break;
    if (moved < 0 && errno != EINTR) ThrowSystemError(name, action);
    if (moved > 0) done += moved;
  }
  return done;
}

}  // namespace

File::~File() { close(descriptor_); }

size_t File::Read(char* buffer, size_t size) const {
  return Transfer(size, name_, "read",
                  [&](size_t done) { return read(descriptor_, buffer + done, size - done); });
}

size_t File::ReadAt(char* buffer, size_t size, uint64_t offset) const {
  return Transfer(size, name_, "read", [&](size_t done) {
    return pread(descriptor_, buffer + done, size - done, static_cast<off_t>(offset + done));
  });
}

void File::Write(std::string_view bytes) const {
  const size_t written = Transfer(bytes.size(), name_, "write", [&](size_t done) {
    return write(descriptor_, bytes.data() + done, bytes.size() - done);
  });
  if (written < bytes.size()) throw Error(name_ + ": cannot write: it takes no more bytes");
}

std::optional<uint64_t> File::RegularSize() const {
  struct stat status {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) return std::nullopt;
  return status.st_size;
}

void ThrowSystemError(const std::string& name, std::string_view action) {
  const std::string cause = std::generic_category().message(errno);
  throw Error(fmt::format("{}: cannot {}: {}", name, action, cause));
}

std::unique_ptr<File> OpenTemporaryFile(std::string_view contents) {
  const char* folder = std::getenv("TMPDIR");
  const std::string parent = folder != nullptr && *folder != '\0' ? folder : "/tmp";
  const std::string name = parent + " (TMPDIR, which holds " + std::string(contents) + ")";
  std::string path = parent + "/tracecost-XXXXXX";
  const int descriptor = mkostemp(path.data(), O_CLOEXEC);
  if (descriptor < 0) ThrowSystemError(name, "create a file");
  unlink(path.c_str());
  return std::make_unique<File>(descriptor, name);
}

}  // namespace tracecost::trace
