// Debian's archives were built for glibc, and call these
// functions that musl lacks. A system that is built on musl has no need of
// them.
#include <stdarg.h>
#include <stdio.h>

int __snprintf_chk(char* text, size_t size, int level, size_t room,
                   const char* format, ...) {
  (void)level;
  va_list arguments;
  va_start(arguments, format);
  const int length =
      vsnprintf(text, size < room ? size : room, format, arguments);
  va_end(arguments);
  return length;
}

int __sprintf_chk(char* text, int level, size_t room, const char* format, ...) {
  (void)level;
  va_list arguments;
  va_start(arguments, format);
  const int length = vsnprintf(text, room, format, arguments);
  va_end(arguments);
  return length;
}

char* __strcpy_chk(char* to, const char* from, size_t room) {
  snprintf(to, room, "%s", from);
  return to;
}
