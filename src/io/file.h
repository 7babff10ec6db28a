#pragma once

#include <cerrno>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

namespace neuroica {

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, CloseFile>;

// Why the last system call failed.
inline std::string system_reason() {
  return std::generic_category().message(errno);
}

}  // namespace neuroica
