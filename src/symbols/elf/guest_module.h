#ifndef TICKWALK_SYMBOLS_ELF_GUEST_MODULE_H_
#define TICKWALK_SYMBOLS_ELF_GUEST_MODULE_H_

#include <memory>

#include "guests/guest_table.h"
#include "symbols/elf/elf_file.h"

namespace tickwalk::internal {

// An ELF file as the compiled runtimes see it. The file must outlive it.
class GuestModule final : private GuestFile {
 public:
  explicit GuestModule(const ElfFile& file) : file_(file) {}

  // The runtime whose toolchain built the file, or null.
  const GuestRuntime* FindBuilder() const {
    for (size_t number = 0; number < kRuntimeCount; ++number) {
      const GuestRuntime& runtime = RuntimeAt(number);
      if (runtime.has_built != nullptr && runtime.has_built(*this))
        return &runtime;
    }
    return nullptr;
  }
  // Null if no runtime finds a table. The table may outlive this object.
  std::unique_ptr<GuestTable> ReadTable() const {
    std::unique_ptr<GuestTable> table;
    for (size_t number = 0; number < kRuntimeCount && !table; ++number) {
      if (const auto read = RuntimeAt(number).read_table) table = read(*this);
    }
    return table;
  }

 private:
  size_t pointer_size() const override { return file_.is_64_bit() ? 8 : 4; }
  bool HasSection(std::string_view name) const override {
    return file_.HasSection(name);
  }
  Section FindSection(std::string_view name) const override {
    const ElfFile::Section* section = file_.FindSection(name);
    return section != nullptr ? Section{section->address, section->stored}
                              : Section();
  }
  std::string_view BytesAt(uint64_t address, uint64_t size) const override {
    return file_.BytesAt(address, size);
  }

  const ElfFile& file_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_SYMBOLS_ELF_GUEST_MODULE_H_
