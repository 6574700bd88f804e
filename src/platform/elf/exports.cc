#include "platform/exports.h"

#include <cstring>
#include <span>
#include <string_view>

#include "platform/elf/elf_types.h"
#include "platform/elf/loader.h"

namespace tickwalk::internal {

namespace {

// A loaded module's dynamic symbols.
class Exports {
 public:
  explicit Exports(const ElfImage& image) : bias_(image.bias) {
    for (const ElfDynamic& entry :
         std::span(ToPointer<const ElfDynamic>(image.dynamic.begin),
                   image.dynamic.size() / sizeof(ElfDynamic))) {
      // Some loaders relocate these entries, and some do not.
      const auto stored = static_cast<uintptr_t>(entry.d_un.d_ptr);
      const uintptr_t address =
          stored >= image.module.base ? stored : stored + bias_;
      if (entry.d_tag == DT_NULL) break;
      if (entry.d_tag == DT_SYMTAB)
        symbols_ = ToPointer<const ElfExport>(address);
      if (entry.d_tag == DT_STRTAB) names_ = ToPointer<const char>(address);
      if (entry.d_tag == DT_HASH)
        old_table_ = ToPointer<const uint32_t>(address);
      if (entry.d_tag == kGnuHashTag)
        table_ = ToPointer<const uint32_t>(address);
    }
  }

  uintptr_t Find(const char* name) const {
    if (symbols_ == nullptr || names_ == nullptr) return 0;
    return table_ != nullptr       ? FindByGnuHash(name)
           : old_table_ != nullptr ? FindByOldHash(name)
                                   : 0;
  }

 private:
  static constexpr int kGnuHashTag = 0x6ffffef5;

  uintptr_t AddressIfNamed(uint32_t index, const char* name) const {
    const ElfExport& symbol = symbols_[index];
    return symbol.st_shndx != SHN_UNDEF &&
                   std::strcmp(names_ + symbol.st_name, name) == 0
               ? bias_ + static_cast<uintptr_t>(symbol.st_value)
               : 0;
  }

  // After four numbers come a Bloom filter, the buckets, and each symbol's
  // hash. The lowest bit of that marks the last in its bucket.
  uintptr_t FindByGnuHash(const char* name) const {
    uint32_t hash = 5381;
    for (const char letter : std::string_view(name))
      hash = hash * 33 + static_cast<uint8_t>(letter);
    const uint32_t bucket_count = table_[0];
    const uint32_t first_symbol = table_[1];
    const uint32_t* buckets =
        table_ + 4 + table_[2] * (kWordSize / sizeof(uint32_t));
    uint32_t index = bucket_count != 0 ? buckets[hash % bucket_count] : 0;
    for (bool is_last = index == 0; !is_last; ++index) {
      const uint32_t stored = buckets[bucket_count + index - first_symbol];
      if (const uintptr_t address =
              (stored | 1) == (hash | 1) ? AddressIfNamed(index, name) : 0)
        return address;
      is_last = (stored & 1) != 0;
    }
    return 0;
  }

  // After two numbers come the buckets, and each symbol's successor.
  uintptr_t FindByOldHash(const char* name) const {
    uint32_t hash = 0;
    for (const char letter : std::string_view(name)) {
      hash = (hash << 4) + static_cast<uint8_t>(letter);
      hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    const uint32_t bucket_count = old_table_[0];
    const uint32_t* buckets = old_table_ + 2;
    for (uint32_t index = bucket_count != 0 ? buckets[hash % bucket_count] : 0;
         index != 0; index = buckets[bucket_count + index]) {
      if (const uintptr_t address = AddressIfNamed(index, name)) return address;
    }
    return 0;
  }

  const uintptr_t bias_;
  const ElfExport* symbols_ = nullptr;
  const char* names_ = nullptr;
  const uint32_t* table_ = nullptr;
  const uint32_t* old_table_ = nullptr;
};

}  // namespace

std::vector<Export> FindExports(std::span<const char* const> names,
                                uintptr_t within) {
  std::vector<Export> found;
  ForEachLoadedImage([&](const ElfImage& image, const char* /*name*/) {
    if (image.module.code.empty() ||
        (within != 0 && !image.module.code.Contains(within)))
      return;
    const Exports exports(image);
    for (size_t i = 0; i < names.size(); ++i) {
      if (const uintptr_t address =
              names[i] != nullptr ? exports.Find(names[i]) : 0)
        found.push_back({i, address, image.module.code.begin});
    }
  });
  return found;
}

}  // namespace tickwalk::internal
