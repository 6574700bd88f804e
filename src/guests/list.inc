// Each line names a GuestRuntime that a folder here defines. Where several hold
// some code, the first is asked first.
TICKWALK_RUNTIME(kPython)
TICKWALK_RUNTIME(kHotSpot)
TICKWALK_RUNTIME(kRuby)
TICKWALK_RUNTIME(kNode)
TICKWALK_RUNTIME(kLua)
TICKWALK_RUNTIME(kPhp)
TICKWALK_RUNTIME(kGo)
TICKWALK_RUNTIME(kPerl)
TICKWALK_RUNTIME(kLuaJit)
TICKWALK_RUNTIME(kErlang)
TICKWALK_RUNTIME(kDotNet)
TICKWALK_RUNTIME(kJulia)
