#include "symbols/rust_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <utility>

#include "symbols/demangle.h"

namespace tickwalk::internal {
namespace {

struct MalformedSymbol {};

void Require(bool holds) {
  if (!holds) throw MalformedSymbol();
}

template <typename Number>
Number TakeNumber(std::string_view& text, int base) {
  Number number = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), number, base);
  Require(error == std::errc());
  text.remove_prefix(static_cast<size_t>(end - text.data()));
  return number;
}

bool TakePrefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

std::string_view TakeBytes(std::string_view& text, size_t count) {
  Require(count <= text.size());
  return std::exchange(text, text.substr(count)).substr(0, count);
}

std::string ToUtf8(const std::u32string& letters) {
  Require(std::ranges::all_of(letters, [](char32_t letter) {
    return letter < 0xd800 || (letter >= 0xe000 && letter <= 0x10ffff);
  }));
  const std::u8string bytes = std::filesystem::path(letters).u8string();
  return {bytes.begin(), bytes.end()};
}

std::string Unescape(std::string_view name) {
  constexpr std::pair<std::string_view, std::string_view> kEscapes[] = {
      {"..", "::"}, {"$LT$", "<"}, {"$GT$", ">"}, {"$LP$", "("}, {"$RP$", ")"},
      {"$C$", ","}, {"$RF$", "&"}, {"$BP$", "*"}, {"$SP$", "@"}};
  std::string text;
  if (name.starts_with("_$")) name.remove_prefix(1);
  while (!name.empty()) {
    const auto* escape = std::ranges::find_if(kEscapes, [&](const auto& entry) {
      return TakePrefix(name, entry.first);
    });
    if (escape != std::end(kEscapes)) {
      text += escape->second;
    } else if (TakePrefix(name, "$u")) {
      text += ToUtf8({TakeNumber<uint32_t>(name, 16)});
      Require(TakePrefix(name, "$"));
    } else {
      text += TakeBytes(name, 1);
    }
  }
  return text;
}

// The older encoding is a C++ nested name whose last part is a hash.
std::string ReadLegacyPath(std::string_view rest) {
  constexpr size_t kHashSize = 17;
  for (std::string text;;) {
    const std::string_view name = TakeBytes(rest, TakeNumber<size_t>(rest, 10));
    if (rest.starts_with('E')) {
      Require(name.size() == kHashSize && name[0] == 'h' &&
              (rest.size() == 1 || rest[1] == '.' || rest[1] == '@'));
      return text;
    }
    text += (text.empty() ? "" : "::") + Unescape(name);
  }
}

// RFC 3492, with `_` in place of `-`.
std::string DecodePunycode(std::string_view code) {
  constexpr uint64_t kBase = 36;
  const std::string_view plain = code.substr(0, code.rfind('_') + 1);
  std::u32string letters(plain.begin(), plain.end() - (plain.empty() ? 0 : 1));
  code.remove_prefix(plain.size());
  for (uint64_t letter = 128, place = 0, bias = 72, damping = 700;
       !code.empty(); ++place, damping = 2) {
    uint64_t delta = 0;
    for (uint64_t weight = 1, step = kBase;; step += kBase) {
      const size_t digit =
          std::string_view("abcdefghijklmnopqrstuvwxyz0123456789")
              .find(TakeBytes(code, 1));
      Require(digit < kBase && weight <= UINT32_MAX);
      delta += digit * weight;
      const uint64_t threshold = std::clamp(step, bias + 1, bias + 26) - bias;
      if (digit < threshold) break;
      weight *= kBase - threshold;
    }
    const size_t count = letters.size() + 1;
    letter += (place + delta) / count;
    place = (place + delta) % count;
    letters.insert(static_cast<size_t>(place), 1,
                   static_cast<char32_t>(letter));
    delta /= damping;
    delta += delta / count;
    for (bias = 0; delta > 455; bias += kBase) delta /= kBase - 1;
    bias += kBase * delta / (delta + 38);
  }
  return ToUtf8(letters);
}

// The v0 encoding, as the rustc book's "v0 Symbol Format" gives its grammar.
// Each method reads one rule, and returns its text.
class V0Reader {
 public:
  explicit V0Reader(std::string_view symbol) : whole_(symbol), rest_(symbol) {}

