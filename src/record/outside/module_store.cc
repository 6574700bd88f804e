#include "record/outside/module_store.h"

#include <elf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include <system_error>

#include "base/hash.h"
#include "model/text.h"
#include "record/outside/memory_image.h"
#include "record/outside/outside_guest.h"
#include "record/outside/spare_descriptors.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {
namespace {

bool IsCode(const ElfFile::Segment& segment) {
  return segment.type == PT_LOAD && (segment.flags & PF_X) != 0;
}

// No call comes before that address, so nothing else would accept it. Its
// instructions are the same in every build of this C library.
uint64_t FindFiberReturnAddress(const ElfFile& file) {
  const uintptr_t own =
      AddressSpace::Own().permanent_modules.fiber_return_address;
  constexpr size_t kLength = 12;
  for (const ElfFile::Segment& segment : file.segments()) {
    if (own == 0 || !IsCode(segment)) continue;
    const std::string_view code =
        Slice(file.bytes(), segment.offset, segment.size);
    if (const void* found =
            memmem(code.data(), code.size(), ToPointer(own), kLength))
      return segment.address + (ToAddress(found) - ToAddress(code.data()));
  }
  return 0;
}

std::shared_ptr<StoredModule> FromImage(std::string image) {
  auto module = std::make_shared<StoredModule>();
  module->elf = ElfFile::FromImage(image);
  module->file.image = std::move(image);
  return module->elf ? module : nullptr;
}

// With an `inode` of 0, any regular file will do.
std::shared_ptr<StoredModule> FromPath(const std::string& path,
                                       uint64_t inode) try {
  Descriptor descriptor =
      UnlessScarce(Descriptor(open(path.c_str(), O_PATH | O_CLOEXEC)));
  struct stat status = {};
  if (!descriptor || fstat(descriptor.number(), &status) != 0 ||
      !S_ISREG(status.st_mode) || (inode != 0 && status.st_ino != inode))
    return nullptr;
  auto module = std::make_shared<StoredModule>();
  module->file.stable_path =
      fmt::format("/proc/self/fd/{}", descriptor.number());
  module->descriptor = std::move(descriptor);
  module->elf = ElfFile::Open(module->file.stable_path);
  return module->elf ? module : nullptr;
} catch (const std::system_error&) {
  return nullptr;  // Without a descriptor, its frames are unknown.
}

std::shared_ptr<StoredModule> FromMemory(uint64_t thread,
                                         const CodeMapping& mapping) {
  const MemoryReader read = [thread](uintptr_t from, void* to, size_t size) {
    return ReadMemory(thread, from, to, size);
  };
  // A linker may leave a few pages between the header's segment and the code.
  for (uintptr_t gap = 0; gap <= 16 * kMinPageSize; gap += kMinPageSize) {
    std::string image = CopyLoadedModule(
        read,
        static_cast<uintptr_t>(mapping.range.begin - mapping.offset - gap));
    if (!image.empty()) return FromImage(std::move(image));
  }
  return nullptr;
}

std::shared_ptr<StoredModule> OpenMapped(uint64_t thread,
                                         const CodeMapping& mapping,
                                         const std::string& path) {
  const std::string folder = fmt::format("/proc/{}/", thread);
  const std::string in_root = folder + "root" + path;
  // The last needs privilege.
  for (const std::string& place :
       {folder + "exe", in_root, path,
        fmt::format("{}map_files/{:x}-{:x}", folder, mapping.range.begin,
                    mapping.range.end)}) {
    if (auto module = FromPath(place, mapping.inode)) return module;
  }
  // The file has been replaced, or its file system has other inode numbers than
  // the one below it. The build id tells which.
  auto loaded = FromMemory(thread, mapping);
  auto named = loaded ? FromPath(in_root, 0) : nullptr;
  return named && !named->elf->BuildId().empty() &&
                 named->elf->BuildId() == loaded->elf->BuildId()
             ? named
             : loaded;
}

}  // namespace

uintptr_t PlacedModule::identity() const {
  return static_cast<uintptr_t>(MixHash(stored->file.identity, segment_offset));
}

ModuleFile PlacedModule::Describe() const {
  ModuleFile file = stored->file;
  file.identity = identity();
  file.code = segment;
  file.code_file_offset = segment_offset;
  return file;
}

ModuleStore::ModuleStore() {
  // The vDSO is in no file, but every process has the same.
  uint64_t version = 0;
  std::vector<ModuleFile> own;
  ListModuleFiles(&version, &own);
  for (const ModuleFile& file : own) {
    const auto module = file.image.empty() ? nullptr : FromImage(file.image);
    if (!module) continue;
    module->file = file;
    vdso_ = module;
  }
}

std::shared_ptr<const StoredModule> ModuleStore::Find(
    uint64_t thread, const CodeMapping& mapping) {
  if (mapping.path == "[vdso]") return vdso_;
  if (mapping.inode == 0 || !mapping.path.starts_with('/')) return nullptr;
  const std::pair key(mapping.device, mapping.inode);
  if (const auto known = modules_.find(key); known != modules_.end() &&
                                             known->second->descriptor &&
                                             !known->second->elf->IsStale())
    return known->second;

  constexpr std::string_view kDeleted = " (deleted)";
  const std::string path = mapping.path.substr(
      0, mapping.path.size() -
             (mapping.path.ends_with(kDeleted) ? kDeleted.size() : 0));
  const std::shared_ptr<StoredModule> module =
      OpenMapped(thread, mapping, path);
  if (!module) return nullptr;
  const ElfFile& elf = *module->elf;
  std::shared_ptr<const StoredModule>& known = modules_[key];
  if (known && known->file.image == module->file.image && !known->descriptor)
    return known;
  // Names are read through its descriptor at the end.
  if (known) replaced_.push_back(known);

  const auto has_segment = [&](uint32_t type) {
    return std::ranges::count(elf.segments(), type, &ElfFile::Segment::type) >
           0;
  };
  const bool is_libc = BaseName(path).starts_with("libc.so");
  module->go = GoTable::Read(elf);
  module->guest_runtime = GuestRuntimeIn(elf);
  module->file.path = path;
  module->file.build_id = elf.BuildId();
  module->file.identity = static_cast<uintptr_t>(MixHash(0, ++count_));
  module->file.is_program =
      !is_libc && (has_segment(PT_INTERP) || !has_segment(PT_DYNAMIC));
  if (is_libc ||
      (!has_segment(PT_INTERP) && !has_segment(PT_DYNAMIC) && !module->go))
    module->fiber_return_address = FindFiberReturnAddress(elf);
  return known = module;
}

PlacedModule ModuleStore::Place(uint64_t thread, const CodeMapping& mapping) {
  const std::shared_ptr<const StoredModule> stored = Find(thread, mapping);
  if (!stored || stored->elf->is_64_bit() != (kWordSize == 8)) return {mapping};
  for (const ElfFile::Segment& segment : stored->elf->segments()) {
    if (!IsCode(segment)) continue;
    const auto begin = static_cast<uintptr_t>(mapping.range.begin -
                                              mapping.offset + segment.offset);
    PlacedModule placed = {
        mapping,
        stored,
        static_cast<uintptr_t>(begin - segment.address),
        {begin, static_cast<uintptr_t>(begin + segment.size)},
        segment.offset};
    if (!placed.code().empty()) return placed;
  }
  return {mapping};
}

}  // namespace tickwalk::internal
