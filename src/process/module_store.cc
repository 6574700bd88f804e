#include "process/module_store.h"

#include <elf.h>
#include <fmt/format.h>
#include <unistd.h>

#include "base/hash.h"
#include "model/text.h"
#include "process/mapped_file.h"
#include "process/outside_guest.h"
#include "symbols/elf/guest_module.h"
#include "unwind/address_space.h"

namespace tickwalk::internal {
namespace {

// No call comes before that address, so nothing else would accept it. Its
// instructions are the same in every build of this C library.
uint64_t FindFiberReturnAddress(const ElfFile& file) {
  const uintptr_t own =
      AddressSpace::Own().permanent_modules.fiber_return_address;
  constexpr size_t kLength = 12;
  for (const ElfFile::Segment& segment : file.segments()) {
    if (own == 0 || !segment.is_code()) continue;
    const std::string_view code =
        Slice(file.bytes(), segment.offset, segment.size);
    if (const void* found =
            memmem(code.data(), code.size(), ToPointer(own), kLength))
      return segment.address + (ToAddress(found) - ToAddress(code.data()));
  }
  return 0;
}

// The biases at which a segment of the file would be mapped like this.
std::vector<uintptr_t> PossibleBiases(const ElfFile& file,
                                      const MemoryMapping& mapping,
                                      bool is_code) {
  std::vector<uintptr_t> biases;
  for (const ElfFile::Segment& segment : file.segments()) {
    if (segment.type == PT_LOAD && segment.is_code() == is_code &&
        mapping.offset < segment.offset + segment.size &&
        segment.offset < mapping.offset + mapping.range.size()) {
      biases.push_back(static_cast<uintptr_t>(mapping.range.begin -
                                              mapping.offset + segment.offset -
                                              segment.address));
    }
  }
  return biases;
}

PlacedModule PlaceAt(const CodeMapping& mapping,
                     std::shared_ptr<const StoredModule> stored,
                     uintptr_t bias) {
  const ElfFile::Segment span = stored->elf->CodeSpan();
  const auto begin = static_cast<uintptr_t>(bias + span.address);
  PlacedModule placed = {mapping,
                         std::move(stored),
                         bias,
                         {begin, static_cast<uintptr_t>(begin + span.size)},
                         span.offset};
  return placed.code().empty() ? PlacedModule{mapping} : placed;
}

}  // namespace

ModuleFile PlacedModule::Describe() const {
  ModuleFile file = stored->file;
  file.code = span;
  file.code_file_offset = span_offset;
  return file;
}

ModuleStore::ModuleStore(ModuleCatalog& catalog) : catalog_(catalog) {
  // The vDSO is in no file, but every process has the same.
  uint64_t version = 0;
  std::vector<ModuleFile> own;
  ListModuleFiles(&version, &own);
  for (const ModuleFile& file : own) {
    if (file.image.empty()) continue;
    catalog_.Add(file);
    const auto module = std::make_shared<StoredModule>();
    module->elf = ElfFile::FromImage(file.image);
    if (!module->elf) continue;
    module->file = file;
    vdso_ = module;
  }
}

std::shared_ptr<const StoredModule> ModuleStore::Find(
    uint64_t thread, const MemoryMapping& mapping) {
  if (mapping.path == "[vdso]") return vdso_;
  if (mapping.inode == 0 || !mapping.path.starts_with('/')) return nullptr;
  const std::pair key(mapping.device, mapping.inode);
  if (const auto known = modules_.find(key); known != modules_.end() &&
                                             known->second->descriptor &&
                                             !known->second->elf->IsStale())
    return known->second;

  const std::string path = mapping.plain_path();
  HeldFile held = HoldMappedFile(thread, mapping);
  if (!held.elf || held.elf->is_64_bit() != (kWordSize == 8)) return nullptr;
  const auto module = std::make_shared<StoredModule>();
  module->file.stable_path = held.stable_path();
  module->file.image = std::move(held.image);
  module->descriptor = std::move(held.descriptor);
  module->elf = std::move(held.elf);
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
  module->guest_table = GuestModule(elf).ReadTable();
  module->runtimes = RuntimesIn(elf);
  module->file.path = path;
  module->file.build_id = elf.BuildId();
  module->file.identity = static_cast<uintptr_t>(MixHash(0, ++count_));
  module->file.is_program =
      !is_libc && (has_segment(PT_INTERP) || !has_segment(PT_DYNAMIC));
  if (is_libc || (!has_segment(PT_INTERP) && !has_segment(PT_DYNAMIC) &&
                  !module->guest_table))
    module->fiber_return_address = FindFiberReturnAddress(elf);
  return known = module;
}

void ModuleStore::Open(uint64_t process, ModuleFile file) {
  const bool is_known = catalog_.Find(file.identity) != nullptr;
  // Such a name means another file to the command than to the process.
  const bool is_local = !file.path.starts_with('/') ||
                        file.path.starts_with("/proc/") ||
                        file.path.starts_with("/dev/fd/");
  constexpr size_t kMaxSought = 100'000;
  if (sought_.size() == kMaxSought) sought_.clear();
  if ((is_known && !file.build_id.empty()) ||
      !sought_.emplace(file.identity, file.path, is_local ? process : 0).second)
    return;
  // A build id proves a file to be the right one, which spares reading the
  // maps.
  HeldFile held =
      is_local || file.build_id.empty() ? HeldFile() : HoldFile(file.path);
  const auto is_right = [&] {
    return held.elf && held.elf->BuildId() == file.build_id;
  };
  for (const MemoryMapping& mapping :
       is_right() ? std::vector<MemoryMapping>() : ReadMappings(process)) {
    if (mapping.inode == 0 || !mapping.range.Contains(file.code.begin))
      continue;
    held = HoldMappedFile(process, mapping);
    // Another library may have taken its place by now.
    if (held.elf && held.elf->CodeSpan().size != file.code.size()) held = {};
    if (is_local && is_right()) file.path = mapping.plain_path();
  }
  if (!is_right()) {  // The process has ended, or has unloaded it.
    if (!ResolvePath(fmt::format("/proc/{}/cwd", process), &file) &&
        !ResolvePath(".", &file))
      return;
    held = HoldFile(file.path);
  }
  const auto max_held = static_cast<size_t>(sysconf(_SC_OPEN_MAX) / 4);
  if (!is_known && is_right() && held_files_.size() < max_held) {
    file.stable_path = held.stable_path();
    file.image = std::move(held.image);
    held_files_.push_back(std::move(held.descriptor));
  }
  catalog_.Add(file);
}

PlacedModule ModuleStore::Place(uint64_t thread, const CodeMapping& mapping,
                                std::span<const uintptr_t> likely_biases) {
  const auto bias_of_start = [](const StoredModule& module,
                                const MemoryMapping& start) {
    const std::vector<uintptr_t> biases = PossibleBiases(
        *module.elf, start, start.rights.find('x') != std::string::npos);
    return biases.empty() ? std::nullopt : std::optional(biases.front());
  };
  if (const auto stored = Find(thread, mapping)) {
    // Two segments can share a page of the file, so a mapping's offset does not
    // always tell which it is.
    const std::vector<uintptr_t> biases =
        PossibleBiases(*stored->elf, mapping, /*is_code=*/true);
    if (biases.empty()) return {mapping};
    std::vector<uintptr_t> likely = {0};
    if (mapping.own_start)
      likely.push_back(bias_of_start(*stored, *mapping.own_start).value_or(0));
    likely.insert(likely.end(), likely_biases.begin(), likely_biases.end());
    const auto known = std::ranges::find_first_of(likely, biases);
    return PlaceAt(mapping, stored,
                   known != likely.end() ? *known : biases.front());
  }
  // A program may copy its code to other memory at the same address, to have it
  // on huge pages. The rest of its file is then still mapped around that.
  for (const MemoryMapping& start : mapping.neighbour_starts) {
    const auto stored = Find(thread, start);
    const std::optional<uintptr_t> bias =
        stored ? bias_of_start(*stored, start) : std::nullopt;
    if (!bias) continue;
    if (PlacedModule placed = PlaceAt(mapping, stored, *bias); placed.stored)
      return placed;
  }
  return {mapping};
}

}  // namespace tickwalk::internal
