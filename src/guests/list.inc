// Each line names the GuestRuntime that one folder here defines.
TICKWALK_RUNTIME(kPython)
TICKWALK_RUNTIME(kNode)
TICKWALK_RUNTIME(kHotSpot)
TICKWALK_RUNTIME(kGo)
