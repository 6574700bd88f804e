#include "symbols/symbol_reader.h"

#include <filesystem>
#include <mutex>
#include <utility>

#include "arch/x64/pdata.h"
#include "platform/windows/pe_image.h"
#include "platform/windows/win32.h"
// After windows.h.
#include <dbghelp.h>

namespace tickwalk::internal {
namespace {

std::mutex dbghelp_mutex;  // DbgHelp is single-threaded.

struct LibraryCloser {
  void operator()(HMODULE library) const { FreeLibrary(library); }
};
using MappedImage =
    std::unique_ptr<std::remove_pointer_t<HMODULE>, LibraryCloser>;

struct Symbol {
  static constexpr ULONG kMaxName = 2000;
  Symbol() {
    info.SizeOfStruct = sizeof info;
    info.MaxNameLen = kMaxName;
  }
  SYMBOL_INFOW info = {};
  WCHAR rest_of_name[kMaxName] = {};
};

// Looked up, since MinGW's headers and older copies of DbgHelp lack them.
struct InlineFunctions {
  template <typename Function>
  static Function* Find(const char* name) {
    return FindSystemFunction<Function>(L"dbghelp.dll", name);
  }

  DWORD(WINAPI* count)
  (HANDLE,
   DWORD64) = Find<DWORD WINAPI(HANDLE, DWORD64)>("SymAddrIncludeInlineTrace");
  using Query = BOOL WINAPI(HANDLE, DWORD64, DWORD, DWORD64, DWORD64, DWORD*,
                            DWORD*);
  Query* first_context = Find<Query>("SymQueryInlineTrace");
  using FindSymbol = BOOL WINAPI(HANDLE, DWORD64, ULONG, DWORD64*,
                                 SYMBOL_INFOW*);
  FindSymbol* symbol = Find<FindSymbol>("SymFromInlineContextW");
  using FindLine = BOOL WINAPI(HANDLE, DWORD64, ULONG, DWORD64, DWORD*,
                               IMAGEHLP_LINEW64*);
  FindLine* line = Find<FindLine>("SymGetLineFromInlineContextW");
};

// Each reader is a DbgHelp session of its own, apart from any that the host
// has.
class DbgHelpReader final : public SymbolReader {
 public:
  DbgHelpReader(MappedImage mapped, const PeImage& image,
                const std::filesystem::path& path)
      : mapped_(std::move(mapped)),
        image_(image),
        options_before_(SymGetOptions()) {
    SymSetOptions(SYMOPT_UNDNAME | SYMOPT_LOAD_LINES | SYMOPT_EXACT_SYMBOLS |
                  SYMOPT_FAIL_CRITICAL_ERRORS | SYMOPT_NO_PROMPTS |
                  SYMOPT_IGNORE_NT_SYMPATH);
    // A search path of its own keeps symbol servers out.
    SymInitializeW(session(), path.parent_path().c_str(), FALSE);
    SymLoadModuleExW(session(), nullptr, path.c_str(), nullptr,
                     image.module.base, image.build_id[1], nullptr, 0);
  }
  ~DbgHelpReader() override {
    SymCleanup(session());
    SymSetOptions(options_before_);
  }

  std::vector<SourceFrame> Describe(uint64_t offset) override {
    const DWORD64 address = image_.module.code.begin + offset;
    std::vector<SourceFrame> frames;
    DWORD context = 0;
    DWORD index = 0;
    DWORD inlined =
        inline_.count != nullptr ? inline_.count(session(), address) : 0;
    if (inlined != 0 && inline_.first_context(session(), address, 0, address,
                                              address, &context, &index) == 0)
      inlined = 0;
    for (DWORD i = 0; i < inlined; ++i) {
      SourceFrame frame = DescribeFrame(offset, context + i);
      if (!frame.function.empty()) frames.push_back(std::move(frame));
    }
    frames.push_back(DescribeFrame(offset, std::nullopt));
    return frames;
  }

