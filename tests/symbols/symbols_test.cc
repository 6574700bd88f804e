#include <dlfcn.h>
#include <gmock/gmock.h>
#include <sys/auxv.h>

#include <sstream>

#include "model/profile_data.h"
#include "support/helpers.h"
#include "support/profiles.h"
#include "symbols/demangle.h"
#include "symbols/elf/elf_file.h"
#include "symbols/symbol_reader.h"

namespace tickwalk::test {
namespace {

namespace fs = std::filesystem;
using internal::ProfileData;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

TickSample named_tick;

[[gnu::noinline]] void TakeTick() {
  InSignalHandler(
      [](const RegisterState& registers) { named_tick.Init(registers); });
  KeepFrame();
}

Profile ProfileOfTick() {
  ProfileBuilder builder;
  EXPECT_TRUE(builder.Add(named_tick).ok());
  return builder.Build();
}

Profile ProfileOfAddresses(const std::vector<void*>& addresses) {
  ProfileBuilder builder;
  for (void* address : addresses) {
    named_tick = {};
    named_tick.pc = named_tick.frames[named_tick.frames_count++] = address;
    named_tick.end = WalkEnd::kComplete;
    EXPECT_TRUE(builder.Add(named_tick).ok());
  }
  return builder.Build();
}

class Plugin {
 public:
  explicit Plugin(const fs::path& path)
      : library_(dlopen(path.c_str(), RTLD_NOW)) {
    if (library_ == nullptr) throw std::runtime_error(dlerror());
    RefreshModules();
  }
  ~Plugin() { dlclose(library_); }
  void Tick() const {
    reinterpret_cast<int (*)(void (*)())>(dlsym(library_, "CallBack"))(
        TakeTick);
  }

