// LLVM's demangler is a header, so a host links nothing for it. It gets another
// namespace here, since the host may have another version of LLVM in it.
#include "symbols/long_names.h"

#include <algorithm>
#include <cmath>
#include <memory>
#include <unordered_map>
#include <vector>

#include "platform/posix/large_stack.h"
#include "symbols/demangle.h"

#define llvm tickwalk_llvm  // NOLINT(readability-identifier-naming)
#include <llvm/Demangle/ItaniumDemangle.h>
#undef llvm

// The header leaves this one to its user. It passes over `_1` or `__12_`, which
// tell local names apart.
const char* tickwalk_llvm::itanium_demangle::parse_discriminator(
    const char* first, const char* last) {
  const std::string_view text(first, static_cast<size_t>(last - first));
  const auto digits_end = [text](size_t from) {
    return text.find_first_not_of("0123456789", from);
  };
  if (text.starts_with("__") && digits_end(2) != text.npos &&
      text[digits_end(2)] == '_')
    return first + digits_end(2) + 1;
  return text.size() >= 2 && text[0] == '_' && digits_end(1) != 1 ? first + 2
                                                                  : first;
}

namespace tickwalk::internal {
namespace {

namespace itanium = tickwalk_llvm::itanium_demangle;

// Makes the parser's nodes. Each back reference can double the text, and
// printing cannot be stopped, so this also keeps a bound on the size of each
// node's text.
class MeasuringAllocator {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the parser calls these.
  void reset() {}
  void* allocateNodeArray(size_t count) {
    return Allocate(count * sizeof(void*));
  }
  template <typename Type, typename... Parts>
  Type* makeNode(Parts&&... parts) {
    constexpr double kPunctuation = 8;
    double size = (kPunctuation + ... + SizeOf(parts));
    auto* node =
        new (Allocate(sizeof(Type))) Type(std::forward<Parts>(parts)...);
    // These print their part once for each element of a pack.
    const auto kind = node->getKind();
    if (kind == itanium::Node::KParameterPackExpansion ||
        kind == itanium::Node::KSizeofParamPackExpr ||
        kind == itanium::Node::KFoldExpr)
      size *= static_cast<double>(longest_array_);
    // This one will stand for a node that is made later, and can be any size.
    if (kind == itanium::Node::KForwardTemplateReference) size = HUGE_VAL;
    sizes_[node] = size;
    return node;
  }
  // NOLINTEND(readability-identifier-naming)

  template <typename Part>
  double SizeOf(const Part& part) {
    if constexpr (std::is_convertible_v<Part, const itanium::Node*>) {
      return sizes_[part];
    } else if constexpr (std::is_same_v<Part, itanium::NodeArray>) {
      longest_array_ = std::max(longest_array_, part.size());
      double sum = 0;
      for (const itanium::Node* element : part) sum += sizes_[element];
      return sum;
    } else if constexpr (requires { part.size(); }) {
      return static_cast<double>(part.size());
    } else {
      return 0;
    }
  }

 private:
  void* Allocate(size_t size) {
    return blocks_.emplace_back(new char[size]).get();
  }

  std::vector<std::unique_ptr<char[]>> blocks_;
  std::unordered_map<const itanium::Node*, double> sizes_;
  size_t longest_array_ = 1;
};

std::optional<std::string> ParseAndPrint(const std::string& symbol) {
  // The bound is loose, so the text itself is checked too.
  constexpr double kMaxBound = 16.0 * kMaxDemangledSize;
  itanium::ManglingParser<MeasuringAllocator> parser(
      symbol.data(), symbol.data() + symbol.size());
  const itanium::Node* root = parser.parse();
  if (root == nullptr || parser.ASTAllocator.SizeOf(root) > kMaxBound)
    return std::nullopt;
  itanium::OutputBuffer out;
  root->print(out);
  const std::unique_ptr<char, void (*)(void*)> text(out.getBuffer(), std::free);
  if (out.getCurrentPosition() > kMaxDemangledSize) return std::nullopt;
  return std::string(text.get(), out.getCurrentPosition());
}

}  // namespace

std::optional<std::string> DemangleLongSymbol(const std::string& symbol) {
  // The parser is recursive, and each letter can take it one level deeper. A
  // level needs up to 2.5 KiB, in a build with AddressSanitizer.
  constexpr size_t kStackPerLetter = 4096;
  struct Job {
    const std::string& symbol;
    std::optional<std::string> text = {};
    bool lacks_memory = false;
  } job = {symbol};
  RunWithStack((1 << 20) + kStackPerLetter * symbol.size(),
               [](void* data) -> void* {
                 Job& own = *static_cast<Job*>(data);
                 try {
                   own.text = ParseAndPrint(own.symbol);
                 } catch (const std::bad_alloc&) {
                   own.lacks_memory = true;
                 }
                 return nullptr;
               },
               &job);
  if (job.lacks_memory) throw std::bad_alloc();
  return std::move(job.text);
}

}  // namespace tickwalk::internal
