package main

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime/pprof"
	"time"

	"github.com/stoker-ml/stoker/engine"
)

// measuring matches every function that keeps or reads measurements, and the advisor.
const measuring = `internal/(meter|advisor|latest)\.|executor\.\(\*(clock|meters|tuner)\)|\(\*workspace\)\.lap|\(\*Executor\)\.Stats`

var accounted = regexp.MustCompile(`accounting for \S+, (\S+%) of (\S+) total`)

// reportCost profiles a shipped pipeline, since measuring cannot be switched off for a comparison.
func reportCost(name string) {
	loader := get(get(engine.Load("pipelines/"+name+".yaml")).Open(background, engine.Device("cpu")))
	defer loader.Close()
	profile := get(os.CreateTemp("", "stoker-profile"))
	defer os.Remove(profile.Name())
	check(pprof.StartCPUProfile(profile))
	stats := train(loader, 0, 0, 10*time.Second)
	pprof.StopCPUProfile()
	check(profile.Close())
	listing := get(exec.Command("go", "tool", "pprof", "-top", "-nodefraction=0", "-nodecount=0", "-focus", measuring, profile.Name()).Output())
	found := accounted.FindSubmatch(listing)
	if found == nil {
		check(fmt.Errorf("pprof printed no total:\n%s", listing))
	}
	fmt.Printf("%s, at %.0f samples/s: measuring takes %s of %s of CPU time\n", name, stats.Rate(), found[1], found[2])
}
