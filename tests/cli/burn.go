// Writes a profile of itself, by Go's runtime, to standard output: of CPU time,
// or of the kind that its argument names.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

//go:noinline
func burn() {
	for end := time.Now().Add(500 * time.Millisecond); time.Now().Before(end); {
	}
}

var kept []byte

func allocateAndContend() {
	runtime.SetMutexProfileFraction(1)
	runtime.SetBlockProfileRate(1)
	kept = make([]byte, 8<<20)
	var mutex sync.Mutex
	mutex.Lock()
	go func() {
		time.Sleep(200 * time.Millisecond)
		mutex.Unlock()
	}()
	mutex.Lock()
	runtime.GC()
}

func main() {
	if len(os.Args) > 1 {
		allocateAndContend()
		if pprof.Lookup(os.Args[1]).WriteTo(os.Stdout, 0) != nil {
			os.Exit(1)
		}
		return
	}
	if pprof.StartCPUProfile(os.Stdout) != nil {
		os.Exit(1)
	}
	burn()
	pprof.StopCPUProfile()
}
