#include <algorithm>
#include <utility>

#include "platform/elf/elf_types.h"
#include "platform/elf/loader.h"
#include "platform/modules.h"

namespace tickwalk::internal {
namespace {

std::string CopyBytes(AddressRange range) {
  return {ToPointer<const char>(range.begin), range.size()};
}

// The kernel maps the whole file, which ends with its section headers.
std::string CopyVdso(uintptr_t base) {
  const auto& header = *ToPointer<const ElfHeader>(base);
  return CopyBytes({base, base + header.e_shoff +
                              uintptr_t{header.e_shnum} * header.e_shentsize});
}

}  // namespace

bool ListModuleFiles(uint64_t* version, std::vector<ModuleFile>* files) {
  const uint64_t current = LoaderVersion();
  if (current == *version) return false;

  const uintptr_t vdso_base = QueryProcessStart().vdso_base;
  std::vector<ModuleFile> listed;
  ForEachLoadedImage([&](const ElfImage& image, const char* name) {
    const Module& module = image.module;
    const auto known =
        std::find_if(files->begin(), files->end(), [&](const ModuleFile& file) {
          return file.base == module.base && file.identity == module.identity &&
                 (name[0] != '/' || file.path == name);
        });
    if (known != files->end()) {
      listed.push_back(*known);
      return;
    }
    ModuleFile& file = listed.emplace_back();
    file.path = name;
    file.build_id = CopyBytes(image.build_id);
    file.base = module.base;
    file.identity = module.identity;

    file.code = module.code;
    file.code_file_offset = image.code_file_offset;
    file.is_program = listed.size() == 1;
    if (file.is_program) file.stable_path = ExecutableLink();
    if (module.base == vdso_base) {
      file.path = "[vdso]";
      file.image = CopyVdso(vdso_base);
    } else if (name[0] != '/') {
      std::string path = file.is_program ? ExecutablePath() : "";
      if (path.empty()) path = MappedFilePath(module.code.begin);
      if (!path.empty()) file.path = std::move(path);
      if (file.path.empty()) file.path = file.stable_path;
    }
  });
  *files = std::move(listed);
  *version = current;
  return true;
}

}  // namespace tickwalk::internal
