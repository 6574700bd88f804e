#include "formats/folded.h"

#include "profiles.h"

void tickwalk::internal::Fuzz(std::string_view bytes) {
  if (ProfileData data; ReadFolded(bytes, &data).ok()) WriteEveryFormat(data);
}
