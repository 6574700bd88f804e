#ifndef TICKWALK_TESTS_SUPPORT_FAKE_PYTHON_H_
#define TICKWALK_TESTS_SUPPORT_FAKE_PYTHON_H_

#include <cstring>
#include <map>
#include <string>

#include "guests/guest.h"

namespace tickwalk::internal {

// The memory of a CPython 3.13 that runs `f` of `a.py`, whatever version it
// claims to be. An address is an index in `bytes`.
class FakePython final : public GuestMemory, public GuestSymbols {
 public:
  static constexpr uintptr_t kVersion = 8, kRuntime = 16, kCodeType = 200,
                             kInterpreter = 300, kThread = 400, kFrame = 600,
                             kCode = 700, kName = 1000, kFile = 1100,
                             kLines = 1200, kEntryFrame = 1300;

  explicit FakePython(int minor_version) {
    Set(kVersion, 0x030000f0U | static_cast<unsigned>(minor_version) << 16);
    bytes.replace(kRuntime, 8, "xdebugpy");
    Set(kRuntime + 40, 100);  // Where the first interpreter is,
    Set(kRuntime + 72, 8);    // and its first thread.
    Set(kRuntime + 100, kInterpreter);
    Set(kCodeType + 32, 200);
    Set(kInterpreter + 8, kThread);
    Set(kThread + 72, kFrame);
    Set(kFrame, kCode);
    Set(kFrame + 8, kEntryFrame);
    Set(kFrame + 56, kCode + 200);
    Set(kEntryFrame + 70, 3);
    Set(kCode + 8, kCodeType);
    Set(kCode + 16, 1);
    Set(kCode + 68, 41);
    Set(kCode + 112, kFile);
    Set(kCode + 128, kName);
    Set(kCode + 136, kLines);
    SetString(kName, "f");
    SetString(kFile, "a.py");
    Set(kLines + 16, 1);
    Set(kLines + 32, 0x80 | 11 << 3);  // One line on.
  }

  void Set(uintptr_t address, uint64_t value) {
    std::memcpy(&bytes[address], &value, sizeof value);
  }

  // Of three native frames, the second holds the entry frame.
  GuestStack ReadStack() {
    void* frames[3] = {nullptr, ToPointer(1), nullptr};
    const FramePlace places[3] = {{1280}, {1290}, {1400}};
    GuestFrameWriter out(room_);
    kPython.open(*this, *this)->ReadFrames(*this, {7, frames, places}, out);
    GuestStack stack;
    stack.Read({room_, out.size()});
    return stack;
  }

  bool Copy(uintptr_t from, void* to, size_t size) noexcept override {
    return from < bytes.size() && --reads_left_ > 0 &&
           bytes.copy(static_cast<char*>(to), size, from) == size;
  }
  uintptr_t Find(const char* name) override { return symbols[name]; }
  AddressRange CodeAround(uintptr_t /*function*/) override { return {1, 2}; }

  std::string bytes = std::string(1500, '\0');
  std::map<std::string, uintptr_t> symbols = {{"_PyEval_EvalFrameDefault", 1},
                                              {"Py_Version", kVersion},
                                              {"_PyRuntime", kRuntime},
                                              {"PyCode_Type", kCodeType}};

 private:
  void SetString(uintptr_t address, const std::string& text) {
    Set(address + 16, text.size());
    Set(address + 32, 0x64);
    bytes.replace(address + 40, text.size(), text);
  }

  char room_[GuestFramesSize()] = {};
  int reads_left_ = 50'000;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_TESTS_SUPPORT_FAKE_PYTHON_H_
