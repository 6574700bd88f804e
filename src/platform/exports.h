#ifndef TICKWALK_PLATFORM_EXPORTS_H_
#define TICKWALK_PLATFORM_EXPORTS_H_

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace tickwalk::internal {

struct Export {
  size_t name;  // Its index.
  uintptr_t address;
  uintptr_t
      code;  // An address in its module's code, or 0 if that is not known.
};

// Where loaded modules define and export those names, private libraries too. A
// null name is skipped. With `within`, only the module whose code has that
// address counts. Unlike dlsym, it leaves no error and keeps no library loaded.
std::vector<Export> FindExports(std::span<const char* const> names,
                                uintptr_t within = 0);

// Changes whenever a module is loaded or unloaded. Never 0.
uint64_t LoaderVersion();

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_EXPORTS_H_
