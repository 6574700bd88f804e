// This process's own class of ELF structures.
#ifndef TICKWALK_PLATFORM_ELF_ELF_TYPES_H_
#define TICKWALK_PLATFORM_ELF_ELF_TYPES_H_

#include <elf.h>
#include <link.h>  // Solaris has the dynamic section here.

#include <type_traits>

namespace tickwalk::internal {

template <typename Narrow, typename Wide>
using ElfType = std::conditional_t<sizeof(void*) == 8, Wide, Narrow>;

using ElfHeader = ElfType<Elf32_Ehdr, Elf64_Ehdr>;
using ElfSegment = ElfType<Elf32_Phdr, Elf64_Phdr>;
using ElfSection = ElfType<Elf32_Shdr, Elf64_Shdr>;
using ElfExport = ElfType<Elf32_Sym, Elf64_Sym>;
using ElfDynamic = ElfType<Elf32_Dyn, Elf64_Dyn>;

}  // namespace tickwalk::internal

#endif  // TICKWALK_PLATFORM_ELF_ELF_TYPES_H_
