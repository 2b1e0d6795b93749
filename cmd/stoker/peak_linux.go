package main

import (
	"fmt"
	"os"
	"strings"
)

// peakMemory is the most that was ever resident. Unlike getrusage, it leaves out the parent that started this process.
func peakMemory() int64 {
	status, _ := os.ReadFile("/proc/self/status") // without it the figure is 0, and left out of the report
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	_, _ = fmt.Sscan(line, &kibibytes)
	return kibibytes << 10
}
