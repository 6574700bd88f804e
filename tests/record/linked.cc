// Links tickwalk and starts no profiler. It works for 200 ms under a label, a
// state and an interpreted frame, and for 100 ms under none.
#include <tickwalk/tickwalk.h>

#include "support/cpu_time.h"

int main() {
  using namespace tickwalk;
  using namespace std::chrono_literals;
  static char bytecode[8];
  if (!CodeCreated({CodeKind::kBytecode,
                    bytecode,
                    sizeof bytecode,
                    "script",
                    "outer.js",
                    {{0, 7, 0, 0}},
                    {{"inner_script", "inner.js", 3}},
                    {}})
           .ok())
    return 1;
  {
    const ScopedLabel label("route", "/a");
    const EntryScope entry;
    const InterpretedFrameScope frame(bytecode);
    test::RepeatFor(200ms, test::Compute);
  }
  test::RepeatFor(100ms, test::Compute);
  return CodeDeleted(bytecode).ok() ? 0 : 1;
}
