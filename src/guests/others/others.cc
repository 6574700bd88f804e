// Runtimes whose frames are not read. Each gets a warning that says what to do.
#include <string>

#include "guests/guest.h"

namespace tickwalk::internal {

namespace {

class Unread final : public Guest {
 public:
  Unread(const GuestRuntime& runtime, GuestSymbols& symbols,
         const std::string& version, const char* advice)
      : name_(runtime.name),
        code_(symbols.CodeAround(symbols.Find(runtime.symbol))) {
    NoteProblem("tickwalk does not read " + std::string(name_) + version,
                advice);
  }

  void ReadFrames(GuestMemory& /*memory*/, const NativeStack& stack,
                  GuestFrameWriter& out) noexcept override {
    // A walk often ends in generated code, before it has reached the runtime.
    if (stack.PassesThrough(code_) || !stack.is_whole)
      out.Explain(name_, problem());
  }

 private:
  const char* const name_;
  const AddressRange code_;
};

std::unique_ptr<Guest> OpenPerl(GuestSymbols& symbols, GuestMemory& memory) {
  const GuestReader reader(memory, GuestReader::Access::kAny);
  const auto number = [&](const char* name) {
    return std::to_string(reader.Read<uint8_t>(symbols.Find(name)));
  };
  return std::make_unique<Unread>(
      kPerl, symbols, ' ' + number("PL_revision") + '.' + number("PL_version"),
      "Try Devel::NYTProf");
}

std::unique_ptr<Guest> OpenLuaJit(GuestSymbols& symbols,
                                  GuestMemory& /*memory*/) {
  return std::make_unique<Unread>(
      kLuaJit, symbols,
      symbols.Find("luaJIT_profile_start") != 0 ? " 2.1" : " 2.0",
      "Try luajit -jp, or a build with LUAJIT_USE_PERFTOOLS, which writes a "
      "perf map");
}

std::unique_ptr<Guest> OpenErlang(GuestSymbols& symbols,
                                  GuestMemory& /*memory*/) {
  return std::make_unique<Unread>(
      kErlang, symbols, "",
      "With erl +JPperf true, it names its code in a perf map");
}

std::unique_ptr<Guest> OpenDotNet(GuestSymbols& symbols,
                                  GuestMemory& /*memory*/) {
  return std::make_unique<Unread>(
      kDotNet, symbols, "",
      "With DOTNET_PerfMapEnabled=1, it names its code in a perf map");
}

std::unique_ptr<Guest> OpenJulia(GuestSymbols& symbols,
                                 GuestMemory& /*memory*/) {
  return std::make_unique<Unread>(
      kJulia, symbols, "",
      "With ENABLE_JITPROFILING=1, it names its code in a jitdump");
}

}  // namespace

constinit const GuestRuntime kPerl = {
    .name = "Perl", .symbol = "Perl_runops_standard", .open = OpenPerl};
constinit const GuestRuntime kLuaJit = {
    .name = "LuaJIT", .symbol = "luaJIT_setmode", .open = OpenLuaJit};
constinit const GuestRuntime kErlang = {
    .name = "Erlang", .symbol = "enif_make_atom", .open = OpenErlang};
constinit const GuestRuntime kDotNet = {
    .name = ".NET", .symbol = "coreclr_initialize", .open = OpenDotNet};
constinit const GuestRuntime kJulia = {
    .name = "Julia", .symbol = "ijl_apply_generic", .open = OpenJulia};

}  // namespace tickwalk::internal
