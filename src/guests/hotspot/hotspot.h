#ifndef TICKWALK_GUESTS_HOTSPOT_HOTSPOT_H_
#define TICKWALK_GUESTS_HOTSPOT_HOTSPOT_H_

#include "guests/guest.h"

namespace tickwalk::internal {

inline constexpr GuestLanguage kJava = {
    "Java",
    "[java]",
    95,
    /*names_file=*/false,
    [](std::string_view function, std::string_view /*file*/) {
      return function.starts_with("java.") || function.starts_with("jdk.") ||
             function.starts_with("sun.") || function.starts_with("com.sun.");
    },
    "Java's objects are not seen. Its managed heap counts only as the mappings "
    "that the JVM makes for it.",
    "GC Thread|G1 |ZWorker|ZDriver|Shenandoah|VM_GenCollect|"
    "VM_Serial|VM_G1|VM_ParallelGC",
    "C1 Compiler|C2 Compiler|JVMCI",
    "libjvm|libjava|libjli|libnio|libnet"};

}  // namespace tickwalk::internal

#endif  // TICKWALK_GUESTS_HOTSPOT_HOTSPOT_H_
