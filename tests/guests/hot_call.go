// Its hot function is too large to be inlined without a profile.
package main

import "fmt"

func scramble(x uint64) uint64 {
	x ^= x<<13 + x>>7 + x*3
	x ^= x<<11 + x>>5 + x*5
	x ^= x<<17 + x>>3 + x*7
	x ^= x<<19 + x>>9 + x*11
	x ^= x<<23 + x>>2 + x*13
	x ^= x<<29 + x>>4 + x*17
	x ^= x<<31 + x>>6 + x*19
	x ^= x<<37 + x>>8 + x*23
	return x
}

// This one is inlined anyway, so its start line comes from another table.
func step(x uint64) uint64 {
	return scramble(x) + 1
}

func main() {
	x := uint64(1)
	for i := 0; i < 60_000_000; i++ {
		x = step(x)
	}
	fmt.Println(x)
}
