#ifndef TICKWALK_EXPORT_H_
#define TICKWALK_EXPORT_H_

// Marks the public API. On Windows the build exports it by itself.
#if defined(__GNUC__) && !defined(_WIN32)
#define TICKWALK_API __attribute__((visibility("default")))
#else
#define TICKWALK_API
#endif

#endif  // TICKWALK_EXPORT_H_
