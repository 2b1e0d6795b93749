// Package simcuda builds the simulated CUDA driver that gpu/testdata/README.md describes.
package simcuda

import (
	"crypto/sha256"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stoker-ml/stoker/internal/testenv"
)

// Code that is optimized runs the kernels fast enough. Misalignment, which the host would forgive, traps.
var flags = []string{
	"-std=c++17", "-O2", "-Wall", "-Werror", "-Wno-unknown-pragmas", "-shared", "-fPIC", "-fno-strict-aliasing", "-ffp-contract=off",
	"-Wl,-soname,libcuda.so.1", "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error",
}

var (
	once     sync.Once
	folder   string
	errBuild error
)

// Env returns the environment entries that make a child process load the simulated driver.
func Env(t testing.TB) []string {
	t.Helper()
	if runtime.GOOS != "linux" {
		t.Skip("GPU support needs Linux")
	}
	include := testenv.Tool(t, "cuda", "targets", "x86_64-linux", "include")
	if _, err := exec.LookPath("g++"); err != nil {
		testenv.Missing(t, "the simulated CUDA driver needs g++")
	}
	if once.Do(func() { folder, errBuild = build(include) }); errBuild != nil {
		t.Fatalf("building the simulated CUDA driver: %v", errBuild)
	}
	return []string{"LD_LIBRARY_PATH=" + folder}
}

// build returns a folder with the library, which it keeps in the user's cache under the hash of its sources.
func build(include string) (string, error) {
	listed, err := exec.Command("go", "list", "-find", "-f", "{{.Dir}}", "github.com/stoker-ml/stoker/gpu").Output()
	if err != nil {
		return "", fmt.Errorf("go list: %w", err)
	}
	gpu := strings.TrimSpace(string(listed))
	hash, units, err := survey(filepath.Join(gpu, "testdata", "simcuda"), filepath.Join(gpu, "kernels"), filepath.Join(gpu, "..", "examples", "cu", "kernel"))
	if err != nil {
		return "", err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	folder := filepath.Join(cache, "stoker-simcuda", hash)
	library := filepath.Join(folder, "libcuda.so.1")
	if _, err := os.Stat(library); err == nil {
		return folder, nil
	}
	if err := os.MkdirAll(folder, 0o755); err != nil {
		return "", err
	}
	// One library serves as the driver, as what -lcuda links with, and as NVML.
	for _, alias := range []string{"libcuda.so", "libnvidia-ml.so.1"} {
		if err := os.Symlink("libcuda.so.1", filepath.Join(folder, alias)); err != nil && !os.IsExist(err) {
			return "", err
		}
	}
	// Test binaries run side by side, so the library gets its name only when it is whole.
	partial := fmt.Sprintf("%s.%d", library, os.Getpid())
	arguments := slices.Concat(flags, []string{"-isystem", include, "-o", partial}, units)
	if output, err := exec.Command("g++", arguments...).CombinedOutput(); err != nil {
		return "", fmt.Errorf("g++: %w\n%s", err, output)
	}
	return folder, os.Rename(partial, library)
}

// survey hashes the flags and the files in some folders, and lists the files to compile.
func survey(folders ...string) (hash string, units []string, err error) {
	content := []byte(strings.Join(flags, " "))
	for _, folder := range folders {
		entries, err := os.ReadDir(folder)
		if err != nil {
			return "", nil, err
		}
		for _, entry := range entries {
			path := filepath.Join(folder, entry.Name())
			source, err := os.ReadFile(path)
			if err != nil {
				return "", nil, err
			}
			content = append(content, source...)
			if filepath.Ext(path) == ".cpp" {
				units = append(units, path)
			}
		}
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(content)), units, nil
}
