#ifndef TICKWALK_GUESTS_HOTSPOT_COMPRESSED_STREAM_H_
#define TICKWALK_GUESTS_HOTSPOT_COMPRESSED_STREAM_H_

#include <cstdint>

#include "guests/hotspot/layout.h"

namespace tickwalk::internal {

// HotSpot's form for line tables and inlining. Signal-safe.
class CompressedStream {
 public:
  CompressedStream(const HotSpotLayout& layout, GuestReader reader,
                   AddressRange range)
      : bytes_(reader, range), bias_(layout.version >= 20 ? 1 : 0) {}

  uint8_t ReadByte() { return bytes_.Next(); }

  // One of the 64 highest bytes says that another follows, up to five in all.
  // From 20, one is added to each so that none is 0.
  uint32_t ReadNumber() {
    uint32_t sum = 0;
    for (int shift = 0; shift <= 24; shift += 6) {
      const uint32_t byte = bytes_.Next();
      if (byte < bias_) break;
      sum += (byte - bias_) << shift;
      if (byte < 192) break;
    }
    return sum;
  }

  // The lowest bit is the sign. The result wraps, for adding.
  uint32_t ReadChange() {
    const uint32_t number = ReadNumber();
    return (number >> 1) ^ (0 - (number & 1));
  }

 private:
  GuestBytes bytes_;
  const uint32_t bias_;
};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_HOTSPOT_COMPRESSED_STREAM_H_
