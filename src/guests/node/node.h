#ifndef TICKWALK_GUESTS_NODE_NODE_H_
#define TICKWALK_GUESTS_NODE_NODE_H_

#include "guests/guest.h"

namespace tickwalk::internal {

inline constexpr GuestLanguage kJavaScript = {
    "JavaScript",
    "[javascript]",
    56,
    /*names_file=*/true,
    [](std::string_view /*function*/, std::string_view file) {
      return file.starts_with("node:");
    },
    "JavaScript's objects are not seen, since V8 manages their heap itself. "
    "Buffers are.",
    "v8::internal::Heap::CollectGarbage|v8::internal::Scavenger|"
    "v8::internal::ConcurrentMarking|v8::internal::IncrementalMarking|"
    "v8::internal::Sweeper|v8::internal::Evacuator",
    "v8::internal::compiler::|v8::internal::maglev::|"
    "v8::internal::Compiler::",
    "node|libnode"};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_NODE_NODE_H_
