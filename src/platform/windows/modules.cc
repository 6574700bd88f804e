#include "platform/modules.h"

#include <algorithm>

#include "base/hash.h"
#include "platform/windows/pe_image.h"
#include "platform/windows/win32.h"
#include "tickwalk/registration.h"
// After windows.h.
#include <psapi.h>

namespace tickwalk {

// The kernel knows each image's start, and tells it without a lock.
void RefreshModules() noexcept {}

namespace internal {
namespace {

std::vector<HMODULE> ListHandles() {
  std::vector<HMODULE> handles;
  for (DWORD size = 256 * sizeof(HMODULE);
       handles.size() * sizeof(HMODULE) != size;) {
    handles.resize(size / sizeof(HMODULE));
    if (EnumProcessModules(GetCurrentProcess(), handles.data(), size, &size) ==
        0)
      return {};
  }
  return handles;
}

std::string PathOf(HMODULE handle) {
  std::wstring path(32768, L'\0');
  path.resize(
      GetModuleFileNameW(handle, path.data(), static_cast<DWORD>(path.size())));
  return ToUtf8(path);
}

}  // namespace

// The program, tickwalk's own module, and all that they import.
std::vector<Module> ListPermanentModules() {
  static const char kInThisModule = 0;
  std::vector<HMODULE> handles = {GetModuleHandleW(nullptr), nullptr};
  GetModuleHandleExA(GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS |
                         GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT,
                     &kInThisModule, &handles[1]);
  if (handles[1] == handles[0]) handles.pop_back();
  std::vector<Module> modules;
  for (size_t i = 0; i < handles.size(); ++i) {
    PeImage image;
    if (!ReadPeImage(ToAddress(handles[i]), &image)) continue;
    image.module.permanent = true;
    if (!image.module.code.empty()) modules.push_back(image.module);
    for (const auto* import =
             ToPointer<const IMAGE_IMPORT_DESCRIPTOR>(image.imports);
         import != nullptr && import->Name != 0; ++import) {
      HMODULE needed = GetModuleHandleA(
          ToPointer<const char>(image.module.base + import->Name));
      if (needed != nullptr &&
          std::find(handles.begin(), handles.end(), needed) == handles.end())
        handles.push_back(needed);
    }
  }
  return modules;
}

bool FindUnloadableModule(uintptr_t pc, Module* module) noexcept {
  const LastErrorSaver error_saver;
  MEMORY_BASIC_INFORMATION region;
  PeImage image;
  if (VirtualQuery(ToPointer(pc), &region, sizeof region) == 0 ||
      region.State != MEM_COMMIT || region.Type != MEM_IMAGE ||
      !ReadPeImage(ToAddress(region.AllocationBase), &image)) {
    return false;
  }
  *module = image.module;
  return module->code.Contains(pc);
}

bool DescribeUnloadableModule(uintptr_t /*pc*/, ModuleNote* /*note*/) noexcept {
  return false;
}

bool ListModuleFiles(uint64_t* version, std::vector<ModuleFile>* files) {
  // There is no count of loads, so the version is a hash of what is loaded.
  const std::vector<HMODULE> handles = ListHandles();
  uint64_t current = 1;
  for (HMODULE handle : handles) {
    MODULEINFO info = {};
    GetModuleInformation(GetCurrentProcess(), handle, &info, sizeof info);
    current =
        MixHash(MixHash(MixHash(current, ToAddress(handle)), info.SizeOfImage),
                ToAddress(info.EntryPoint));
  }
  if (current == *version || handles.empty()) return false;

  files->clear();
  for (HMODULE handle : handles) {
    PeImage image;
    if (!ReadPeImage(ToAddress(handle), &image)) continue;
    ModuleFile& file = files->emplace_back();
    file.path = PathOf(handle);
    file.is_program = files->size() == 1;
    file.build_id.assign(reinterpret_cast<const char*>(image.build_id),
                         sizeof image.build_id);
    file.base = image.module.base;
    file.identity = image.module.identity;
    file.code = image.module.code;
    file.code_file_offset = image.code_file_offset;
  }
  *version = current;
  return true;
}

}  // namespace internal
}  // namespace tickwalk
