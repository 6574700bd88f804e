// Writes a CPU profile of itself, by Go's runtime, to standard output.
package main

import (
	"os"
	"runtime/pprof"
	"time"
)

//go:noinline
func burn() {
	for end := time.Now().Add(500 * time.Millisecond); time.Now().Before(end); {
	}
}

func main() {
	if pprof.StartCPUProfile(os.Stdout) != nil {
		os.Exit(1)
	}
	burn()
	pprof.StopCPUProfile()
}
