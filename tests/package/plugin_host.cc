// Loads a plugin that holds tickwalk, samples in it and unloads it, all on a
// thread that then exits and so runs what tickwalk left for that moment.
#include <dlfcn.h>

#include <thread>

int main(int argc, char** argv) {
  int result = 1;
  std::thread([&] {
    void* plugin = argc == 2 ? dlopen(argv[1], RTLD_LAZY) : nullptr;
    if (plugin == nullptr) return;
    result = reinterpret_cast<int (*)()>(dlsym(plugin, "_Z10PluginMainv"))();
    dlclose(plugin);
  }).join();
  return result;
}