 private:
  void* library_;
};

std::string FoldedThrough(const fs::path& path) {
  const Plugin plugin(path);
  plugin.Tick();
  return Serialized(ProfileOfTick());
}

constexpr int kInlinedLine = __LINE__ + 2;
[[gnu::always_inline]] inline void InlinedHelper() {
  TakeTick();
  KeepFrame();
}

constexpr int kOuterLine = __LINE__ + 2;
[[gnu::noinline]] void OuterFunction() {
  InlinedHelper();
  KeepFrame();
}

TEST(Symbols, GiveDemangledNamesLinesAndInlinedFrames) {
  OuterFunction();
  const Profile profile = ProfileOfTick();
  EXPECT_THAT(
      Serialized(profile),
      ContainsRegex(
          R"(;main;.*;tickwalk::test::\(anonymous namespace\)::OuterFunction\(\);[^;]*InlinedHelper)"));
  const ProfileData& data = ProfileData::Of(profile);
  const auto location = std::find_if(
      data.locations.begin(), data.locations.end(), [&](const auto& candidate) {
        return data.functions[candidate.lines[0].function].name.find(
                   "InlinedHelper") != std::string::npos;
      });
  ASSERT_NE(location, data.locations.end());
  ASSERT_EQ(location->lines.size(), 2U);
  EXPECT_EQ(location->lines[0].number, kInlinedLine);
  EXPECT_EQ(location->lines[1].number, kOuterLine);
  EXPECT_THAT(data.functions[location->lines[0].function].file,
              EndsWith("tests/symbols/symbols_test.cc"));
}

TEST(Symbols, AgreeWithAddr2lineOnEveryLineOfAFunction) {
  auto* code = reinterpret_cast<char*>(&FoldedThrough);
  Dl_info module = {};
  dladdr(code, &module);
  std::vector<void*> addresses;
  std::ostringstream command;
  command << "llvm-addr2line -i -e " << fs::read_symlink("/proc/self/exe")
          << std::hex;
  for (int i = 0; i < 150; ++i) {
    addresses.push_back(code + i);
    command << ' ' << code + i - static_cast<char*>(module.dli_fbase);
  }
  const Profile profile = ProfileOfAddresses(addresses);
  const ProfileData& data = ProfileData::Of(profile);
  std::string ours;
  for (const ProfileData::Location& location : data.locations) {
    for (const ProfileData::Line& line : location.lines) {
      ours += fs::path(data.functions[line.function].file).filename().string() +
              ":" + std::to_string(line.number) + "\n";
    }
  }
  EXPECT_EQ(ours, OutputOf(command.str() + " | sed 's|.*/||; s| (disc.*||'"));
}

TEST(Symbols, NameTheVdsoAndPreferAFunctionsPublicName) {
  void* vdso = dlopen("linux-vdso.so.1", RTLD_NOW | RTLD_NOLOAD);
  void* libc = dlopen("libc.so.6", RTLD_NOW | RTLD_NOLOAD);
  ASSERT_NE(vdso, nullptr);
  const std::string folded = Serialized(ProfileOfAddresses(
      {dlsym(vdso, "__vdso_getcpu"), dlsym(libc, "free"), &named_tick}));
  EXPECT_THAT(folded, HasSubstr("getcpu 1\n"));
  EXPECT_THAT(folded, ContainsRegex("(\n|^)free 1\n"));
  EXPECT_THAT(folded, HasSubstr("[unknown] 1\n"));
}

TEST(Symbols, AStrippedFunctionIsNamedByItsModuleAndStart) {
  const TempFolder folder;
  OutputOf("strip -o " + (folder / "libbare.so").string() +
           " " FIXTURES "/libplugin_small.so");
  const std::string start =
      OutputOf("nm " FIXTURES
               "/libplugin_small.so | awk '/InnerSmall/ {sub(/^0+/, \"\", $1); "
               "printf \"%s\", $1; exit}'");
  EXPECT_THAT(FoldedThrough(folder / "libbare.so"),
              HasSubstr(";CallBack;libbare.so+0x" + start + ";"));
}

TEST(Symbols, ComeFromASeparateDebugFileOnlyIfItIsTheRightOne) {
  for (const std::string suffix : {".so", "_anonymous.so"}) {
    const TempFolder folder;
    const std::string in_folder =
        "cd " + folder.path().string() + " && objcopy ";
    const std::string small = " " FIXTURES "/libplugin_small" + suffix;
    OutputOf(in_folder + "--only-keep-debug" + small + " lib.debug");
    OutputOf(in_folder + "--strip-all --add-gnu-debuglink=lib.debug" + small +
             " lib.so");
    EXPECT_THAT(FoldedThrough(folder / "lib.so"),
                HasSubstr(";CallBack;plugin::InnerSmall("));
    OutputOf(in_folder + "--only-keep-debug " FIXTURES "/libplugin_large" +
             suffix + " lib.debug");
    EXPECT_THAT(FoldedThrough(folder / "lib.so"),
                HasSubstr(";CallBack;lib.so+0x"));
  }
}

TEST(Symbols, NeverComeFromAFileThatReplacedTheLoadedOne) {
  const TempFolder folder;
  fs::copy_file(FIXTURES "/libplugin_small.so", folder / "lib.so");
  const Plugin plugin(folder / "lib.so");
  plugin.Tick();
  fs::remove(folder / "lib.so");
  fs::copy_file(FIXTURES "/libplugin_large.so", folder / "lib.so");
  EXPECT_THAT(
      Serialized(ProfileOfTick()),
      testing::AllOf(HasSubstr(";lib.so+0x"), Not(HasSubstr("InnerLarge"))));
}

TEST(Symbols, AreThoseOfTheLibraryThatWasThereAtTheTick) {
  ProfileBuilder builder;
  const auto earlier = std::make_unique<TickSample>();
  {
    const Plugin small(FIXTURES "/libplugin_small.so");
    small.Tick();
    *earlier = named_tick;
    ASSERT_OK(builder.Add(named_tick));
  }
  const Plugin large(FIXTURES "/libplugin_large.so");
  large.Tick();
  ASSERT_OK(builder.Add(named_tick));
  ASSERT_OK(builder.Add(*earlier));
  const Profile profile = builder.Build();
  EXPECT_EQ(CountOf(profile, "InnerSmall"), 2);
  EXPECT_EQ(CountOf(profile, "InnerLarge"), 1);

  named_tick =
      *earlier;  // A builder that never saw the first library must not guess.
  EXPECT_THAT(Serialized(ProfileOfTick()), HasSubstr(";[unknown];[unknown];"));
}

TEST(Symbols, SurviveADebugFileThatIsOverwrittenInPlace) {
  const TempFolder folder;
  const std::string path = folder / "plugin.so";
  for (const uintmax_t new_size : {0U, 5000U, 1U << 24}) {
    fs::copy_file("/proc/self/exe", path, fs::copy_options::overwrite_existing);
    const std::unique_ptr<internal::ElfFile> file =
        internal::ElfFile::Open(path);
    const internal::ElfFile::Segment code = file->CodeSpan();
    const ProfileData::Mapping mapping = {path, std::string(file->BuildId()), 0,
                                          code.size, code.offset};
    const internal::SymbolSource source;
    const auto reader = internal::SymbolReader::Open(mapping, source);
    ASSERT_NE(reader, nullptr);
    fs::resize_file(path, 0);
    fs::resize_file(path, new_size);
    size_t named = 0;
    for (uint64_t offset = 0; offset < code.size; offset += code.size / 200)
      named += reader->Describe(offset).back().function.empty() ? 0 : 1;
    EXPECT_GT(named, 100U) << "the symbol table had been read";
    EXPECT_TRUE(reader->HasStaleFile());
  }
}

TEST(Demangle, ReadsLongSymbolsAndGivesUpOnHostileOnes) {
  const auto repeat = [](const std::string& text, size_t count) {
    std::string all;
    while (count-- > 0) all += text;
    return all;
  };
  EXPECT_EQ(internal::Demangle("_ZN" + repeat("5outer", 300) + "1fEi"),
            repeat("outer::", 300) + "f(int)");
  const std::string name(60'000, 'x');
  EXPECT_EQ(internal::Demangle("_Z60000" + name + "v"), name + "()");
  EXPECT_EQ(internal::Demangle("_Z1f" + repeat("P", 65'000) + "i"),
            "f(int" + repeat("*", 65'000) + ")");
  // Each parameter is a pair of the one before it.
  std::string doubling = "_Z1100" + std::string(1100, 'f') + "1pIiiE";
  for (const char last : std::string("0123456789ABCDEFGHIJKLMNOPQRSTUV"))
    doubling += std::string("S_IS") + last + "_S" + last + "_E";
  for (const std::string& symbol :
       {doubling, "_Z1f" + repeat("1aI", 21'000), "_Z1fI" + repeat("J", 65'000),
        "_Z1f" + repeat("F", 65'000), "_Z" + repeat("Z", 65'000),
        "_Z1fIX" + repeat("ng", 32'000),
        "_Z70000" + std::string(70'000, 'x') + "v", "_RI" + repeat("I", 65'000),
        std::string("_RNvB_1a"), "_RIC1aFG" + repeat("z", 9) + "_EuE"})
    EXPECT_EQ(internal::Demangle(symbol), symbol);
}

TEST(Demangle, MergesCopiesAndLeavesCNamesAlone) {
  EXPECT_EQ(internal::Demangle("_ZN1a1bEi.isra.0.cold"), "a::b(int)");
  EXPECT_EQ(internal::Demangle("memcpy@@GLIBC_2.14"), "memcpy");
  EXPECT_EQ(
      internal::Demangle(
          "_ZN4core3ptr23drop_in_place$LT$u8$GT$17h9a0c1b2d3e4f5a6bE.llvm.12"),
      "core::ptr::drop_in_place<u8>");
  EXPECT_EQ(internal::Demangle("_RNvNtCs1234_7mycrate3foo3bar"),
            "mycrate::foo::bar");
  EXPECT_EQ(internal::Demangle("_RINvC1au9gre_6ka8iKj3_RShE"),
            "a::größe::<3, &[u8]>");
  EXPECT_EQ(internal::Demangle("i"), "i");
  EXPECT_EQ(internal::Demangle("_Zoops"), "_Zoops");
}

}  // namespace
}  // namespace tickwalk::test
