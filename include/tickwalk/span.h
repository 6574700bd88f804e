// A span marks one piece of work, such as a request. A profile then has the
// durations of its spans, and can tell where the time of the slowest went. See
// docs/servers.md.
//
// A span keeps a copy of up to 31 bytes of its name and 63 of its trace id. It
// has the labels that were open when it began. One that begins while nothing
// profiles the process does nothing.
//
// Nothing here is signal-safe. All is thread-safe on different objects, takes
// no lock, and takes no memory after a thread's first scopes.
#ifndef TICKWALK_SPAN_H_
#define TICKWALK_SPAN_H_

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "tickwalk/export.h"
#include "tickwalk/scopes.h"

namespace tickwalk {

// Work that belongs to no scope or thread, as in an event loop. It lasts until
// End or its destructor, on any thread. A thread's time counts as the span's
// while that thread has a ScopedSpan made from it.
class TICKWALK_API Span {
 public:
  Span() noexcept = default;  // It has ended.
  explicit Span(std::string_view name, std::string_view trace_id = {}) noexcept;
  Span(Span&& other) noexcept;
  Span& operator=(Span&& other) noexcept;  // Ends this one first.
  ~Span() { End(); }

  void End() noexcept;

 private:
  friend class ScopedSpan;
  static constexpr size_t kTextSize = 184;

  int64_t begin_ns_ = 0;  // 0 unless it is under way.
  size_t size_ = 0;
  char text_[kTextSize];  // Its name and labels, as in SampleLabels.
  size_t own_size_ = 0;
  char own_text_[112];  // Its name and its trace id.
};

// Work from here to the end of the scope. These nest, and CaptureLabels takes
// them along, so that what other threads do for one counts as its time.
class TICKWALK_API ScopedSpan : public Scope {
 public:
  explicit ScopedSpan(std::string_view name,
                      std::string_view trace_id = {}) noexcept;
  // This thread works on `span`, with its labels. It does not end the span.
  // Any number of threads may do so at once.
  explicit ScopedSpan(const Span& span) noexcept;
  ~ScopedSpan();

 private:
  int64_t begin_ns_ = 0;  // 0 if there is no span to end.
  size_t size_ = 0;  // Of its label and its trace id, which start the text.
  char text_[Span::kTextSize];
};

}  // namespace tickwalk

#endif  // TICKWALK_SPAN_H_
