// In the order of TickSource. kAuto takes the last one that works.
TICKWALK_SOURCE(kSignalDriver)
TICKWALK_SOURCE(kTimerDriver)
TICKWALK_SOURCE(kPerfDriver)
