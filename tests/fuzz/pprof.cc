#include "formats/pprof.h"

#include "profiles.h"

void tickwalk::internal::Fuzz(std::string_view bytes) {
  if (ProfileData data; ReadPprof(bytes, &data).ok()) WriteEveryFormat(data);
}
