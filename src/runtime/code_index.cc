#include "runtime/code_index.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace tickwalk::internal {
namespace {

uintptr_t FirstPage(AddressRange range) { return range.begin / kMinPageSize; }
uintptr_t LastPage(AddressRange range) {
  return (range.end - 1) / kMinPageSize;
}

// The first code in a page's list that ends after `address`.
template <typename Page>
auto FirstReaching(const Page& page, uintptr_t address) {
  return std::partition_point(
      page.begin(), page.end(),
      [address](const auto& entry) { return entry.range.end <= address; });
}

}  // namespace

struct CodeIndex::Retired {
  const void* object;
  void (*destroy)(const void*);
  Retired* next;
};

CodeIndex::Slot& CodeIndex::Probe(Table& table, uintptr_t page_number) {
  for (auto index = static_cast<size_t>(MixHash(0, page_number));; ++index) {
    Slot& slot = table[index & (table.size() - 1)];
    const uintptr_t key = slot.key.load();
    if (key == 0 || key == page_number + 1) return slot;
  }
}

const CodeIndex::Page* CodeIndex::PageAt(uintptr_t page_number) const {
  Table* table = table_.load();
  if (table == nullptr) return nullptr;
  // An empty slot may be taken for another page just after the probe.
  const Slot& slot = Probe(*table, page_number);
  return slot.key.load() == page_number + 1 ? slot.page.load() : nullptr;
}

const PlacedCode* CodeIndex::FindOverlap(AddressRange range) const {
  for (uintptr_t number = FirstPage(range); number <= LastPage(range);
       ++number) {
    const Page* page = PageAt(number);
    if (page == nullptr) continue;
    const auto entry = FirstReaching(*page, range.begin);
    if (entry != page->end() && entry->range.begin < range.end)
      return entry->code;
  }
  return nullptr;
}

const PlacedCode* CodeIndex::Reader::FindAndMark(uintptr_t address) noexcept {
  if (index_.table_.load(std::memory_order_relaxed) == nullptr) return nullptr;
  // Sequentially consistent, as are the writer's publishing and its look at the
  // count: either it sees this reader, or this reader sees what it published.
  if (!std::exchange(is_counted_, true)) index_.readers_.fetch_add(1);
  const PlacedCode* code = index_.FindOverlap({address, address + 1});
  if (code != nullptr) code->was_sampled.store(true, std::memory_order_relaxed);
  return code;
}

template <typename T>
void CodeIndex::Retire(const T* object) {
  if (readers_.load() != 0) {
    // Without memory for the note, the object is leaked.
    const auto destroy = [](const void* retired) {
      delete static_cast<const T*>(retired);
    };
    if (auto* note = new (std::nothrow) Retired{object, destroy, retired_})
      retired_ = note;
    return;
  }
  delete object;
  while (retired_ != nullptr) {
    const std::unique_ptr<Retired> note(
        std::exchange(retired_, retired_->next));
    note->destroy(note->object);
  }
}

// Slots of emptied pages are dropped here, so the table follows what is live.
void CodeIndex::MakeRoomForOnePage() {
  Table* old = table_.load();
  if (old != nullptr && 2 * (used_slots_ + 1) <= old->size()) return;
  auto* table = new Table(std::bit_ceil(4 * live_pages_ + 64));
  for (size_t i = 0; old != nullptr && i < old->size(); ++i) {
    const Slot& slot = (*old)[i];
    if (slot.page.load() == nullptr) continue;
    Slot& copy = Probe(*table, slot.key.load() - 1);
    copy.key.store(slot.key.load(), std::memory_order_relaxed);
    copy.page.store(slot.page.load(), std::memory_order_relaxed);
  }
  used_slots_ = live_pages_;
  table_.store(table);
  Retire(old);
}

void CodeIndex::Publish(uintptr_t page_number, Page page) {
  if (PageAt(page_number) == nullptr) MakeRoomForOnePage();
  const Page* fresh = page.empty() ? nullptr : new Page(std::move(page));
  Slot& slot = Probe(*table_.load(), page_number);
  if (slot.key.exchange(page_number + 1) == 0) ++used_slots_;
  const Page* old = slot.page.exchange(fresh);
  live_pages_ =
      live_pages_ + (fresh != nullptr ? 1 : 0) - (old != nullptr ? 1 : 0);
  Retire(old);
}

void CodeIndex::Insert(std::unique_ptr<PlacedCode> code) {
  const PlacedCode* added = code.release();
  try {
    for (uintptr_t number = FirstPage(added->range);
         number <= LastPage(added->range); ++number) {
      const Page* old = PageAt(number);
      Page page = old != nullptr ? *old : Page();
      page.insert(FirstReaching(page, added->range.begin),
                  {added->range, added});
      Publish(number, std::move(page));
    }
  } catch (const std::bad_alloc&) {
    Erase(added);
    throw;
  }
}

void CodeIndex::Erase(const PlacedCode* code) {
  for (uintptr_t number = FirstPage(code->range);
       number <= LastPage(code->range); ++number) {
    const Page* old = PageAt(number);
    if (old == nullptr) continue;
    Page page = *old;
    std::erase_if(page,
                  [code](const Entry& entry) { return entry.code == code; });
    Publish(number, std::move(page));
  }
  Retire(code);
}

std::vector<const PlacedCode*> CodeIndex::List() const {
  std::vector<const PlacedCode*> all;
  const Table* table = table_.load();
  for (size_t i = 0; table != nullptr && i < table->size(); ++i) {
    const Slot& slot = (*table)[i];
    if (slot.page.load() == nullptr) continue;
    for (const Entry& entry : *slot.page.load()) {
      if (FirstPage(entry.range) + 1 == slot.key.load())
        all.push_back(entry.code);
    }
  }
  return all;
}

}  // namespace tickwalk::internal
