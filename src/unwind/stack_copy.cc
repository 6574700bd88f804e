#include "unwind/stack_copy.h"

#include "base/guarded_call.h"

namespace tickwalk::internal {

CopiedStack StackCopy::Around(uintptr_t address) noexcept {
  constexpr uintptr_t kPartSize = 8 << 10;
  constexpr uintptr_t kLargest = 8 << 20;
  CopiedStack part = {{sp_, sp_}, nullptr, this};
  if (address - sp_ >= kLargest) return part;
  const uintptr_t end = sp_ + AlignDown(address - sp_, kPartSize) + kPartSize;
  const uintptr_t begin =
      end - kPartSize == sp_ ? sp_ : end - kPartSize - kMinPageSize;
  // Without memory the walk ends here, and says so.
  static_cast<void>(GuardedCall([&] {
    auto known = parts_.find(begin);
    if (known == parts_.end()) {
      std::vector<uintptr_t> words((end - begin) / kWordSize);
      words.resize(read_(begin, words.data(), end - begin) / kWordSize);
      known = parts_.emplace(begin, std::move(words)).first;
    }
    part = {{begin, begin + known->second.size() * kWordSize},
            known->second.data(),
            this};
    return Status();
  }));
  return part;
}

}  // namespace tickwalk::internal
