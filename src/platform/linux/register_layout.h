#ifndef TICKWALK_PLATFORM_LINUX_REGISTER_LAYOUT_H_
#define TICKWALK_PLATFORM_LINUX_REGISTER_LAYOUT_H_

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

namespace tickwalk::internal {

// Where the kernel puts the registers of a thread that is sampled from outside.
struct RegisterLayout {
  static constexpr uint8_t kPc = 0xff;
  struct Register {
    uint8_t number;  // DWARF's, or kPc.
    uint8_t perf_bit;
    uint8_t ptrace_word;
  };

  // In the order of their bits. Empty for a CPU whose layout is not known.
  std::span<const Register> registers;
  size_t ptrace_words = 0;
  // The bytes before the instruction that a system call returns to.
  std::string_view system_call;
  // In ptrace's words: the number of the system call that is under way, and its
  // result. Unset where that call's arguments are gone by then.
  struct CallWords {
    uint8_t number;
    uint8_t result;
  };
  std::optional<CallWords> call_words = {};
};

extern const RegisterLayout kRegisterLayout;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_LINUX_REGISTER_LAYOUT_H_
