// libstdc++'s own version prints to the program's stream, and brings a
// demangler along that every program would have to load and relocate.
#include <cstdlib>

// NOLINTBEGIN: these are the library's names.
namespace __gnu_cxx {
void __verbose_terminate_handler();
void __verbose_terminate_handler() { std::abort(); }
}  // namespace __gnu_cxx
// NOLINTEND
