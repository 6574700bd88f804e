// The loader does not say which modules it loaded at start-up, and tickwalk may
// arrive later, by dlopen. But those modules head its list, and end with the
// last one that any of them needs.
#include <algorithm>
#include <string>
#include <vector>

#include "base/hash.h"
#include "platform/elf/elf_types.h"
#include "platform/elf/loader.h"
#include "platform/modules.h"

namespace tickwalk::internal {
namespace {

// Names are compared as hashes, of a private type. This runs before main, and a
// host's MemorySanitizer would check tickwalk's memory in any string function
// or template instance that the two shared.
enum class NameHash : uint64_t {};

NameHash HashFileName(const char* path) {
  uint64_t hash = 0;
  for (; *path != '\0'; ++path)
    hash = *path == '/' ? 0 : MixHash(hash + 1, static_cast<uint8_t>(*path));
  return NameHash{hash};
}

struct Listed {
  Module module;
  uintptr_t bias = 0;
  NameHash file_name{};
  NameHash soname{};
  std::vector<NameHash> needs;
};

Listed ReadNames(const ElfImage& image, const char* path) {
  Listed listed = {image.module, image.bias, HashFileName(path), {}, {}};
  const auto* begin = ToPointer<const ElfDynamic>(image.dynamic.begin);
  const size_t count = image.dynamic.size() / sizeof(ElfDynamic);
  const ElfDynamic* end = std::find_if(
      begin, begin + count,
      [](const ElfDynamic& entry) { return entry.d_tag == DT_NULL; });
  const ElfDynamic* table = std::find_if(
      begin, end,
      [](const ElfDynamic& entry) { return entry.d_tag == DT_STRTAB; });
  if (table == end) return listed;
  // Some loaders relocate this entry and some do not.
  uintptr_t strings = table->d_un.d_ptr;
  if (image.module.ReadableAround(strings).empty()) strings += image.bias;
  if (image.module.ReadableAround(strings).empty()) return listed;
  for (const ElfDynamic* entry = begin; entry != end; ++entry) {
    const char* name = ToPointer<const char>(strings + entry->d_un.d_val);
    if (entry->d_tag == DT_SONAME) listed.soname = HashFileName(name);
    if (entry->d_tag == DT_NEEDED) listed.needs.push_back(HashFileName(name));
  }
  return listed;
}

size_t CountStartUpModules(const std::vector<Listed>& all) {
  size_t count = 1;
  for (size_t i = 0; i < count; ++i) {
    for (const NameHash name : all[i].needs) {
      const auto found =
          std::find_if(all.begin(), all.end(), [name](const Listed& other) {
            return other.soname == name || other.file_name == name;
          });
      if (found != all.end())
        count = std::max(count, static_cast<size_t>(found - all.begin()) + 1);
    }
  }
  return count;
}

}  // namespace

std::vector<Module> ListPermanentModules() {
  std::vector<Listed> all;
  ForEachLoadedImage([&](const ElfImage& image, const char* path) {
    all.push_back(ReadNames(image, path));
  });
  if (all.empty()) return {};

  const ProcessStart start = QueryProcessStart();
  Module& program = all.front().module;
  if (program.code.Contains(start.program_entry))
    program.entry_point = start.program_entry;
  if (program.eh_frame_hdr.empty() &&
      program.own_table.empty()) {  // `gcc -static` writes no index.
    const AddressRange section = FindEhFrameSection(ExecutableLink().c_str());
    program.eh_frame = {section.begin + all.front().bias,
                        section.end + all.front().bias};
  }

  const size_t start_up_count = CountStartUpModules(all);
  const auto own_code = reinterpret_cast<uintptr_t>(&CountStartUpModules);
  std::vector<Module> modules;
  for (size_t i = 0; i < all.size(); ++i) {
    Module& module = all[i].module;
    if (module.code.empty()) continue;
    if (module.code.Contains(start.thread_routine))
      module.thread_routine = start.thread_routine;
    const bool is_loader = module.base == start.loader_base;
    if (is_loader)
      module.entry_point =
          all[i].bias + ToPointer<const ElfHeader>(module.base)->e_entry;
    module.permanent = i < start_up_count || is_loader ||
                       module.base == start.vdso_base ||
                       module.code.Contains(own_code);
    if (module.permanent) modules.push_back(module);
  }
  return modules;
}

}  // namespace tickwalk::internal
