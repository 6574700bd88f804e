// Names addresses of a module as `tickwalk report` would for another tool's
// profile, whose mapping starts at a page.
// Usage: name_addresses FILE PATH_IN_PROFILE [CANDIDATE]... <ADDRESSES
#include <elf.h>

#include <iostream>

#include "model/profile_editor.h"
#include "symbols/elf/elf_file.h"
#include "symbols/symbolize.h"
#include "views/summary.h"

int main(int argc, char** argv) {
  using namespace tickwalk::internal;
  constexpr uint64_t kBias = 0x7000'0000;
  const std::unique_ptr<ElfFile> file = ElfFile::Open(argv[1]);
  ProfileData data;
  for (const ElfFile::Segment& code : file->segments()) {
    if (code.type != PT_LOAD || (code.flags & PF_X) == 0) continue;
    data.mappings.push_back({argv[2], std::string(file->BuildId()),
                             kBias + code.address / 4096 * 4096,
                             kBias + code.address + code.size,
                             code.offset / 4096 * 4096});
  }
  for (uint64_t address = 0; std::cin >> std::hex >> address;)
    data.locations.push_back({0, kBias + address, {}});
  // Only a module that has some of the time gets a warning.
  ProfileEditor editor(data);
  for (uint32_t location = 0; location < data.locations.size(); ++location)
    editor.AddSample(std::vector{location}, {}, 1, 1);
  Symbolize(data, {{{}, {}, {argv + 3, argv + argc}}});
  for (const ProfileData::Location& location : data.locations) {
    for (const ProfileData::Line& line : location.lines) {
      const ProfileData::Function& function = data.functions[line.function];
      std::cout << function.name << '\n'
                << function.file << ':' << line.number << '\n';
    }
    std::cout << '\n';
  }
  for (const std::string& warning : Warnings(data, /*keeps_plumbing=*/true))
    std::cerr << warning << '\n';
}
