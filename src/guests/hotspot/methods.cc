#include "guests/hotspot/methods.h"

#include <algorithm>
#include <string_view>
#include <utility>

#include "guests/hotspot/compressed_stream.h"

namespace tickwalk::internal {

std::optional<JavaMethod> JavaMethod::At(const HotSpotLayout& layout,
                                         GuestReader reader,
                                         uintptr_t address) noexcept {
  const auto follow = [&reader](uintptr_t object, uintptr_t field) {
    return object != 0 && object % kWordSize == 0 ? reader.Read(object + field)
                                                  : 0;
  };
  JavaMethod method(layout, reader);
  const uintptr_t data = method.const_method_ =
      follow(address, layout.method.const_method);
  method.pool_ = follow(data, layout.const_method.pool);
  method.class_name_ =
      follow(follow(method.pool_, layout.pool.holder), layout.klass.name);
  if (method.class_name_ == 0) return std::nullopt;
  method.name_ = method.SymbolInPool(data + layout.const_method.name);
  if (method.name_ == 0) return std::nullopt;
  const uintptr_t begin = data + layout.const_method.size;
  method.bytecode_ = {begin, begin + reader.Read<uint16_t>(
                                         data + layout.const_method.code_size)};
  return method;
}

uintptr_t JavaMethod::SymbolInPool(uintptr_t index_address) const {
  const auto index = reader_.Read<uint16_t>(index_address);
  return index != 0 &&
                 index < reader_.Read<uint32_t>(pool_ + layout_.pool.length)
             ? reader_.Read(pool_ + layout_.pool.size + index * kWordSize)
             : 0;
}

// The table follows the bytecode. Its entries are changes of index and line,
// mostly packed into one byte, and need not be in order.
uint32_t JavaMethod::LineAt(uint32_t bytecode_index) const {
  constexpr uint8_t kHasLines = 1;
  constexpr uint8_t kUnpacked = 0xff;
  constexpr uintptr_t kMaxTable = 64 << 10;
  if ((reader_.Read<uint8_t>(const_method_ + layout_.const_method.flags) &
       kHasLines) == 0)
    return 0;
  CompressedStream table(layout_, reader_,
                         {bytecode_.end, bytecode_.end + kMaxTable});
  uint32_t index = 0;
  uint32_t line = 0;
  uint32_t best_index = 0;
  uint32_t best_line = 0;
  while (const uint8_t byte = table.ReadByte()) {
    index += byte == kUnpacked ? table.ReadChange() : byte >> 3U;
    line += byte == kUnpacked ? table.ReadChange() : byte & 7U;
    if (index == bytecode_index) return line;
    if (index < bytecode_index && index >= best_index) {
      best_index = index;
      best_line = line;
    }
  }
  return best_line;
}

// A symbol is in UTF-8, but for characters beyond 16 bits. Each half of such a
// surrogate pair is encoded on its own.
void JavaMethod::WriteSymbol(uintptr_t symbol, GuestFrameWriter& out) const {
  const std::span<char> room =
      out.scratch().last(GuestFrameWriter::kMaxText / 2);
  const size_t size = std::min<size_t>(
      reader_.Read<uint16_t>(symbol + layout_.symbol.length), room.size());
  if (!reader_.Copy(symbol + layout_.symbol.body, room.data(), size)) return;
  std::replace(room.data(), room.data() + size, '/', '.');
  std::string_view text(room.data(), size);
  // The name of a lambda's class ends in an address, which differs in each run.
  text = text.substr(0, text.find("+0x"));
  // In 17 it also has a number, which counts the lambdas that have been made.
  constexpr std::string_view kLambda = "$$Lambda";
  if (const size_t at = text.find(kLambda); at != std::string_view::npos)
    text = text.substr(0, at + kLambda.size());
  constexpr size_t kPairSize = 6;
  for (size_t at = 0; at + kPairSize <= text.size();) {
    const auto byte = [&](size_t i) {
      return char32_t{static_cast<uint8_t>(text[at + i])};
    };
    if (byte(0) != 0xed || byte(1) < 0xa0) {
      ++at;
      continue;
    }
    out.AddUtf8(text.substr(0, at));
    out.AddCharacter(0x10000 + ((byte(1) & 15) << 16 | (byte(2) & 63) << 10 |
                                (byte(4) & 15) << 6 | (byte(5) & 63)));
    text.remove_prefix(std::exchange(at, 0) + kPairSize);
  }
  out.AddUtf8(text);
}

void JavaMethod::WriteFrame(uint32_t bytecode_index, uintptr_t* last_file,
                            GuestFrameWriter& out) const noexcept {
  out.StartFrame(LineAt(bytecode_index));
  WriteSymbol(class_name_, out);
  out.AddUtf8(".");
  WriteSymbol(name_, out);
  out.EndText();
  const uintptr_t file = SymbolInPool(pool_ + layout_.pool.file);
  if (file == 0) {
    out.AddUtf8("<generated>");
  } else if (file != *last_file) {
    WriteSymbol(file, out);
  }
  out.EndText();
  *last_file = file;
}

}  // namespace tickwalk::internal
