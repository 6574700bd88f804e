// The input is a Python's memory, and also the frames that an agent wrote.
#include <cstring>

#include "fuzz.h"
#include "support/fake_python.h"

void tickwalk::internal::Fuzz(std::string_view bytes) {
  GuestStack stack;
  stack.Read(bytes);
  for (int minor_version = 11; minor_version <= 15; ++minor_version) {
    FakePython python(minor_version);
    // Each five bytes replace a part of a sound process.
    for (auto rest = bytes; rest.size() >= 5; rest.remove_prefix(5)) {
      uint16_t offset = 0;
      std::memcpy(&offset, rest.data(), sizeof offset);
      rest.copy(&python.bytes[offset % (python.bytes.size() - 3)], 3, 2);
    }
    Check(python.ReadStack().frames.size() <= GuestFramesSize());
  }
}
