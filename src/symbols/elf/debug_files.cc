#include "symbols/elf/debug_files.h"

#include <elf.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>
#include <climits>
#include <cstdlib>

#include "model/text.h"
#include "symbols/elf/debuginfod.h"
#include "symbols/elf/decompress.h"
#include "symbols/elf/line_table.h"

namespace tickwalk::internal {
namespace {

constexpr char kDebugRoot[] = "/usr/lib/debug";

constexpr char kNoSplitFile[] =
    "a .dwo or .dwp file is missing, so inlined functions are too. Put it "
    "beside the module, or in a folder for `tickwalk report --symbols`";
constexpr char kNoSharedFile[] =
    "the debug file that dwz shares between modules is missing, so some "
    "inlined functions have no names. Install it, or put it in a folder for "
    "`tickwalk report --symbols`";
constexpr char kUnreadableSection[] =
    "some debug data is damaged, or packed with a method other than zlib, zstd "
    "or xz. Install the debug file again";
constexpr char kNoClient[] =
    "DEBUGINFOD_URLS is set, but libdebuginfod.so.1 cannot be loaded. Install "
    "it";

// The folder of the file itself, and not of a link to it.
std::string RealFolderOf(const std::string& path) {
  std::string real(PATH_MAX, '\0');
  if (realpath(path.c_str(), real.data()) == nullptr) {
    if (errno == ENOMEM) throw std::bad_alloc();
    real = path;
  }
  return real.substr(0, real.substr(0, real.find('\0')).rfind('/') + 1);
}

std::unique_ptr<ElfFile> OpenWithId(const std::string& path,
                                    std::string_view build_id) {
  std::unique_ptr<ElfFile> file = ElfFile::Open(path);
  return file && file->BuildId() == build_id ? std::move(file) : nullptr;
}

std::unique_ptr<ElfFile> FindInstalled(std::string_view build_id) {
  if (build_id.empty()) return nullptr;
  return OpenWithId(
      fmt::format("{}/.build-id/{}/{}.debug", kDebugRoot,
                  ToHex(build_id.substr(0, 1)), ToHex(build_id.substr(1))),
      build_id);
}

// Without a build id, the place and size of the code are all that can be
// compared. A mapping is one code segment, or reaches from the first to the
// last. Other tools round it to whole pages.
bool HasSameLayout(const ElfFile& file, const ProfileData::Mapping& mapping) {
  const uint64_t size = mapping.limit - mapping.start;
  const auto fits = [&](const ElfFile::Segment& code) {
    const uint64_t in_page = code.offset % kMinPageSize;
    return (code.offset == mapping.file_offset && code.size == size) ||
           (code.offset - in_page == mapping.file_offset &&
            size % kMinPageSize == 0 &&
            size - (in_page + code.size) < kMinPageSize);
  };
  return fits(file.CodeSpan()) ||
         std::ranges::any_of(file.segments(), [&](const auto& segment) {
           return segment.is_code() && fits(segment);
         });
}

DwarfSections SectionsOf(ElfFile& file, std::string_view suffix = "") {
  const auto unloaded = [&](const char* name) {
    return file.UnloadedContent(fmt::format(".debug_{}{}", name, suffix));
  };
  const auto content = [&](const char* name) {
    return file.Load(unloaded(name));
  };
  return {unloaded("info"),     content("abbrev"),
          unloaded("str"),      content("str_offsets"),
          content("addr"),      content("ranges"),
          content("rnglists"),  unloaded("line"),
          unloaded("line_str"), &file};
}

// The name and the id of the file that dwz shares, in GNU's form or DWARF 5's.
std::pair<std::string_view, std::string_view> SharedLinkOf(ElfFile& file) {
  const std::string_view gnu = file.Content(".gnu_debugaltlink");
  const std::string_view link =
      !gnu.empty() ? gnu : Slice(file.Content(".debug_sup"), 3);
  ByteCursor in(link);
  const std::string_view name = in.ReadTerminated();
  const uint64_t size = !gnu.empty() ? UINT64_MAX : in.ReadUleb128();
  return {name, Slice(link, in.position(), size)};
}

// One unit's share of each section of a .dwp file. Empty if it is not there.
DwarfSections SectionsInPackage(ElfFile& package, uint64_t id) {
  const std::string_view index = package.Content(".debug_cu_index");
  const auto word = [index](uint64_t number) {
    return StructAt<uint32_t>(index, 4 * number);
  };
  const uint64_t columns = word(1);
  const uint64_t units = word(2);
  const uint64_t slots = word(3);
  if (columns > 16 || slots > index.size() / 12) return {};
  uint64_t slot = 0;
  while (slot < slots && StructAt<uint64_t>(index, 16 + 8 * slot) != id) ++slot;
  if (slot == slots) return {};
  const uint64_t row = word(4 + 2 * slots + slot);
  // A row of section ids, offsets, then sizes.
  const uint64_t table = 4 + 3 * slots;
  enum SectionId : uint32_t {
    kInfo = 1,
    kAbbrev = 3,
    kStrOffsets = 6,
    kRnglists = 8
  };
  DwarfSections sections = SectionsOf(package, ".dwo");
  for (uint64_t column = 0; column < columns; ++column) {
    for (const auto& [section_id, section] :
         {std::pair(kInfo, &sections.info),
          {kAbbrev, &sections.abbrev},
          {kStrOffsets, &sections.str_offsets},
          {kRnglists, &sections.rnglists}}) {
      if (word(table + column) != section_id) continue;
      *section = Slice(*section, word(table + row * columns + column),
                       word(table + (units + row) * columns + column));
    }
  }
  return sections;
}

}  // namespace

std::unique_ptr<DebugFiles> DebugFiles::Find(
    const ProfileData::Mapping& mapping, const SymbolSource& source) {
  auto files = std::make_unique<DebugFiles>(mapping, source);
  files->module_ = files->OpenModule();
  if (!files->module_) return nullptr;
  ElfFile& module = *files->module_;
  FilePointer& separate = files->separate_;
  if (!module.HasSection(".debug_info")) {
    const std::string_view id = module.BuildId();
    separate = files->FindCandidate(id, ".debug_info");
    if (!separate) separate = FindInstalled(id);
    if (!separate) separate = files->FindByDebugLink();
    if (!separate) separate = files->Fetch(id);
    if (!separate) separate = files->FindCandidate(id, ".symtab");
  }
  if (const std::string_view packed = module.Content(".gnu_debugdata");
      !packed.empty() && !separate) {
    files->embedded_ = ElfFile::FromImage(UnpackXz(packed).value_or(""));
    if (!files->embedded_) files->problem_ = kUnreadableSection;
  }
  files->ReadDwarf(separate ? *separate : module);
  return files;
}

DebugFiles::FilePointer DebugFiles::OpenModule() {
  if (!source_.image.empty()) return ElfFile::FromImage(source_.image);
  const std::string_view id = mapping_.build_id;
  for (const std::string& path : {source_.stable_path, mapping_.path}) {
    FilePointer file = OpenWithId(path, id);
    if (file && (!id.empty() || HasSameLayout(*file, mapping_))) return file;
  }
  FilePointer file = FindCandidate(id, ".text");
  if (!file) file = FindCandidate(id, ".symtab");
  if (!file) file = FindInstalled(id);
  return file ? std::move(file) : Fetch(id);
}

DebugFiles::FilePointer DebugFiles::FindCandidate(std::string_view build_id,
                                                  const char* section) const {
  if (build_id.empty()) return nullptr;
  for (const std::string& path : source_.candidates) {
    FilePointer file = OpenWithId(path, build_id);
    if (file && file->HasSection(section)) return file;
  }
  return nullptr;
}

// Looks in the places where gdb does.
DebugFiles::FilePointer DebugFiles::FindByDebugLink() const {
  const std::string_view link = module_->Content(".gnu_debuglink");
  const std::string_view name = ByteCursor(link).ReadTerminated();
  if (name.empty()) return nullptr;
  const auto checksum = StructAt<uint32_t>(link, AlignUp(name.size() + 1, 4));
  const std::string folder = RealFolderOf(mapping_.path);
  for (const std::string& place :
       {folder, folder + ".debug", kDebugRoot + folder}) {
    FilePointer file = OpenWithId(JoinPath(place, name), module_->BuildId());
    // The link may lead back to the module itself.
    if (!file || file->size() == module_->size()) continue;
    if (!module_->BuildId().empty() ||
        crc32_z(0, reinterpret_cast<const Bytef*>(file->bytes().data()),
                file->bytes().size()) == checksum)
      return file;
  }
  return nullptr;
}

DebugFiles::FilePointer DebugFiles::Fetch(std::string_view build_id) {
  if (!source_.may_fetch || build_id.empty()) return nullptr;
  const std::optional<std::string> path = FetchDebugFile(build_id);
  if (!path) problem_ = kNoClient;
  return OpenWithId(path.value_or(""), build_id);
}

DebugFiles::FilePointer DebugFiles::FindShared(ElfFile& file) {
  const auto [name, id] = SharedLinkOf(file);
  if (name.empty()) return nullptr;
  std::vector<std::string> paths = {JoinPath(RealFolderOf(file.path()), name),
                                    JoinPath(RealFolderOf(mapping_.path), name),
                                    std::string(name)};
  paths.insert(paths.end(), source_.candidates.begin(),
               source_.candidates.end());
  for (const std::string& path : paths) {
    FilePointer shared = ElfFile::Open(path);
    if (shared && (shared->BuildId() == id ||
                   SharedLinkOf(*shared) == std::pair(std::string_view(), id)))
      return shared;
  }
  FilePointer shared = FindInstalled(id);
  if (!shared) shared = Fetch(id);
  if (!shared) problem_ = kNoSharedFile;
  return shared;
}

void DebugFiles::ReadDwarf(ElfFile& file) {
  // A stripped file may keep its link, with no debug data left that needs it.
  if (file.HasSection(".debug_info")) shared_ = FindShared(file);
  if (shared_) shared_dwarf_.emplace(SectionsOf(*shared_));
  uint64_t lowest_code = UINT64_MAX;
  for (const ElfFile::Section& section : file.sections()) {
    if ((section.flags & SHF_EXECINSTR) != 0)
      lowest_code = std::min(lowest_code, section.address);
  }
  dwarf_.emplace(SectionsOf(file), lowest_code,
                 shared_ ? &*shared_dwarf_ : nullptr);
  if (file.has_unreadable_section()) problem_ = kUnreadableSection;
}

bool DebugFiles::lacks_only_inlined_names() const {
  return problem_ == kNoSplitFile || problem_ == kNoSharedFile;
}

DwarfUnit* DebugFiles::FindUnit(const DwarfSections& sections, uint64_t id) {
  for (DwarfUnit& unit : split_dwarf_.emplace_back(sections).units()) {
    if (unit.split_id() == id) return &unit;
  }
  split_dwarf_.pop_back();
  return nullptr;
}

DwarfUnit* DebugFiles::FindInPackages(uint64_t id) {
  if (!packages_) {
    std::vector<std::string> paths = source_.candidates;
    for (const std::string& path : {mapping_.path, module_->path()})
      paths.push_back(path + ".dwp");
    if (separate_) paths.push_back(separate_->path() + ".dwp");
    packages_.emplace();
    for (const std::string& path : paths) {
      FilePointer file = ElfFile::Open(path);
      if (file && file->HasSection(".debug_cu_index"))
        packages_->push_back(std::move(file));
    }
  }
  for (const FilePointer& package : *packages_) {
    if (DwarfUnit* unit = FindUnit(SectionsInPackage(*package, id), id))
      return unit;
  }
  return nullptr;
}

DwarfUnit& DebugFiles::ContentOf(DwarfUnit& unit) {
  const std::string_view name = unit.Text(unit.root()[DwarfEntry::kSplitName]);
  if (name.empty()) return unit;
  // A build that hides its folder leaves a path relative to where it ran. That
  // may be the module's folder or any above it, or the current one.
  const std::string stated =
      JoinPath(unit.Text(unit.root()[DwarfEntry::kFolder]), name);
  const std::string folder = RealFolderOf(mapping_.path);
  std::vector<std::string> paths = {stated, folder + BaseName(stated)};
  for (size_t end = folder.size(); !stated.starts_with('/') && end-- > 0;) {
    if (folder[end] == '/') paths.push_back(folder.substr(0, end + 1) + stated);
  }
  for (const std::string& path : source_.candidates) {
    if (BaseName(path) == BaseName(stated)) paths.push_back(path);
  }
  DwarfUnit* content = FindInPackages(unit.split_id());
  for (size_t i = 0; content == nullptr && i < paths.size(); ++i) {
    FilePointer file = ElfFile::Open(paths[i]);
    if (!file) continue;
    content = FindUnit(
        SectionsOf(*split_files_.emplace_back(std::move(file)), ".dwo"),
        unit.split_id());
  }
  if (content == nullptr) {
    problem_ = kNoSplitFile;
    return unit;
  }
  content->JoinSkeleton(unit);
  return *content;
}

}  // namespace tickwalk::internal
