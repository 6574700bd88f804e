#ifndef TICKWALK_FORMATS_JSON_WRITER_H_
#define TICKWALK_FORMATS_JSON_WRITER_H_

#include <rapidjson/writer.h>

#include <charconv>
#include <concepts>
#include <cstdint>
#include <cstdlib>
#include <new>
#include <span>
#include <string>
#include <string_view>

namespace tickwalk::internal {

// Appends JSON to a string as it goes, so it needs no memory for a tree. Text
// must be valid UTF-8, as Printable makes it.
class JsonWriter {
 public:
  explicit JsonWriter(std::string& out) : sink_{out}, writer_(sink_) {}

  // The caller may take from it what has been written so far.
  std::string& text() { return sink_.out; }

  template <typename Body>
  void Object(Body body) {
    writer_.StartObject();
    body();
    writer_.EndObject();
  }
  template <typename Body>
  void Array(Body body) {
    writer_.StartArray();
    body();
    writer_.EndArray();
  }
  // An array with an object for each item.
  template <typename Items, typename Fields>
  void Objects(const Items& items, Fields write_fields) {
    Array([&] {
      for (const auto& item : items) Object([&] { write_fields(item); });
    });
  }
  // The key needs no escapes.
  JsonWriter& Key(std::string_view key) {
    writer_.RawValue("", 0, rapidjson::kStringType);
    sink_.out.append(1, '"').append(key).append(1, '"');
    return *this;
  }

  // Text, a number, or a range of either.
  template <typename T>
  void Value(const T& value) {
    if constexpr (std::convertible_to<const T&, std::string_view>) {
      const std::string_view text = value;
      writer_.String(text.data(),
                     static_cast<rapidjson::SizeType>(text.size()));
    } else if constexpr (std::same_as<T, bool>) {
      writer_.Bool(value);
    } else if constexpr (std::integral<T>) {
      writer_.Int64(static_cast<int64_t>(value));
    } else if constexpr (std::floating_point<T>) {
      writer_.Double(value);
    } else if constexpr (std::same_as<typename T::value_type, uint32_t>) {
      WriteNumbers(value);
    } else {
      Array([&] {
        for (const auto& item : value) Value(item);
      });
    }
  }

 private:
  // Most of a large file is such lists, and RapidJSON writes a byte at a time.
  void WriteNumbers(std::span<const uint32_t> numbers) {
    constexpr size_t kMaxDigits = 10;
    writer_.StartArray();
    std::string& out = sink_.out;
    const size_t start = out.size();
    out.resize(start + numbers.size() * (kMaxDigits + 1));
    char* at = out.data() + start;
    for (const uint32_t number : numbers) {
      at = std::to_chars(at, at + kMaxDigits, number).ptr;
      *at++ = ',';
    }
    out.resize(static_cast<size_t>(at - out.data()) -
               (numbers.empty() ? 0 : 1));
    writer_.EndArray();
  }

  struct Sink {
    using Ch = char;
    // Only a '<' could end a script element that holds the JSON.
    void Put(char byte) { byte == '<' ? out.append("\\u003c") : out += byte; }
    void Flush() {}
    std::string& out;
  };
  // RapidJSON's own allocator would hand it a null pointer when memory runs
  // out.
  struct ThrowingAllocator {
    static void* Realloc(void* block, size_t /*old_size*/, size_t size) {
      void* moved = std::realloc(block, size);
      if (moved == nullptr) throw std::bad_alloc();
      return moved;
    }
    static void Free(void* block) { std::free(block); }
  };

  Sink sink_;
  rapidjson::Writer<Sink, rapidjson::UTF8<>, rapidjson::UTF8<>,
                    ThrowingAllocator>
      writer_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_FORMATS_JSON_WRITER_H_
