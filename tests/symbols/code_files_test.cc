#include <gmock/gmock.h>

#include "base/byte_writer.h"
#include "runtime/jit_dump_format.h"
#include "symbols/code_file_reader.h"

namespace tickwalk::internal {
namespace {

using jit_dump::RecordKind;
using testing::HasSubstr;

TimePoint At(int64_t time) { return TimePoint(Nanos(time)); }

std::string NameAt(const AddressMap& map, uintptr_t address,
                   TimePoint time = TimePoint::max()) {
  const AddressMap::Entry* piece = map.FindCode(address, time);
  return piece != nullptr ? piece->code->name : "nothing";
}

void ReadByteByByte(CodeFileReader& reader, std::string_view bytes) {
  for (const char& byte : bytes) reader.Read({&byte, 1}, At(0));
  reader.Finish();
}

TEST(PerfMap, ReadsTheSameHoweverItWasSaved) {
  for (const char* text :
       {"a0 1f one two\nff00 100000 three\n",
        "\xef\xbb\xbf"
        "A0 1F one two\r\n\r\n  \r\n0xFF00\t0X100000  three ",
        "a0 1f one two\rff00 100000 three\r"}) {
    AddressMap map;
    const auto reader = MakePerfMapReader(map);
    ReadByteByByte(*reader, text);
    EXPECT_EQ(reader->fault(), "");
    EXPECT_EQ(NameAt(map, 0xbe), "one two");
    EXPECT_EQ(NameAt(map, 0xbf), "nothing");
    EXPECT_EQ(NameAt(map, 0x10feff), "three");
  }
}

TEST(PerfMap, NamesItsFirstFaultyLineAndReadsOn) {
  for (const std::string line :
       {"words", "10 20", "1g 2 name", "0 ffffffffff name",
        "ffffffffffffffff 2 name"}) {
    AddressMap map;
    const auto reader = MakePerfMapReader(map);
    ReadByteByByte(*reader, "\r\n" + line + "\r\n10 8 sound\r\n");
    EXPECT_THAT(reader->fault(), HasSubstr("at line 2")) << line;
    EXPECT_EQ(NameAt(map, 0x10), "sound");
  }
}

TEST(PerfMap, GivesAReusedAddressTheNameOfItsTime) {
  AddressMap map;
  const auto reader = MakePerfMapReader(map);
  reader->Read("1000 200000 old\n", At(10));
  reader->Read("1008 8 new\n", At(20));
  EXPECT_EQ(NameAt(map, 0x1008, At(15)), "old");
  EXPECT_EQ(NameAt(map, 0x1008, At(25)), "new");
}

TEST(JitDump, FollowsLoadsAndMovesInTime) {
  std::vector<uint8_t> bytes;
  ByteWriter out(bytes);
  out.Append(jit_dump::kMagic, 1U, jit_dump::kHeaderSize, 62U, 0U, 1U, 0UL,
             0UL);
  const auto load = [&](uint64_t time, const std::string& name) {
    out.Append(RecordKind::kLoad, 60U, time, 1U, 1U, 0x1000UL, 0x1000UL, 16UL,
               0UL);
    out.AppendTerminated(name);
  };
  load(10, "one");
  out.Append(RecordKind::kMove, 64U, 20UL, 1U, 1U, 0x2000UL, 0x1000UL, 0x2000UL,
             16UL, 0UL);
  load(30, "two");
  out.Append(RecordKind::kLoad, 20U, 40UL, 0U);
  AddressMap map;
  const auto reader = MakeJitDumpReader(map);
  ReadByteByByte(*reader, std::string(bytes.begin(), bytes.end()));
  EXPECT_EQ(NameAt(map, 0x1004, At(15)), "one");
  EXPECT_EQ(NameAt(map, 0x2004, At(15)), "nothing");
  EXPECT_EQ(NameAt(map, 0x2004, At(35)), "one");
  EXPECT_EQ(NameAt(map, 0x1004, At(35)), "two");
  EXPECT_EQ(reader->fault(),
            "at offset 224: a record is shorter than its content");
}

// A jitdump of one function of 128 bytes at 0x1000, with lines from 1 on.
CodeDescription ReadWithLines(
    uint32_t reserved, const std::string& name,
    const std::vector<std::pair<uint64_t, std::string>>& entries) {
  std::vector<uint8_t> bytes;
  ByteWriter out(bytes);
  out.Append(jit_dump::kMagic, 1U, jit_dump::kHeaderSize, 62U, reserved, 1U,
             0UL, 0UL);
  out.Append(RecordKind::kDebugInfo, 0U, 0UL, 0x1000UL, entries.size());
  uint32_t line = 0;
  for (const auto& [offset, file] : entries) {
    out.Append(0x1000 + offset, ++line, 0U);
    out.AppendBytes(file.c_str(), file.size() + 1);
  }
  out.Patch(jit_dump::kHeaderSize + 4,
            static_cast<uint32_t>(out.size() - jit_dump::kHeaderSize));
  out.Append(RecordKind::kLoad, static_cast<uint32_t>(57 + name.size()), 0UL,
             1U, 1U, 0x1000UL, 0x1000UL, 128UL, 0UL);
  out.AppendTerminated(name);
  AddressMap map;
  const auto reader = MakeJitDumpReader(map);
  reader->Read(std::string(bytes.begin(), bytes.end()), At(0));
  return *map.FindCode(0x1000, At(0))->code;
}

auto HasLinesAt(uint32_t first, uint32_t second) {
  return testing::ElementsAre(testing::Field(&SourcePosition::offset, first),
                              testing::Field(&SourcePosition::offset, second));
}

TEST(JitDump, TakesAwayTheHeaderSizeThatV8AndLlvmAddToLines) {
  EXPECT_THAT(ReadWithLines(0, "llvm", {{64, "a.c"}, {80, "a.c"}}).positions,
              HasLinesAt(0, 16));
  EXPECT_THAT(ReadWithLines(0, "own", {{64, "a.c"}, {80, "a.c"}, {128, "a.c"}})
                  .positions,
              HasLinesAt(64, 80));
  const std::string freed("\x90\0\1\0\x7f", 5);
  const CodeDescription node =
      ReadWithLines(0xdeadbeef, "JS:*get x /a.js:3:9",
                    {{70, freed}, {80, "/other.js"}, {90, freed}});
  EXPECT_THAT(node.positions, HasLinesAt(6, 26));
  EXPECT_EQ(node.file, "/a.js");
}

TEST(JitDump, RefusesAnotherKindOfFile) {
  AddressMap map;
  const auto reader = MakeJitDumpReader(map);
  reader->Read(std::string(100, 'x'), At(0));
  EXPECT_EQ(reader->fault(), "at offset 0: it is not a jitdump");
}

}  // namespace
}  // namespace tickwalk::internal
