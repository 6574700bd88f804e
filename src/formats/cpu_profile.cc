#include <fmt/format.h>

#include <stdexcept>

#include "analysis/named_stacks.h"
#include "analysis/timeline.h"
#include "formats/json_formats.h"
#include "formats/json_writer.h"

namespace tickwalk::internal {
namespace {

// Chrome's tools take a time of 0 to mean that there is none.
constexpr int64_t kStartMicroseconds = 1'000'000;
// The format spells each call out, and its readers load all of it at once.
constexpr uint64_t kMaxBytes = 64 << 20;

struct Node {
  std::string_view name;
  std::string_view file;
  std::vector<uint32_t> children = {};  // Their ids: each is an index plus one.

  uint64_t bytes() const { return 130 + name.size() + file.size(); }
};

struct Tree {
  uint32_t Add(uint32_t parent, const Node& node) {
    nodes.push_back(node);
    bytes += node.bytes();
    return nodes[parent - 1].children.emplace_back(
        static_cast<uint32_t>(nodes.size()));
  }

  std::vector<Node> nodes = {{"(root)", ""}};
  std::vector<uint32_t> samples;
  std::vector<int64_t> deltas = {0};  // A sample lasts until the next one.
  int64_t microseconds = 0;
  uint64_t bytes = 0;
};

// Unset if it would take more than `max_bytes`.
std::optional<Tree> BuildTree(const ProfileData& data, NamedStacks& stacks,
                              const SamplesByThread& threads,
                              uint64_t max_bytes) {
  // The format knows only time, so any other weight is shown as microseconds.
  const Weight per_microsecond = data.quantity.is_time() ? 1000 : 1;
  Tree tree;
  Weight elapsed = 0;
  for (const auto& [title, samples] : threads) {
    const uint32_t thread = tree.Add(1, {title, ""});
    // Each is a parent and a name, in the order of their nodes.
    SequenceTable calls;
    for (const TimedSample& sample : samples) {
      uint32_t node = thread;
      for (const uint32_t name : stacks.Expand(sample.stack)) {
        const uint32_t call[] = {node, name};
        node = thread + 1 + calls.Intern(call);
        if (node > tree.nodes.size())
          tree.Add(call[0],
                   {stacks.names()[name].text, stacks.names()[name].file});
      }
      if (tree.bytes > max_bytes) return std::nullopt;
      tree.samples.push_back(node);
      elapsed += sample.weight;
      tree.deltas.push_back(elapsed / per_microsecond - tree.microseconds);
      tree.microseconds = elapsed / per_microsecond;
    }
  }
  tree.samples.push_back(tree.samples.empty() ? 1 : tree.samples.back());
  return tree;
}

void WriteNode(JsonWriter& json, size_t id, const Node& node) {
  json.Key("id").Value(id);
  json.Key("children").Value(node.children);
  json.Key("callFrame").Object([&] {
    json.Key("functionName").Value(node.name);
    json.Key("url").Value(node.file);
    json.Key("scriptId").Value("0");
    json.Key("lineNumber").Value(-1);
    json.Key("columnNumber").Value(-1);
  });
}

}  // namespace

void WriteCpuProfile(const ProfileData& data, const ByteSink& sink) {
  NamedStacks stacks(data);
  SamplesByThread threads = InTimeOrderByThread(data);
  std::optional<Tree> tree = BuildTree(data, stacks, threads, kMaxBytes);
  if (!tree) {
    const std::vector<uint64_t> sizes =
        stacks.LocationCosts([](const NamedStacks::Name& name) {
          return Node{name.text, name.file}.bytes();
        });
    const std::string note = ThinOut(threads, kMaxBytes, [&](uint32_t stack) {
      return static_cast<double>(SumOver(data.stacks[stack], sizes));
    });
    // A title is the only place for a note that a viewer will show.
    SamplesByThread noted;
    for (auto& [title, samples] : threads)
      noted[fmt::format("{}. {}", title, note)] = std::move(samples);
    threads = std::move(noted);
    tree = BuildTree(data, stacks, threads, 16 * kMaxBytes);
  }
  if (!tree)
    throw std::length_error(
        "as a .cpuprofile it would take more than the limit of 1 GiB");

  std::string out;
  JsonWriter json(out);
  json.Object([&] {
    json.Key("nodes").Array([&] {
      for (size_t i = 0; i < tree->nodes.size(); ++i) {
        json.Object([&] { WriteNode(json, i + 1, tree->nodes[i]); });
        PassOnIfLarge(out, sink);
      }
    });
    json.Key("startTime").Value(kStartMicroseconds);
    json.Key("endTime").Value(kStartMicroseconds + tree->microseconds);
    json.Key("samples").Value(tree->samples);
    json.Key("timeDeltas").Value(tree->deltas);
  });
  sink(out);
}

}  // namespace tickwalk::internal
