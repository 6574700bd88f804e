#ifndef TICKWALK_ARCH_X86_ENTRY_ROUTINE_H_
#define TICKWALK_ARCH_X86_ENTRY_ROUTINE_H_

#include <cstdint>
#include <string_view>

#include "base/byte_cursor.h"

namespace tickwalk::internal::x86 {

// The address of `main` in an x86-64 program, or 0. glibc's entry routine ends
// by passing that to __libc_start_main. `code` begins at `entry`.
inline uint64_t FindMain(std::string_view code, uint64_t entry) {
  using namespace std::string_view_literals;
  constexpr size_t kMaxLength = 64;
  constexpr size_t kLoadLength = 7;
  // After the load come a call of six bytes, and hlt.
  for (size_t at = 0; at < kMaxLength && at + kLoadLength + 7 <= code.size();
       ++at) {
    const std::string_view load = code.substr(at, 3);
    const std::string_view call = code.substr(at + kLoadLength, 7);
    if (!(call.starts_with("\xff\x15") || call.starts_with("\x67\xe8")) ||
        !call.ends_with('\xf4'))
      continue;
    const auto operand = static_cast<uint64_t>(
        int64_t{ByteCursor(code, at + 3).Read<int32_t>()});
    if (load == "\x48\x8d\x3d"sv)
      return entry + at + kLoadLength + operand;   // lea rdi
    if (load == "\x48\xc7\xc7"sv) return operand;  // mov rdi
  }
  return 0;
}

}  // namespace tickwalk::internal::x86

#endif  // TICKWALK_ARCH_X86_ENTRY_ROUTINE_H_
