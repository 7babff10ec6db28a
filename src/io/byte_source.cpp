#include "io/byte_source.h"

#include <zlib.h>

#include <utility>

#include "base/errors.h"
#include "io/file.h"

namespace neuroica {
namespace {

class PlainSource final : public ByteSource {
 public:
  explicit PlainSource(std::string path)
      : path_(std::move(path)), file_(std::fopen(path_.c_str(), "rb")) {
    if (!file_) fail_reading(path_, system_reason());
  }

  std::size_t read(unsigned char* out, std::size_t n) override {
    const std::size_t count = std::fread(out, 1, n, file_.get());
    if (std::ferror(file_.get()) != 0) fail_reading(path_, system_reason());
    return count;
  }

 private:
  std::string path_;
  File file_;
};

class GzipSource final : public ByteSource {
 public:
  explicit GzipSource(std::string path)
      : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose) {
    if (!file_) fail_reading(path_, system_reason());
    gzbuffer(file_.get(), 1U << 17U);
  }

  std::size_t read(unsigned char* out, std::size_t n) override {
    const int count = gzread(file_.get(), out, static_cast<unsigned>(n));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) fail_reading(path_, system_reason());
    if (status == Z_BUF_ERROR) fail_reading(path_, "it is truncated");
    if (status != Z_OK) fail_reading(path_, "its compressed data are corrupt");
    return static_cast<std::size_t>(count);
  }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

}  // namespace

std::unique_ptr<ByteSource> open_bytes(const std::string& path, bool gzip) {
  if (gzip) return std::make_unique<GzipSource>(path);
  return std::make_unique<PlainSource>(path);
}

void fail_reading(const std::string& path, const std::string& reason) {
  throw InputError("Can't read '" + path + "': " + reason + ".");
}

}  // namespace neuroica
