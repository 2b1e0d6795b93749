package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stoker-ml/stoker/internal/simcuda"
	"github.com/stoker-ml/stoker/internal/testenv"
)

func TestMetricsStayOnLoopback(t *testing.T) {
	t.Parallel()
	for given, want := range map[string]string{"9090": "127.0.0.1:9090", ":9090": "127.0.0.1:9090", "0.0.0.0:9090": "0.0.0.0:9090", "[::1]:9090": "[::1]:9090"} {
		if got := onLoopbackByDefault(given); got != want {
			t.Errorf("%s became %s", given, got)
		}
	}
}

func endlessDigest(t *testing.T, args ...string) *exec.Cmd {
	return stokerCommand(t, append([]string{"run", repository(t, "pipelines", "cifar10.yaml"), "--batch-size", "4", "--epochs", "100000", "--digest"}, args...)...)
}

// serveRun starts a run, and returns the address of its metrics and its digest. It stalls while nobody reads that.
func serveRun(t *testing.T, device string, env ...string) (string, *bufio.Reader) {
	command := endlessDigest(t, "--device", device, "--metrics", "0")
	command.Env = append(os.Environ(), env...)
	pipe, _ := command.StdoutPipe() // these fail only after Start
	notes, _ := command.StderrPipe()
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() }) // it has been killed
	line, _ := bufio.NewReader(notes).ReadString('\n')
	found := regexp.MustCompile(`http://(127\.0\.0\.1:\d+)/metrics`).FindStringSubmatch(line)
	digest := bufio.NewReader(pipe)
	if _, err := digest.Peek(1); found == nil || err != nil {
		t.Fatalf("the run said %q, and its digest: %v", line, err)
	}
	return found[1], digest
}

func fetch(address string) (string, error) {
	response, err := http.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	t.Parallel()
	promtool := testenv.Tool(t, "prometheus", "bin", "promtool")
	address, _ := serveRun(t, "cuda", simcuda.Env(t)...)
	text, err := fetch("http://" + address + "/metrics")
	if err != nil {
		t.Fatal(err)
	}
	for _, pattern := range []string{
		`samples_total [1-9]`, `read_bytes_total [1-9]`, `trainer_wait_seconds_total \d`, `skipped_samples_total{class="corrupt"} 0`,
		`step_seconds_total{step="decode_image"} \d`, `stage_batches{stage="trainer"} \d`, `memory_bytes{pool="dataset"} [1-9]`,
		`gpu_memory_bytes{kind="held"} [1-9]`, `gpu_streams{state="ready"} [1-9]`, `gpu_healthy 1`,
	} {
		if !regexp.MustCompile(`\nstoker_` + pattern).MatchString(text) {
			t.Errorf("no %s in:\n%s", pattern, text)
		}
	}
	lint := exec.CommandContext(t.Context(), promtool, "check", "metrics")
	lint.Stdin = strings.NewReader(text)
	succeed(t, lint)
}

func TestPrometheusScrapes(t *testing.T) {
	t.Parallel()
	program, folder := testenv.Tool(t, "prometheus", "bin", "prometheus"), t.TempDir()
	address, _ := serveRun(t, "cpu")
	config := fmt.Sprintf("scrape_configs: [{job_name: stoker, scrape_interval: 1s, static_configs: [{targets: [%q]}]}]", address)
	if err := os.WriteFile(filepath.Join(folder, "prometheus.yml"), []byte(config), 0o666); err != nil {
		t.Fatal(err)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || free.Close() != nil {
		t.Fatal(err)
	}
	server := exec.CommandContext(t.Context(), program, "--web.listen-address", free.Addr().String(), "--log.level", "error")
	server.Dir, server.Stderr = folder, t.Output()
	if err := server.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = server.Wait() }) // it has been killed

	query := "http://" + free.Addr().String() + "/api/v1/query?query=" + url.QueryEscape("stoker_samples_total > 0")
	patience, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	for answer := ""; !strings.Contains(answer, `"job":"stoker"`); time.Sleep(200 * time.Millisecond) {
		if answer, err = fetch(query); patience.Err() != nil {
			t.Fatalf("Prometheus answers %q, %v", answer, err)
		}
	}
}

func TestTheAdvisorLeavesTheDigestAlone(t *testing.T) {
	t.Parallel()
	address, digest := serveRun(t, "cpu", "GOMAXPROCS=4")
	var got strings.Builder
	read := func(bytes int64) {
		if _, err := io.CopyN(&got, digest, bytes); err != nil {
			t.Fatal(err)
		}
	}
	patience, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	defer cancel()
	// A slow reader is a slow trainer, which the advisor answers.
	for updated := regexp.MustCompile(`\nstoker_advisor_updates_total [1-9]`); ; time.Sleep(100 * time.Millisecond) {
		read(4 << 10)
		if text, err := fetch("http://" + address + "/metrics"); err != nil || patience.Err() != nil {
			t.Fatalf("no update in %s, %v", text, err)
		} else if updated.MatchString(text) {
			break
		}
	}
	read(128 << 10) // past what the pipe held
	batches := fmt.Sprint(strings.Count(got.String(), "\n")/4 + 1)
	want := succeed(t, endlessDigest(t, "--device", "cpu", "--workers", "1", "--prefetch", "1", "--max-batches", batches)).stdout
	if !strings.HasPrefix(want, got.String()) {
		t.Error("the digest differs from that with fixed settings")
	}
}
