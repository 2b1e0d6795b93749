//go:build linux

package manual

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/internal/testenv"
)

func TestGoCompiles(t *testing.T) {
	t.Parallel()
	engine, gomlx := string(get(os.ReadFile("testdata/engine.go.txt"))), string(get(os.ReadFile("testdata/gomlx.go.txt")))
	files := []string{}
	for _, block := range examples(t, "go") {
		code := fmt.Sprintf("\n//line %s\n%s", filepath.Join(checkout, block.place), block.code)
		function := "\nfunc _() (err error) {" + code + "return err\n}\n"
		switch {
		case strings.HasPrefix(block.code, "package main"):
			program := exec.CommandContext(t.Context(), filepath.Join(t.TempDir(), "program"))
			build(t, ".", []string{code}, "-ldflags=-s", "-o", program.Path)
			program.Dir = workspace(t)
			succeed(t, program)
		case strings.HasPrefix(block.code, "import"):
			files = append(files, "package example"+code)
		case strings.Contains(block.code, "gomlx."):
			gomlx += function
		default:
			engine += function
		}
	}
	build(t, ".", append(files, engine))
	build(t, "gomlx", []string{gomlx})
}

// build compiles files as a package of one of the checkout's modules, without writing there.
func build(t *testing.T, module string, files []string, flags ...string) {
	scratch, overlay := t.TempDir(), map[string]string{}
	for i, content := range files {
		name := fmt.Sprintf("example%d.go", i)
		write(filepath.Join(scratch, name), content)
		overlay[filepath.Join(checkout, module, "example", name)] = filepath.Join(scratch, name)
	}
	list := filepath.Join(scratch, "overlay.json")
	write(list, string(get(json.Marshal(map[string]any{"Replace": overlay}))))
	command := goCommand(t, "build", "-C", module, "-overlay", list)
	command.Args = append(append(command.Args, flags...), "./example")
	succeed(t, command)
}

func TestPythonRuns(t *testing.T) {
	t.Parallel()
	python, folder := testenv.Python(t, "-c", string(get(os.ReadFile("testdata/run.py")))), workspace(t)
	must(os.CopyFS(filepath.Join(folder, "stoker"), os.DirFS(filepath.Join(checkout, "python", "stoker"))))
	succeed(t, goCommand(t, "build", "-trimpath", "-ldflags=-s", "-buildmode=c-shared", "-o", filepath.Join(folder, "stoker", "libstoker.so"), "./python/libstoker"))
	for _, block := range examples(t, "python") {
		python.Args = append(python.Args, block.place, block.code)
	}
	python.Dir = folder
	succeed(t, python)
}
