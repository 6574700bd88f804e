// Spends its time in known places, each reached across another kind of frame.
package main

import (
	"fmt"
	"os"
	"runtime"
	"strconv"
	"time"
)

var sink uint64
var kept [64][]byte

// Set by the file that uses cgo, if that is built in.
var callC = func() {}

func inlined(x uint64) uint64 {
	return x*x/(x|1) + 1 // The hot line.
}

//go:noinline
func compute() {
	for i := uint64(0); i < 100_000; i++ {
		sink += inlined(sink + i)
	}
}

//go:noinline
func readClock() {
	for i := 0; i < 10_000; i++ {
		sink += uint64(time.Now().UnixNano())
	}
}

// Large blocks are allocated on the thread's own stack.
//
//go:noinline
func allocate() {
	for i := range kept {
		kept[i] = make([]byte, 40_000)
	}
}

//go:noinline
func repeat(work func(), length time.Duration) {
	for start := time.Now(); time.Since(start) < length; {
		work()
	}
}

func main() {
	milliseconds, _ := strconv.Atoi(os.Args[1])
	for _, work := range []func(){compute, readClock, allocate, callC} {
		repeat(work, time.Duration(milliseconds)*time.Millisecond)
	}
	runtime.GC()
	fmt.Println("done")
}
