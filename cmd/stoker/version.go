package main

import (
	"fmt"
	"runtime"
	"runtime/debug"
)

// release also numbers the wheel and the archive.
const release = "0.1.0"

func version() string {
	return fmt.Sprintf("%s (%s, %s %s/%s)", release, source(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
}

// source tells apart the builds of one release. Go records a tag or a commit, and adds +dirty if the checkout had changes.
func source() string {
	if build, known := debug.ReadBuildInfo(); known && build.Main.Version != "(devel)" {
		return "source " + build.Main.Version
	}
	return "source unrecorded"
}
