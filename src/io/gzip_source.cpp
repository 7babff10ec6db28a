// The two ways to inflate. `configure` chooses ISA-L, which is about three
// times as fast, where it finds it.

#ifdef NEUROICA_HAS_ISAL
#include <isa-l/igzip_lib.h>
#else
#include <zlib.h>
#endif

#include <cstring>
#include <utility>

#include "base/buffer.h"
#include "io/byte_source.h"
#include "io/file.h"

namespace neuroica {
namespace {

constexpr unsigned kInputBytes = 1U << 18U;
constexpr const char* kTruncated = "it is truncated";
constexpr const char* kCorrupt = "its compressed data are corrupt";

#ifdef NEUROICA_HAS_ISAL

constexpr const char* kInflater = "ISA-L";

class GzipSource final : public ByteSource {
 public:
  explicit GzipSource(std::string path)
      : path_(std::move(path)), file_(open_bytes(path_, false)) {
    isal_inflate_init(&state_);
    state_.next_in = input_.data();
    if (!begin_member()) fail_reading(path_, kCorrupt);
  }

  std::size_t read(unsigned char* out, std::size_t n) override {
    std::size_t done = 0;
    while (done < n &&
           (state_.block_state != ISAL_BLOCK_FINISH || begin_member())) {
      if (state_.avail_in == 0) top_up();
      const bool starved = state_.avail_in == 0;
      state_.next_out = out + done;
      state_.avail_out = static_cast<std::uint32_t>(n - done);
      if (isal_inflate(&state_) != ISAL_DECOMP_OK)
        fail_reading(path_, kCorrupt);
      done = n - state_.avail_out;
      if (starved && done < n && state_.block_state != ISAL_BLOCK_FINISH) {
        fail_reading(path_, kTruncated);
      }
    }
    return done;
  }

 private:
  void top_up() {
    std::memmove(input_.data(), state_.next_in, state_.avail_in);
    state_.next_in = input_.data();
    state_.avail_in += file_->read(input_.data() + state_.avail_in,
                                   kInputBytes - state_.avail_in);
  }

  // As in zlib, what follows a member and is no member is ignored.
  bool begin_member() {
    // ISA-L must be given a member's header in one piece.
    if (state_.avail_in < kInputBytes / 2) top_up();
    std::uint8_t* const next = state_.next_in;
    const std::uint32_t available = state_.avail_in;
    if (available < 2 || next[0] != 0x1f || next[1] != 0x8b) return false;
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP;
    state_.next_in = next;
    state_.avail_in = available;
    return true;
  }

  std::string path_;
  std::unique_ptr<ByteSource> file_;
  Buffer<std::uint8_t> input_{kInputBytes};
  inflate_state state_{};
};

#else

constexpr const char* kInflater = "zlib";

class GzipSource final : public ByteSource {
 public:
  explicit GzipSource(std::string path)
      : path_(std::move(path)), file_(gzopen(path_.c_str(), "rb"), gzclose) {
    if (!file_) fail_reading(path_, system_reason());
    gzbuffer(file_.get(), kInputBytes / 2);
  }

  std::size_t read(unsigned char* out, std::size_t n) override {
    const int count = gzread(file_.get(), out, static_cast<unsigned>(n));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) fail_reading(path_, system_reason());
    if (status == Z_BUF_ERROR) fail_reading(path_, kTruncated);
    if (status != Z_OK) fail_reading(path_, kCorrupt);
    return static_cast<std::size_t>(count);
  }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

#endif

}  // namespace

std::unique_ptr<ByteSource> open_gzip(const std::string& path) {
  return std::make_unique<GzipSource>(path);
}

const char* inflater_name() { return kInflater; }

}  // namespace neuroica