  std::string Path(bool is_value) {
    const Level level(*this);
    switch (const char tag = Next()) {
      case 'C':
        Tagged("s");
        return Identifier();
      case 'N':
        return NestedPath(is_value);
      case 'M':
      case 'X':
        Tagged("s");
        Path(false);  // Where the impl stands, which is not shown.
        [[fallthrough]];
      case 'Y': {
        const std::string type = Type();
        return '<' + type + (tag == 'M' ? "" : " as " + Path(false)) + '>';
      }
      case 'I': {
        const std::string path = Path(is_value);
        return path + (is_value ? "::<" : "<") + List(&V0Reader::Argument) +
               '>';
      }
      default:
        Require(tag == 'B');
        return Earlier([&] { return Path(is_value); });
    }
  }

 private:
  // Bounds the stack, and the work that back references can multiply.
  struct Level {
    explicit Level(V0Reader& reader) : depth(++reader.depth_) {
      Require(depth < 200);
      reader.Spend(4);
    }
    ~Level() { --depth; }
    int& depth;
  };
  void Spend(size_t bytes) { Require((spent_ += bytes) <= kMaxDemangledSize); }

  char Next() { return TakeBytes(rest_, 1)[0]; }
  bool Take(std::string_view tag) { return TakePrefix(rest_, tag); }
  uint64_t Base62() {
    if (Take("_")) return 0;
    uint64_t number = 0;
    while (!Take("_")) {
      const size_t digit =
          std::string_view(
              "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
              .find(Next());
      Require(digit < 62);
      number = number * 62 + digit;
    }
    return number + 1;
  }
  uint64_t Tagged(std::string_view tag) { return Take(tag) ? Base62() + 1 : 0; }

  std::string Identifier() {
    const bool is_punycode = Take("u");
    const size_t size = Take("0") ? 0 : TakeNumber<size_t>(rest_, 10);
    Take("_");
    const std::string_view name = TakeBytes(rest_, size);
    Spend(size);
    return is_punycode ? DecodePunycode(name) : std::string(name);
  }

  template <typename Rule>
  std::string Earlier(Rule read) {
    const uint64_t offset = Base62();
    Require(offset < whole_.size() - rest_.size());
    const std::string_view after =
        std::exchange(rest_, whole_.substr(static_cast<size_t>(offset)));
    std::string text = read();
    rest_ = after;
    return text;
  }

  std::string List(std::string (V0Reader::*read)(),
                   const char* separator = ", ") {
    std::string text;
    while (!Take("E"))
      text += (text.empty() ? "" : separator) + (this->*read)();
    return text;
  }

  std::string NestedPath(bool is_value) {
    const char space = Next();
    const std::string parent = Path(is_value);
    const uint64_t number = Tagged("s");
    const std::string name = Identifier();
    if (space >= 'a') return name.empty() ? parent : parent + "::" + name;
    const std::string kind = space == 'C'   ? "closure"
                             : space == 'S' ? "shim"
                                            : std::string(1, space);
    return fmt::format("{}::{{{}{}#{}}}", parent, kind,
                       name.empty() ? "" : ':' + name, number);
  }

  std::string Lifetime(uint64_t index) const {
    Require(index <= bound_lifetimes_);
    const uint64_t depth = bound_lifetimes_ - index;
    return index == 0   ? "'_"
           : depth < 26 ? fmt::format("'{}", static_cast<char>('a' + depth))
                        : fmt::format("'_{}", depth);
  }

  // Reads a rule that may bind lifetimes first.
  template <typename Rule>
  std::string Bound(Rule read) {
    const uint64_t count = Tagged("G");
    std::string text;
    for (uint64_t i = 0; i < count; ++i, Spend(4)) {
      ++bound_lifetimes_;
      text += (i == 0 ? "for<" : ", ") + Lifetime(1);
    }
    text += (count != 0 ? "> " : "") + read();
    bound_lifetimes_ -= count;
    return text;
  }

  std::string Argument() {
    return Take("L") ? Lifetime(Base62()) : Take("K") ? Constant() : Type();
  }

  std::string Constant() {
    const Level level(*this);
    const char type = Next();
    if (type == 'p') return "_";
    if (type == 'B') return Earlier([&] { return Constant(); });
    Require(std::string_view("abchijlmnostxy").find(type) !=
            std::string_view::npos);
    const std::string sign = Take("n") ? "-" : "";
    std::string_view digits = TakeBytes(rest_, rest_.find('_'));
    Take("_");
    Spend(digits.size());
    if (digits.size() > 16) return fmt::format("{}0x{}", sign, digits);
    const auto value = TakeNumber<uint64_t>(digits, 16);
    if (type == 'c')
      return '\'' + ToUtf8({static_cast<char32_t>(value)}) + '\'';
    return type == 'b' ? fmt::to_string(value != 0)
                       : sign + std::to_string(value);
  }

  std::string FunctionType() {
    std::string text = Take("U") ? "unsafe " : "";
    if (Take("K"))
      text += "extern \"" + (Take("C") ? "C" : Identifier()) + "\" ";
    std::ranges::replace(text, '_', '-');
    text += "fn(" + List(&V0Reader::Type) + ')';
    return Take("u") ? text : text + " -> " + Type();
  }

  std::string DynamicTrait() {
    std::string text = Path(false);
    while (Take("p")) {  // An associated type joins the trait's arguments.
      const bool has_arguments = text.ends_with('>');
      if (has_arguments) text.pop_back();
      text += has_arguments ? ", " : "<";
      text += Identifier() + " = ";
      text += Type() + '>';
    }
    return text;
  }

  std::string Type() {
    constexpr std::string_view kByLetter[26] = {
        "i8",    "bool", "char", "f64", "str",  "f32",  "",    "u8", "isize",
        "usize", "",     "i32",  "u32", "i128", "u128", "_",   "",   "",
        "i16",   "u16",  "()",   "...", "",     "i64",  "u64", "!"};
    const Level level(*this);
    const std::string_view start = rest_;
    const char tag = Next();
    if (tag >= 'a' && tag <= 'z') return std::string(kByLetter[tag - 'a']);
    switch (tag) {
      case 'R':
      case 'Q': {
        const uint64_t index = Take("L") ? Base62() : 0;
        const std::string lifetime = index != 0 ? Lifetime(index) + ' ' : "";
        return '&' + lifetime + (tag == 'Q' ? "mut " : "") + Type();
      }
      case 'P':
      case 'O':
        return (tag == 'P' ? "*const " : "*mut ") + Type();
      case 'A':
      case 'S': {
        const std::string element = Type();
        return '[' + element + (tag == 'A' ? "; " + Constant() : "") + ']';
      }
      case 'T': {
        const std::string first = rest_.starts_with('E') ? "" : Type();
        const std::string others = List(&V0Reader::Type);
        return '(' + first +
               (first.empty()    ? ""
                : others.empty() ? ","
                                 : ", ") +
               others + ')';
      }
      case 'F':
        return Bound([&] { return FunctionType(); });
      case 'D': {
        const std::string traits =
            Bound([&] { return List(&V0Reader::DynamicTrait, " + "); });
        Require(Take("L"));
        const uint64_t index = Base62();
        return "dyn " + traits + (index != 0 ? " + " + Lifetime(index) : "");
      }
      case 'B':
        return Earlier([&] { return Type(); });
      default:
        rest_ = start;
        return Path(false);
    }
  }

  const std::string_view whole_;
  std::string_view rest_;
  int depth_ = 0;
  size_t spent_ = 0;
  uint64_t bound_lifetimes_ = 0;
};

}  // namespace

std::optional<std::string> DemangleRust(std::string_view symbol) try {
  if (TakePrefix(symbol, "_R")) return V0Reader(symbol).Path(/*is_value=*/true);
  if (symbol.find("17h") != std::string_view::npos && TakePrefix(symbol, "_ZN"))
    return ReadLegacyPath(symbol);
  return std::nullopt;
} catch (const MalformedSymbol&) {
  return std::nullopt;
}

}  // namespace tickwalk::internal