  uint64_t FunctionStart(uint64_t offset) override {
    const Module& module = image_.module;
    const auto from_base =
        static_cast<uintptr_t>(module.code.begin + offset - module.base);
    MemoryView pdata(module.own_table,
                     ToPointer<const void>(module.own_table.begin));
    std::optional<x64::RuntimeFunction> function =
        x64::FindRuntimeFunction(pdata, module.own_table, from_base);
    if (!function) return from_base;
    // MSVC splits a function into parts, each chained to the one before.
    constexpr int kMaxChain = 32;
    const AddressRange tables =
        module.ReadableAround(module.base + function->unwind_info);
    MemoryView memory(tables, ToPointer<const void>(tables.begin));
    for (int i = 0; i < kMaxChain; ++i) {
      const uintptr_t info = module.base + function->unwind_info;
      const uint32_t head = memory.Read<uint32_t>(info).value_or(0);
      const auto earlier = memory.Read<x64::RuntimeFunction>(
          info + 4 + 2 * AlignUp((head >> 16) & 0xff, 2));
      if (((head >> 3) & x64::kChained) == 0 || !earlier) break;
      function = earlier;
    }
    return function->begin;
  }

 private:
  HANDLE session() { return this; }

  // Of an inlined function, or without a context of the one that holds them.
  SourceFrame DescribeFrame(uint64_t offset, std::optional<DWORD> context) {
    const DWORD64 address = image_.module.code.begin + offset;
    SourceFrame frame;
    Symbol symbol;
    DWORD64 distance = 0;
    const BOOL has_symbol =
        context ? inline_.symbol(session(), address, *context, &distance,
                                 &symbol.info)
                : SymFromAddrW(session(), address, &distance, &symbol.info);
    // DbgHelp gives the nearest export, however far away that is.
    if (has_symbol != 0 &&
        (context ||
         ((symbol.info.Flags & SYMFLAG_EXPORT) == 0 &&
          symbol.info.Tag == kFunctionTag && distance < symbol.info.Size) ||
         symbol.info.Address == image_.module.base + FunctionStart(offset))) {
      frame.function = ToUtf8(symbol.info.Name);
    }
    IMAGEHLP_LINEW64 line = {};
    line.SizeOfStruct = sizeof line;
    DWORD line_distance = 0;
    const BOOL has_line =
        context
            ? inline_.line(session(), address, *context, 0, &line_distance,
                           &line)
            : SymGetLineFromAddrW64(session(), address, &line_distance, &line);
    if (!frame.function.empty() && has_line != 0) {
      frame.file = ToUtf8(line.FileName);
      frame.line = line.LineNumber;
    }
    return frame;
  }

  static constexpr ULONG kFunctionTag = 5;  // Of SymTagEnum.

  const std::lock_guard<std::mutex> lock_{dbghelp_mutex};
  const InlineFunctions inline_;
  MappedImage mapped_;
  PeImage image_;
  DWORD options_before_;
};

}  // namespace

std::unique_ptr<SymbolReader> SymbolReader::Open(
    const ProfileData::Mapping& mapping, const SymbolSource& /*source*/) {
  const std::filesystem::path path = ToUtf16(mapping.path);
  // Laid out as if loaded, with none of its code run. The handle's low bits are
  // flags.
  MappedImage mapped(
      LoadLibraryExW(path.c_str(), nullptr, LOAD_LIBRARY_AS_IMAGE_RESOURCE));
  PeImage image;
  if (!mapped ||
      !ReadPeImage(AlignDown(ToAddress(mapped.get()), kMinPageSize), &image) ||
      mapping.build_id !=
          std::string_view(reinterpret_cast<const char*>(image.build_id),
                           sizeof image.build_id)) {
    return nullptr;
  }
  return std::make_unique<DbgHelpReader>(std::move(mapped), image, path);
}

}  // namespace tickwalk::internal
