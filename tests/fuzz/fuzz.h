#ifndef TICKWALK_TESTS_FUZZ_FUZZ_H_
#define TICKWALK_TESTS_FUZZ_FUZZ_H_

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <string_view>

namespace tickwalk::internal {

// Each target defines it.
void Fuzz(std::string_view bytes);

inline void Check(bool holds) {
  if (!holds) std::abort();
}

}  // namespace tickwalk::internal

// NOLINTNEXTLINE: libFuzzer's name, and each program includes this once.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  tickwalk::internal::Fuzz({reinterpret_cast<const char*>(data), size});
  return 0;
}

#endif  // TICKWALK_TESTS_FUZZ_FUZZ_H_
