#include <gmock/gmock.h>

#include "base/byte_writer.h"
#include "cli/record/code_file_reader.h"
#include "runtime/jit_dump_format.h"

namespace tickwalk::internal {
namespace {

using jit_dump::RecordKind;
using testing::HasSubstr;

TimePoint At(int64_t time) { return TimePoint(Nanos(time)); }

std::string NameAt(const CodeFileReader& reader, uintptr_t address,
                   TimePoint time = TimePoint::max()) {
  const CodeHistory::Piece* piece = reader.history().Find(address, time);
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
    const auto reader = MakePerfMapReader();
    ReadByteByByte(*reader, text);
    EXPECT_EQ(reader->fault(), "");
    EXPECT_EQ(NameAt(*reader, 0xbe), "one two");
    EXPECT_EQ(NameAt(*reader, 0xbf), "nothing");
    EXPECT_EQ(NameAt(*reader, 0x10feff), "three");
  }
}

TEST(PerfMap, NamesItsFirstFaultyLineAndReadsOn) {
  for (const std::string line :
       {"words", "10 20", "1g 2 name", "0 ffffffffff name",
        "ffffffffffffffff 2 name"}) {
    const auto reader = MakePerfMapReader();
    ReadByteByByte(*reader, "\r\n" + line + "\r\n10 8 sound\r\n");
    EXPECT_THAT(reader->fault(), HasSubstr("at line 2")) << line;
    EXPECT_EQ(NameAt(*reader, 0x10), "sound");
  }
}

TEST(PerfMap, GivesAReusedAddressTheNameOfItsTime) {
  const auto reader = MakePerfMapReader();
  reader->Read("1000 200000 old\n", At(10));
  reader->Read("1008 8 new\n", At(20));
  EXPECT_EQ(NameAt(*reader, 0x1008, At(15)), "old");
  EXPECT_EQ(NameAt(*reader, 0x1008, At(25)), "new");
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
  const auto reader = MakeJitDumpReader();
  ReadByteByByte(*reader, std::string(bytes.begin(), bytes.end()));
  EXPECT_EQ(NameAt(*reader, 0x1004, At(15)), "one");
  EXPECT_EQ(NameAt(*reader, 0x2004, At(15)), "nothing");
  EXPECT_EQ(NameAt(*reader, 0x2004, At(35)), "one");
  EXPECT_EQ(NameAt(*reader, 0x1004, At(35)), "two");
  EXPECT_EQ(reader->fault(),
            "at offset 224: a record is shorter than its content");
}

TEST(JitDump, RefusesAnotherKindOfFile) {
  const auto reader = MakeJitDumpReader();
  reader->Read(std::string(100, 'x'), At(0));
  EXPECT_EQ(reader->fault(), "at offset 0: it is not a jitdump");
}

}  // namespace
}  // namespace tickwalk::internal
