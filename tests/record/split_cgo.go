package main

/*
extern void calledBack(void);

static volatile unsigned sum;

// It takes the frame pointer's register, as optimised C often does.
__attribute__((noinline)) static void spin_in_c(void) {
	__asm__ volatile("xor %%ebp, %%ebp" ::: "rbp");
	for (int i = 0; i < 2000000; ++i) sum += 1;
}

static void work_in_c(void) {
	spin_in_c();
	calledBack();
	sum += 1;
}
*/
import "C"

import "os"

// Allocating takes the callback to the thread's own stack.
var allocatesInCallback = os.Getenv("ALLOCATE_IN_CALLBACK") != ""

//export calledBack
func calledBack() {
	compute()
	for i := 0; allocatesInCallback && i < 50; i++ {
		allocate()
	}
}

// A call is short, because repeat overruns its time by up to one call.
//
//go:noinline
func throughC() { C.work_in_c() }

func init() { callC = throughC }
