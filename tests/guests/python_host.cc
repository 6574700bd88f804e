// Embeds Python, and profiles it. Usage: python_host OUTPUT SCRIPT
// [ARGUMENT]...
#include <Python.h>
#include <tickwalk/tickwalk.h>

#include <cstdio>

int main(int count, char** arguments) {
  tickwalk::Profiler profiler;
  tickwalk::Status status = profiler.Start();
  int result = 1;
  if (status.ok()) {
    const tickwalk::ScopedLabel label("part", "script");
    const char* output = arguments[1];
    arguments[1] = arguments[0];
    result = Py_BytesMain(count - 1, arguments + 1);
    status = profiler.Stop().Save(output);
  }
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.message().c_str());
  return status.ok() ? result : 1;
}
