// Spins under a stack through the libraries ./link1.so to ./link50.so. With an
// argument it profiles itself, and saves the profile under that name.
#include <dlfcn.h>
#include <tickwalk/tickwalk.h>

#include <ctime>
#include <string>
#include <vector>

namespace {

using Link = void(void* const* rest);

void Spin(void* const* /*rest*/) {
  const std::clock_t end = std::clock() + CLOCKS_PER_SEC / 3;
  while (std::clock() < end) {
    for (int i = 0; i < 100'000; ++i) asm volatile("");
  }
}

}  // namespace

int main(int argc, char** argv) {
  tickwalk::Profiler profiler;
  if (argc > 1 && !profiler.Start().ok()) return 1;
  std::vector<void*> libraries;
  std::vector<void*> links;
  for (int i = 1; i <= 50; ++i) {
    const std::string name = "link" + std::to_string(i);
    libraries.push_back(dlopen(("./" + name + ".so").c_str(), RTLD_NOW));
    links.push_back(dlsym(libraries.back(), name.c_str()));
  }
  links.push_back(reinterpret_cast<void*>(Spin));
  reinterpret_cast<Link*>(links[0])(&links[1]);
  for (void* library : libraries) dlclose(library);
  return argc > 1 && !profiler.Stop().Save(argv[1]).ok() ? 1 : 0;
}
