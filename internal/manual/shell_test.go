//go:build linux

package manual

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stoker-ml/stoker/pipelines"
)

var fileName = regexp.MustCompile(`^# (\S+\.yaml)\n`)

func TestCommandsRun(t *testing.T) {
	t.Parallel()
	bin := t.TempDir()
	get(os.ReadDir(filepath.Join(checkout, "cmd", "stoker"))) // so that go test's cached result depends on the command
	succeed(t, goCommand(t, "build", "-ldflags=-s", "-o", bin, "./cmd/stoker"))
	for _, page := range pages() {
		t.Run(page.path, func(t *testing.T) {
			t.Parallel()
			folder := workspace(t)
			must(os.Symlink(bin, filepath.Join(folder, "bin")))
			for _, block := range page.blocks {
				follow(t, block, folder)
			}
		})
	}
}

// follow does with a block what a reader would.
func follow(t *testing.T, block block, folder string) {
	bash := func(args ...string) (string, error) {
		command := exec.CommandContext(t.Context(), "bash", args...)
		command.Dir = folder
		command.Env = []string{"PATH=" + folder + "/bin:" + os.Getenv("PATH"), "HOME=" + folder, "MAKEFLAGS=--dry-run", "CUDA_VISIBLE_DEVICES="}
		output, err := command.CombinedOutput()
		return string(output), err
	}
	switch name := fileName.FindStringSubmatch(block.code); {
	case block.language == "yaml" && name != nil:
		write(filepath.Join(folder, name[1]), block.code)
	case block.language != "sh" && block.language != "console":
	case block.untested():
		if output, err := bash("-nc", block.code); err != nil && block.language == "sh" {
			t.Errorf("%s: %s", block.place, output)
		}
	case strings.Contains(block.code, "://"):
		t.Errorf("%s: a test must not reach the network, so mark the block as untested", block.place)
	case block.language == "console":
		command, want, _ := strings.Cut(strings.TrimPrefix(block.code, "$ "), "\n")
		if got, _ := bash("-c", command); got != want {
			t.Errorf("%s: got\n%s", block.place, got)
		}
	default:
		// set -e overlooks a failure before &&.
		if output, err := bash("-euo", "pipefail", "-c", strings.ReplaceAll(block.code, " && ", "; ")); err != nil {
			t.Errorf("%s: %v\n%s", block.place, err, output)
		}
	}
}

// workspace returns a folder like the checkout, in which the datasets that the manual names are the small generated ones.
func workspace(t *testing.T) string {
	folder := t.TempDir()
	for name, original := range map[string]string{
		"Makefile": "Makefile", "pipelines": "pipelines", "testdata": "testdata",
		"fixtures":                    "testdata/images",
		"LibriSpeech/train-clean-100": "testdata/speech",
		"fineweb/train_000.bin":       "testdata/tokens/train-000.bin",
	} {
		link := filepath.Join(folder, name)
		must(os.MkdirAll(filepath.Dir(link), 0o777))
		must(os.Symlink(filepath.Join(checkout, original), link))
	}
	small, _ := pipelines.Text("cifar10")
	write(filepath.Join(folder, "train.yaml"), strings.Replace(small, "../testdata", "testdata", 1))
	return folder
}

func write(path, content string) { must(os.WriteFile(path, []byte(content), 0o666)) }

func goCommand(t *testing.T, args ...string) *exec.Cmd {
	command := exec.CommandContext(t.Context(), "go", args...)
	command.Dir = checkout
	return command
}

func succeed(t *testing.T, command *exec.Cmd) {
	t.Helper()
	command.Stdout, command.Stderr = t.Output(), t.Output()
	if err := command.Run(); err != nil {
		t.Fatalf("%s: %v", command, err)
	}
}
